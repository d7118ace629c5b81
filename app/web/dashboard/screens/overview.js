import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { currentFilter, currentRange, link } from "../lib/route.js";
import { Card, Empty, Loaded, Page } from "../ui/basics.js";
import * as figures from "../ui/figures.js";
import { NameFilters, RangePicker } from "../ui/filters.js";
import { toolLink } from "../ui/links.js";
import { Connect } from "./connect.js";
import { TOOL_ROW, ToolTable } from "./tool-table.js";

const OVERVIEW = /* GraphQL */ `
  query Overview($serverId: ID!, $range: RangeInput, $filter: MetricsFilter) {
    server(id: $serverId) {
      metrics(range: $range, filter: $filter) {
        ...Headline
        tools { ...ToolRow }
      }
      dataQuality(range: $range) { findings { kind message affects } }
      incidents(first: 3, filter: { open: true, severity: PAGE }) { nodes { id verdict identity { name } } }
      alertRules { name firing paused }
    }
  }
  ${figures.HEADLINE} ${TOOL_ROW}`;
// Apart, because with hundreds of tools the pairs take longer than all the rest.
const PAIRS = /* GraphQL */ `
  query ToolPairs($serverId: ID!, $range: RangeInput, $filter: MetricsFilter) {
    server(id: $serverId) {
      metrics(range: $range, filter: $filter) { nightlyAsOf nightlyGap toolPairs(first: 6) { fromTool toTool count } }
    }
  }`;

export function Overview() {
  const scope = { serverId: useWorkspace().server.id, range: currentRange(), filter: currentFilter() };
  const query = useQuery(OVERVIEW, scope, figures.REFRESH);
  const metrics = query.data?.server.metrics;
  // Once a first call has come, the filters have names to offer.
  const actions = html`<${RangePicker} /><${NameFilters} key=${metrics?.totals.calls === 0} />`;
  return html`<${Page} title="Overview" note=${metrics && figures.rangeNote(metrics)} actions=${actions}>
    <${Loaded} query=${query}>${({ server }) => {
      const screen = html`<${Figures} server=${server} scope=${scope} />`;
      return metrics.totals.calls ? screen : html`<${Connect} onFirstCall=${query.reload}>${screen}<//>`;
    }}<//>
  <//>`;
}

const Figures = ({ server, server: { metrics }, scope }) => html`
  <${Urgent} server=${server} />
  <${figures.Tiles} metrics=${metrics} />
  <div class="columns wide-left">
    <${figures.Trend} scope=${scope} />
    <${figures.Insights} title="Fix first" insights=${metrics.insights} withTool />
  </div>
  <${ToolTable} metrics=${metrics} scope=${scope} />
  <div class="columns">
    <${figures.Clients} metrics=${metrics} screen="overview" />
    <${figures.Outcomes} totals=${metrics.totals} />
    <${ToolPairs} key=${metrics.nightlyAsOf} scope=${scope} />
  </div>
  <div class="columns wide-left">
    <${DataQuality} findings=${server.dataQuality.findings} />
    <${figures.LatencyBands} totals=${metrics.totals} />
  </div>`;

const ToolPairs = ({ scope }) => html`
  <${Loaded} query=${useQuery(PAIRS, scope)}>${({ server: { metrics } }) => html`
    <${figures.Pairs} title="Tool pairs" metrics=${metrics} pairs=${metrics.toolPairs}
      label=${(pair) => html`<span class="pair">${toolLink(pair.fromTool)} → ${toolLink(pair.toTool)}</span>`} />`}
  <//>`;

function Urgent({ server }) {
  const firing = server.alertRules.filter((rule) => rule.firing && !rule.paused);
  const links = server.incidents.nodes.map(({ id, verdict, identity }) =>
    html`<a href=${link("incidents", id)}>${format.words(verdict)}: ${identity.name}</a>`);
  if (firing.length) {
    const text = firing.length > 1 ? `${firing.length} alerts firing` : `Alert: ${firing[0].name}`;
    links.push(html`<a href=${link("alerts")}>${text}</a>`);
  }
  return links.length > 0 && html`<div class="notice bad"><strong>Needs attention</strong>${links}</div>`;
}

function DataQuality({ findings }) {
  const { catalogue } = useWorkspace();
  return html`<${Card} title="Data quality" note="What the telemetry lacks, and which figures that weakens.">
    ${!findings.length && html`<${Empty}>Nothing is missing in this range.<//>`}
    <ul class="findings">
      ${findings.map(({ message, affects }) => html`
        <li>
          <p>${message}</p>
          ${affects.length > 0 && html`<small>Affects: ${affects.map((metric) => catalogue[metric].label).join(", ")}</small>`}
        </li>`)}
    </ul>
  <//>`;
}
