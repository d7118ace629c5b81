import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { usePages, useWorkspace } from "../lib/hooks.js";
import { currentRange, param, paramList } from "../lib/route.js";
import { Badge, Card, Facts, Page } from "../ui/basics.js";
import { CALL_COLUMNS } from "../ui/calls.js";
import { NameFilters, RangePicker, TextFilter } from "../ui/filters.js";
import { identityLink, sessionLink } from "../ui/links.js";
import { PagedTable, column, nameColumn, numberColumn } from "../ui/table.js";

const SESSIONS = /* GraphQL */ `
  query Sessions($serverId: ID!, $filter: SessionFilter, $after: String) {
    server(id: $serverId) {
      sessions(first: 25, filter: $filter, after: $after) {
        nodes { id sessionId startedAt lastCallAt callCount clientName identity }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`;
const SESSION = /* GraphQL */ `
  query Session($serverId: ID!, $sessionId: String!, $after: String) {
    server(id: $serverId) {
      session(sessionId: $sessionId) {
        startedAt lastCallAt callCount clientName identity
        calls(first: 100, after: $after) {
          nodes { id startedAt toolName outcome isEmpty durationMs responseBytes attempt argsFingerprint retried miss }
          pageInfo { hasNextPage endCursor }
        }
      }
    }
  }`;

const span = (session) => format.duration(new Date(session.lastCallAt) - new Date(session.startedAt));

export function Sessions() {
  const filter = { range: currentRange(), clients: paramList("client"), identity: param("identity") };
  const pages = usePages(SESSIONS, { serverId: useWorkspace().server.id, filter });
  const actions = html`<${RangePicker} /><${NameFilters} withTools=${false} /><${TextFilter} name="identity" label="Identity" />`;
  return html`<${Page} title="Sessions" note="Open one to see its calls, with the retries marked." actions=${actions}>
    <${Card} title="Newest first">
      <${PagedTable} label="Sessions" pages=${pages} connection=${({ server }) => server.sessions}
        empty="No session matches." columns=${[
          nameColumn("Session", (session) => sessionLink(session.sessionId)),
          column("Started (UTC)", (session) => format.second(session.startedAt)),
          numberColumn("Calls", (session) => format.count(session.callCount)),
          numberColumn("First to last call", span),
          nameColumn("Client", (session) => session.clientName),
          nameColumn("Identity", (session) => identityLink(session.identity)),
        ]} />
    <//>
  <//>`;
}

const verdict = ({ miss, retried }) => html`
  <span class="row">
    ${miss ? `Miss: ${format.words(miss).toLowerCase()}` : "Success"}
    ${retried && html`<${Badge} tone="info">Retried<//>`}
  </span>`;

export function Session({ item: sessionId }) {
  const pages = usePages(SESSION, { serverId: useWorkspace().server.id, sessionId });
  const session = pages.data?.server.session;
  return html`<${Page} title="Session ${sessionId}">
    ${session && html`<div class="card"><${Facts} facts=${{
      "Started (UTC)": format.second(session.startedAt),
      "First to last call": span(session),
      Calls: format.count(session.callCount),
      Client: session.clientName,
      Identity: identityLink(session.identity),
    }} /></div>`}
    <${Card} title="Calls in order">
      <${PagedTable} label="Calls" pages=${pages} connection=${({ server }) => server.session?.calls}
        empty="No call of this session is stored. Cleanup removes those past retention." columns=${[
          ...CALL_COLUMNS,
          numberColumn("Attempt", (call) => format.count(call.attempt)),
          column("Arguments", (call) => html`<code>${call.argsFingerprint?.slice(-8) ?? format.NONE}</code>`),
          column("First call", verdict),
        ]} />
    <//>
  <//>`;
}
