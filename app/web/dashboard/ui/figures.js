// What the overview and a tool's page both show.

import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { link, param, setParams } from "../lib/route.js";
import { Badge, Bars, Card, Empty, Loaded, toneOf } from "./basics.js";
import { Chart, Sparkline } from "./charts.js";
import { Choice } from "./forms.js";
import { toolLink } from "./links.js";
import { Table, nameColumn, numberColumn, useSlice } from "./table.js";

export const HEADLINE = /* GraphQL */ `
  fragment Headline on Metrics {
    range { from to }
    previousRange { from to }
    nightlyAsOf
    nightlyGap
    deltas { metric value difference change improved }
    CALLS: sparkline(metric: CALLS) { value }
    FIRST_CALL_RATE: sparkline(metric: FIRST_CALL_RATE) { value }
    RETRIES: sparkline(metric: RETRIES) { value }
    ERROR_RATE: sparkline(metric: ERROR_RATE) { value }
    P95_LATENCY_MS: sparkline(metric: P95_LATENCY_MS) { value }
    COST_USD: sparkline(metric: COST_USD) { value }
    totals {
      calls ok empties badArgs toolErrors crashes rateLimited
      latencyBands { fromMs underMs calls share }
    }
    clients { name totals { calls firstCallRate errorRate nightlyGap } }
    insights { kind severity toolName message }
  }`;

const TREND = /* GraphQL */ `
  query Trend($serverId: ID!, $range: RangeInput, $filter: MetricsFilter, $metric: Metric!) {
    server(id: $serverId) {
      metrics(range: $range, filter: $filter) {
        range { from to }
        nightlyAsOf
        nightlyGap
        deltas(metrics: [$metric]) { metric value }
        sparkline(metric: $metric) { at value }
      }
    }
  }`;

const TILES = ["FIRST_CALL_RATE", "RETRIES", "CALLS", "ERROR_RATE", "P95_LATENCY_MS", "COST_USD"];
const OUTCOMES = {
  OK: "ok", EMPTY: "empties", BAD_ARGS: "badArgs", TOOL_ERROR: "toolErrors", CRASHED: "crashes",
  RATE_LIMITED: "rateLimited",
};
const INSIGHTS_A_PAGE = 3;
const CLIENTS_A_PAGE = 6;
export const REFRESH = { every: 30 };

export const asOf = ({ nightlyAsOf }) =>
  nightlyAsOf ? `as of ${format.shortDay(nightlyAsOf)}` : "computed nightly";

export const gapText = ({ nightlyGap }) => format.words(nightlyGap ?? "NOT_YET_COMPUTED");

export const firstCallCell = ({ totals }) =>
  totals.firstCallRate === null
    ? html`<span class="muted">${gapText(totals)}</span>`
    : format.percent(totals.calls ? totals.firstCallRate : null);

const chosenMetric = (catalogue) => catalogue[param("metric")] ?? catalogue.FIRST_CALL_RATE;

function Delta({ delta: { difference, change, improved }, unit }) {
  if (difference === null) return html`<span class="muted">No comparison</span>`;
  if (!difference) return html`<span class="muted">No change</span>`;
  const size = unit === "FRACTION"
    ? format.percent(Math.abs(difference)).replace("%", " pts")
    : change > 9 ? `${format.count(change + 1)} times` : format.percent(Math.abs(change));
  return html`<span class="delta ${improved ? "good" : "bad"}">
    ${difference > 0 ? "▲" : "▼"} ${size}<span class="unseen">, ${improved ? "better" : "worse"}</span>
  </span>`;
}

export function Tiles({ metrics }) {
  const { catalogue } = useWorkspace();
  return html`<div class="tiles">
    ${TILES.map((metric) => {
      const { label, description, unit, nightly } = catalogue[metric];
      const delta = metrics.deltas.find((one) => one.metric === metric);
      return html`
        <button type="button" class="tile" title=${description} onClick=${() => setParams({ metric })}
          aria-pressed=${metric === chosenMetric(catalogue).metric}>
          <span class="muted">${label}</span>
          ${nightly && delta.value === null
            ? html`<strong class="pending">${gapText(metrics)}</strong>`
            : html`<strong>${format.byUnit[unit](delta.value)}</strong>`}
          <span class="tile-foot">
            <${Delta} delta=${delta} unit=${unit} />
            ${nightly && html`<span class="muted">${asOf(metrics)}</span>`}
          </span>
          <${Sparkline} points=${metrics[metric]} />
        </button>`;
    })}
  </div>`;
}

export function Trend({ scope, schemaChanges = [] }) {
  const { catalogue } = useWorkspace();
  const { metric, label, description } = chosenMetric(catalogue);
  const query = useQuery(TREND, { ...scope, metric }, REFRESH);
  const offered = Object.values(catalogue).filter((one) => one.perTool || !scope.filter.tools.length);
  const picker = html`<${Choice} label="Metric" value=${metric} options=${offered.map((one) => [one.metric, one.label])}
    onChange=${(event) => setParams({ metric: event.target.value })} />`;
  return html`<${Card} title=${label} note=${description} actions=${picker}>
    <${Loaded} query=${query}>
      ${({ server }) => html`<${TrendChart} metrics=${server.metrics} schemaChanges=${schemaChanges} />`}
    <//>
  <//>`;
}

