import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { usePages, useWorkspace } from "../lib/hooks.js";
import { currentRange, param, setParams } from "../lib/route.js";
import { Badge, Card, Page } from "../ui/basics.js";
import { RangePicker, TextFilter } from "../ui/filters.js";
import { Choice } from "../ui/forms.js";
import { identityLink } from "../ui/links.js";
import { PagedTable, column, nameColumn, numberColumn } from "../ui/table.js";
import { Caps } from "./caps.js";

const IDENTITIES = /* GraphQL */ `
  query Identities($serverId: ID!, $range: RangeInput, $search: String, $orderBy: IdentityOrder!, $after: String) {
    server(id: $serverId) {
      identities(first: 20, search: $search, orderBy: $orderBy, after: $after) {
        nodes { id name deviation lastSeenAt totals(range: $range) { calls resolvedTasks tokens tokensPerResolvedTask } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`;

const ORDERS = [["DEVIATION", "Furthest from baseline"], ["LAST_SEEN", "Last seen"], ["NAME", "Name"]];

export const Deviation = ({ deviation }) =>
  deviation === null
    ? html`<${Badge} tone="plain">Not judged<//>`
    : html`<${Badge} tone=${deviation > 1 ? "bad" : "good"}>${format.ratio(deviation)} × its breach level<//>`;

export function Identities() {
  const orderBy = param("order") ?? "DEVIATION";
  const pages = usePages(IDENTITIES, {
    serverId: useWorkspace().server.id, range: currentRange(), search: param("search"), orderBy,
  });
  const actions = html`
    <${RangePicker} /><${TextFilter} name="search" label="Search" />
    <${Choice} label="Order" value=${orderBy} options=${ORDERS} onChange=${(event) => setParams({ order: event.target.value })} />`;
  return html`<${Page} title="Identities" note="Who calls this server. Figures are brought up to date every hour." actions=${actions}>
    <${Card} title="All identities">
      <${PagedTable} label="Identities" pages=${pages} connection=${({ server }) => server.identities}
        empty="None found. Send an identity with each call to see who is calling." columns=${[
          nameColumn("Identity", ({ name }) => identityLink(name)),
          column("Worst ratio, last judged hour", Deviation),
          numberColumn("Calls", ({ totals }) => format.count(totals.calls)),
          numberColumn("Tasks resolved", ({ totals }) => format.count(totals.resolvedTasks)),
          numberColumn("Tokens", ({ totals }) => format.count(totals.tokens || null)),
          numberColumn("Tokens per resolved task", ({ totals }) => format.count(totals.tokensPerResolvedTask || null)),
          column("Last hour seen (UTC)", ({ lastSeenAt }) => format.minute(lastSeenAt)),
        ]} />
    <//>
    <${Caps} />
  <//>`;
}
