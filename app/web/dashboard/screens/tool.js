import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { currentFilter, currentRange, link } from "../lib/route.js";
import { Bars, Card, Empty, Facts, Loaded, Page } from "../ui/basics.js";
import * as figures from "../ui/figures.js";
import { NameFilters, RangePicker } from "../ui/filters.js";
import { toolLink } from "../ui/links.js";
import { Health } from "./tool-table.js";

const TOOL = /* GraphQL */ `
  query Tool($serverId: ID!, $range: RangeInput, $filter: MetricsFilter, $name: String!) {
    server(id: $serverId) {
      metrics(range: $range, filter: $filter) {
        ...Headline
        tool(name: $name) {
          health dead schemaBytes schemaTokens schemaCostUsd
          totals { firstCallRate misses { reason calls share } }
          schemaChanges { day fromBytes toBytes }
          before(first: 5) { fromTool count }
          after(first: 5) { toTool count }
        }
      }
    }
  }
  ${figures.HEADLINE}`;

export function Tool({ item: name }) {
  const filter = { ...currentFilter(), tools: [name] };
  const scope = { serverId: useWorkspace().server.id, range: currentRange(), filter };
  const query = useQuery(TOOL, { ...scope, name }, figures.REFRESH);
  const metrics = query.data?.server.metrics;
  const tool = metrics?.tool;
  const actions = html`<${RangePicker} /><${NameFilters} withTools=${false} />
    <a class="button" href=${link("live", null, { tool: name })}>Its calls</a>`;
  return html`
    <${Page} title=${name} actions=${actions} note=${metrics && figures.rangeNote(metrics)}
      badge=${tool && html`<${Health} tool=${tool} />`}>
      <${Loaded} query=${query}>${() => !tool ? html`<${Empty}>This tool has no calls in this range.<//>` : html`
        <${figures.Tiles} metrics=${metrics} />
        <div class="columns wide-left">
          <${figures.Trend} scope=${scope} schemaChanges=${tool.schemaChanges} />
          <div class="stack">
            <${figures.Insights} title="What to change" insights=${metrics.insights} />
            <${Misses} metrics=${metrics} misses=${tool.totals.misses} />
          </div>
        </div>
        <div class="columns">
          <${figures.Clients} metrics=${metrics} screen="tools" item=${name} />
          <${figures.Outcomes} totals=${metrics.totals} />
          <${figures.LatencyBands} totals=${metrics.totals} />
        </div>
        <div class="columns">
          <${figures.Pairs} title="Called before it" metrics=${metrics} pairs=${tool.before} label=${(pair) => toolLink(pair.fromTool)} />
          <${figures.Pairs} title="Called after it" metrics=${metrics} pairs=${tool.after} label=${(pair) => toolLink(pair.toTool)} />
          <${Schema} tool=${tool} />
        </div>`}
      <//>
    <//>`;
}

const Misses = ({ metrics, misses }) => html`
  <${Card} title="Why its calls miss" note="Judged calls, ${figures.asOf(metrics)}.">
    <${Bars} empty=${misses ? "None missed." : figures.gapText(metrics)}
      rows=${(misses ?? []).filter((miss) => miss.calls).map(({ reason, calls, share }) => ({
        label: format.words(reason), tone: "warn", size: calls, text: figures.withShare(calls, share),
      }))} />
  <//>`;

const Schema = ({ tool }) => html`
  <${Card} title="Schema" note="A model reads it once in every session.">
    ${tool.schemaBytes === null
      ? html`<${Empty}>This tool was not registered with a schema.<//>`
      : html`<${Facts} facts=${{
          Size: format.bytes(tool.schemaBytes),
          Tokens: format.count(tool.schemaTokens),
          "Cost in this range": format.usd(tool.schemaCostUsd),
        }} />`}
    ${tool.schemaChanges.map(({ day, fromBytes, toBytes }) =>
      html`<p>Changed on ${format.day(day)}, from ${format.bytes(fromBytes)} to ${format.bytes(toBytes)}.</p>`)}
  <//>`;
