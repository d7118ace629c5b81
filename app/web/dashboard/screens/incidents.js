import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { useNews, usePages, useQuery, useWorkspace } from "../lib/hooks.js";
import { link } from "../lib/route.js";
import { Badge, Card, Page } from "../ui/basics.js";
import { identityLink } from "../ui/links.js";
import { PagedTable, Table, column, nameColumn } from "../ui/table.js";

const INCIDENTS = /* GraphQL */ `
  query Incidents($serverId: ID!, $filter: IncidentFilter, $after: String) {
    server(id: $serverId) {
      incidents(first: 15, filter: $filter, after: $after) {
        nodes { id severity verdict breached startedAt endedAt acknowledgedAt identity { name } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`;
const CONTEXT = /* GraphQL */ `
  query DetectionContext($serverId: ID!) {
    server(id: $serverId) {
      outages(first: 10) { nodes { id startedAt endedAt identities { name } } }
      dataQuality { findings { kind message } }
    }
  }`;
const NEWS = /* GraphQL */ `subscription IncidentNews($serverId: ID!) { incidentFeed(serverId: $serverId) { id } }`;

const BLINDING = ["NO_IDENTITY", "ONE_IDENTITY", "NO_TASKS"];
const NAMED_IN_OUTAGE = 8;

const PERIOD = [
  column("Started (UTC)", (one) => format.minute(one.startedAt)),
  column("Ended (UTC)", (one) => (one.endedAt ? format.minute(one.endedAt) : "Still open")),
];

export function IncidentList({ title, filter, empty }) {
  const pages = usePages(INCIDENTS, { serverId: useWorkspace().server.id, filter });
  useNews(NEWS, pages.reload);
  return html`<${Card} title=${title}>
    <${PagedTable} label="${title}, newest first" pages=${pages} connection=${({ server }) => server.incidents} empty=${empty} columns=${[
      column("Verdict", ({ id, verdict }) => html`<a href=${link("incidents", id)}>${format.words(verdict)}</a>`),
      !filter.identity && nameColumn("Identity", ({ identity }) => identityLink(identity.name)),
      column("Severity", ({ severity, acknowledgedAt }) =>
        html`<${Badge} of=${severity} /> ${acknowledgedAt && html`<${Badge} of="ACKNOWLEDGED" />`}`),
      ...PERIOD,
      column("Breached", ({ breached }) => breached.map(format.words).join(", ") || format.NONE, "prose"),
    ]} />
  <//>`;
}

function named({ identities }) {
  const more = identities.length - NAMED_IN_OUTAGE;
  const names = identities.slice(0, NAMED_IN_OUTAGE).map((one) => one.name).join(", ");
  return more > 0 ? `${names} and ${format.count(more)} more` : names;
}

export function Incidents() {
  const server = useQuery(CONTEXT, { serverId: useWorkspace().server.id }).data?.server;
  const blind = server?.dataQuality.findings.filter(({ kind }) => BLINDING.includes(kind));
  return html`<${Page} title="Incidents" note="Identities whose attempts ran far ahead of their results. Judged every hour.">
    ${blind?.map(({ message }) => html`<p class="notice warn">${message}</p>`)}
    <${IncidentList} title="Open" filter=${{ open: true }} empty="No incident is open." />
    <${IncidentList} title="Ended" filter=${{ open: false }} empty="None has ended." />
    ${server?.outages.nodes.length > 0 && html`
      <${Card} title="Outages" note="Many identities failed at once, so the cause is likely the server.">
        <${Table} label="Latest outages" rows=${server.outages.nodes} columns=${[...PERIOD, column("Identities", named, "prose")]} />
      <//>`}
  <//>`;
}
