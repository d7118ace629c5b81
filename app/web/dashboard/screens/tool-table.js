import { html, useState } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { useQuery } from "../lib/hooks.js";
import { Badge, Card } from "../ui/basics.js";
import { Sparkline } from "../ui/charts.js";
import { asOf, firstCallCell } from "../ui/figures.js";
import { Field } from "../ui/forms.js";
import { toolLink } from "../ui/links.js";
import { Table, column, nameColumn, numberColumn, useSlice } from "../ui/table.js";

export const TOOL_ROW = /* GraphQL */ `
  fragment ToolRow on ToolMetrics {
    name health dead
    totals { calls firstCallRate nightlyGap errorRate emptyRate p95LatencyMs avgResponseBytes costUsd }
  }`;

// Asked for a page at a time, so that thousands of tools cost no more than twenty.
const TRAFFIC = /* GraphQL */ `
  query ToolTraffic($serverId: ID!, $range: RangeInput, $filter: MetricsFilter) {
    server(id: $serverId) {
      metrics(range: $range, filter: $filter) { tools { name sparkline(metric: CALLS) { value } } }
    }
  }`;

const PAGE_ROWS = 20;
const HEALTH = ["GOOD", "UNKNOWN", "FAIR", "POOR", "CRITICAL"];

export function Health({ tool: { dead, health, totals } }) {
  if (dead) return html`<${Badge} tone="warn">Never called<//>`;
  // Failing calls count against a tool through its first-call rate, so without one "good" may flatter.
  return html`<${Badge} of=${health === "GOOD" && totals.firstCallRate === null ? "NOT_JUDGED" : health} />`;
}

function figureColumn(title, field, show) {
  const value = ({ totals }) => (totals.calls ? totals[field] : null);
  return numberColumn(title, (tool) => show(value(tool), tool), value);
}

const COLUMNS = [
  nameColumn("Tool", (tool) => toolLink(tool.name), (tool) => tool.name),
  column("Health", (tool) => html`<${Health} tool=${tool} />`, undefined, (tool) => HEALTH.indexOf(tool.health)),
  numberColumn("Calls", (tool) => format.count(tool.totals.calls), (tool) => tool.totals.calls),
  column("Traffic", (tool) => html`<${Sparkline} points=${tool.traffic} />`),
  figureColumn("First call", "firstCallRate", (_, tool) => firstCallCell(tool)),
  figureColumn("Errors", "errorRate", format.percent),
  figureColumn("Empty", "emptyRate", format.percent),
  figureColumn("p95", "p95LatencyMs", format.duration),
  figureColumn("Response", "avgResponseBytes", format.bytes),
  figureColumn("Cost", "costUsd", format.usd),
];

function sorted(tools, { sort, direction }) {
  const sign = direction === "ascending" ? 1 : -1;
  return tools.toSorted((first, second) => {
    const [a, b] = [sort(first), sort(second)];
    return (a === null) - (b === null) || sign * ((a > b) - (a < b));
  });
}

export function ToolTable({ metrics, scope }) {
  const [order, setOrder] = useState({ ...COLUMNS[1], direction: "descending" });
  const [search, setSearch] = useState("");
  const found = metrics.tools.filter((tool) => tool.name.toLowerCase().includes(search.toLowerCase()));
  const [rows, pager] = useSlice(sorted(found, order), PAGE_ROWS, order.title + order.direction + search);
  const shown = (rows.length ? rows : metrics.tools.slice(0, 1)).map((tool) => tool.name);
  const traffic = useQuery(TRAFFIC, { ...scope, filter: { ...scope.filter, tools: shown.sort() } });
  const lines = new Map(traffic.data?.server.metrics.tools.map((tool) => [tool.name, tool.sparkline]));

  function sortBy(chosen) {
    const ascending = chosen.title === order.title ? order.direction !== "ascending" : chosen.kind === "name";
    setOrder({ ...chosen, direction: ascending ? "ascending" : "descending" });
  }
  const finder = html`<${Field} label="Find a tool" type="search" value=${search}
    onInput=${(event) => setSearch(event.target.value)} />`;
  return html`
    <${Card} title="Tools" actions=${finder} note="${format.plural(found.length, "tool")}. First-call success ${asOf(metrics)}.">
      <${Table} label="Tool figures" columns=${COLUMNS} order=${order} onSort=${sortBy} empty="No tool matches."
        rows=${rows.map((tool) => ({ ...tool, traffic: lines.get(tool.name) }))} />
      ${pager}
    <//>`;
}