function TrendChart({ metrics, schemaChanges }) {
  const [{ metric, value: total }] = metrics.deltas;
  const { label, unit, nightly } = useWorkspace().catalogue[metric];
  const [points, show] = [metrics.sparkline, format.byUnit[unit]];
  const hourly = metrics.range.from === metrics.range.to;
  const gap = nightly ? gapText(metrics) : "nothing to measure";
  const whyNull = ({ at }) => (new Date(at) > Date.now() ? "still to come" : gap);
  function describe({ at, value }) {
    const reading = value === null ? whyNull({ at }) : show(value);
    return html`${(hourly ? format.minute : format.day)(at)} UTC: <strong>${reading}</strong>`;
  }
  const marks = schemaChanges.map(({ day }) => ({
    place: points.findIndex((point) => point.at.startsWith(day)),
    label: "schema changed",
  }));
  const gaps = new Set(points.filter((point) => point.value === null).map(whyNull));
  return html`
    <${Chart} label=${label} points=${points} format=${show} describe=${describe} shadeGaps
      marks=${marks.filter((mark) => mark.place >= 0)}
      tick=${({ at }) => (hourly ? format.hour : format.shortDay)(at)} />
    <p class="legend muted">
      <span>Whole range: ${total === null ? gap : show(total)}${nightly && `, ${asOf(metrics)}`}</span>
      ${gaps.size > 0 && html`<span><span class="swatch" /> ${[...gaps].join(", or ")}</span>`}
    </p>`;
}

export function Insights({ title, insights, withTool }) {
  const [shown, pager] = useSlice(insights, INSIGHTS_A_PAGE);
  return html`<${Card} title=${title} note=${insights.length > 1 && `${format.count(insights.length)} findings, worst first.`}>
    ${!insights.length && html`<${Empty}>Nothing to fix. A tool is judged once it has 20 calls.<//>`}
    <ol class="findings">
      ${shown.map(({ kind, severity, toolName, message }) => html`
        <li>
          <div class="row">
            ${withTool && html`<strong class="name">${toolLink(toolName)}</strong>`}
            <${Badge} tone=${toneOf(severity)}>${format.words(kind)}<span class="unseen">, ${format.words(severity)}</span><//>
          </div>
          <p>${message}</p>
        </li>`)}
    </ol>
    ${pager}
  <//>`;
}

export const withShare = (calls, share) =>
  html`${format.count(calls)} <span class="muted">${format.percent(share)}</span>`;

export const Outcomes = ({ totals }) => html`
  <${Card} title="Outcomes">
    <${Bars} whole=${totals.calls} rows=${Object.entries(OUTCOMES).map(([name, field]) => ({
      label: format.words(name), tone: toneOf(name), size: totals[field],
      text: withShare(totals[field], totals[field] / totals.calls),
    }))} />
  <//>`;

export const LatencyBands = ({ totals }) => html`
  <${Card} title="Latency">
    <${Bars} whole=${totals.calls} rows=${totals.latencyBands.map(({ fromMs, underMs, calls, share }) => ({
      label: underMs
        ? `${fromMs ? `${format.duration(fromMs)} to` : "Under"} ${format.duration(underMs)}`
        : `${format.duration(fromMs)} or more`,
      size: calls, text: withShare(calls, share),
    }))} />
  <//>`;

export function Clients({ metrics, screen, item }) {
  const [rows, pager] = useSlice(metrics.clients, CLIENTS_A_PAGE);
  return html`<${Card} title="Clients" note="First-call success ${asOf(metrics)}.">
    <${Table} label="Client figures" rows=${rows} empty="No calls in this range." columns=${[
      nameColumn("Client", ({ name }) => html`<a href=${link(screen, item, { client: name })}>${name}</a>`),
      numberColumn("Calls", ({ totals }) => format.count(totals.calls)),
      numberColumn("First call", firstCallCell),
      numberColumn("Errors", ({ totals }) => format.percent(totals.errorRate)),
    ]} />
    ${pager}
  <//>`;
}

export const Pairs = ({ title, pairs, metrics, label }) => html`
  <${Card} title=${title} note="Neighbouring calls, ${asOf(metrics)}.">
    <${Bars} empty=${pairs ? "No tool followed another in this range." : gapText(metrics)}
      rows=${(pairs ?? []).map((pair) => ({ label: label(pair), size: pair.count, text: format.count(pair.count) }))} />
  <//>`;

export const rangeNote = ({ range, previousRange }) =>
  `${format.days(range)} in UTC days, compared with ${format.days(previousRange)}.`;
