import { html, useEffect, useRef, useState } from "../vendor/preact.js";
import { subscribe } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { currentFilter, param, paramList } from "../lib/route.js";
import { Badge, Card, Loaded, Page } from "../ui/basics.js";
import { CALL_COLUMNS } from "../ui/calls.js";
import { NameFilters, OutcomeFilter, TextFilter } from "../ui/filters.js";
import { identityLink, sessionLink } from "../ui/links.js";
import { Table, nameColumn } from "../ui/table.js";

const CALL = /* GraphQL */ `
  fragment LiveCall on Call {
    id startedAt toolName outcome isEmpty durationMs responseBytes clientName identity sessionId
  }`;
// Two requests, the cursor first, so that no call falls between the list and the feed.
const CURSOR = /* GraphQL */ `query FeedCursor($serverId: ID!) { server(id: $serverId) { feedCursor } }`;
const RECENT = /* GraphQL */ `
  query RecentCalls($serverId: ID!, $filter: CallFilter) {
    server(id: $serverId) { calls(first: 50, filter: $filter) { nodes { ...LiveCall } } }
  }
  ${CALL}`;
const FEED = /* GraphQL */ `
  subscription CallFeed($serverId: ID!, $filter: CallFilter, $after: String) {
    callFeed(serverId: $serverId, filter: $filter, after: $after) { calls { ...LiveCall } skipped cursor }
  }
  ${CALL}`;

const MOST_ROWS = 200;
const REDRAW_MS = 250;
const COLUMNS = [
  ...CALL_COLUMNS,
  nameColumn("Client", (call) => call.clientName),
  nameColumn("Identity", (call) => identityLink(call.identity)),
  nameColumn("Session", (call) => sessionLink(call.sessionId)),
];

export function Live() {
  const filter = { ...currentFilter(), outcomes: paramList("outcome"), identity: param("identity") };
  const actions = html`<${NameFilters} /><${OutcomeFilter} /><${TextFilter} name="identity" label="Identity" />`;
  return html`<${Page} title="Live calls" note="Each call appears once it is stored." actions=${actions}>
    <${FromNow} key=${JSON.stringify(filter)} filter=${filter} />
  <//>`;
}

function FromNow({ filter }) {
  const serverId = useWorkspace().server.id;
  return html`<${Loaded} query=${useQuery(CURSOR, { serverId })}>
    ${({ server }) => html`<${Feed} serverId=${serverId} filter=${filter} start=${server.feedCursor} />`}
  <//>`;
}

function Feed({ serverId, filter, start }) {
  const recent = useQuery(RECENT, { serverId, filter });
  const feed = useRef({ after: start, calls: [], skipped: 0 });
  const [{ calls, skipped }, show] = useState(feed.current);
  const [state, setState] = useState({});
  const [paused, setPaused] = useState(false);

  function onData({ callFeed: event }) {
    const { calls, skipped } = feed.current;
    const newest = [...event.calls.reverse(), ...calls].slice(0, MOST_ROWS);
    feed.current = { after: event.cursor, calls: newest, skipped: skipped + event.skipped };
  }
  useEffect(() => {
    if (paused) return;
    const variables = () => ({ serverId, filter, after: feed.current.after });
    const stop = subscribe(FEED, variables, { onData, onState: setState });
    const timer = setInterval(() => show(feed.current), REDRAW_MS);
    return () => {
      clearInterval(timer);
      stop();
      setState({});
    };
  }, [paused]);

  const [tone, status] = paused ? ["plain", "Paused"]
    : state.connected ? ["good", "Live"]
    : ["warn", state.connected === false ? "Reconnecting" : "Connecting"];
  const actions = html`
    <span role="status"><${Badge} tone=${tone}>${status}<//></span>
    <button type="button" onClick=${() => setPaused(!paused)}>${paused ? "Resume" : "Pause"}</button>`;
  const rows = ({ server }) =>
    [...new Map([...calls, ...server.calls.nodes].map((call) => [call.id, call])).values()].slice(0, MOST_ROWS);
  return html`<${Card} title="Newest first" actions=${actions}>
    ${state.message && html`<p class="notice warn">${state.message}</p>`}
    ${skipped > 0 && html`<p class="notice warn">
      This page fell behind and missed at least ${format.plural(skipped, "call")}. They are stored and counted.
    </p>`}
    <${Loaded} query=${recent}>
      ${(data) => html`<${Table} label="Calls" columns=${COLUMNS} rows=${rows(data)} empty="No call matches yet." />`}
    <//>
  <//>`;
}
