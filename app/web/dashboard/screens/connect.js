// How to send calls, for a server that has had none.

import { html, useEffect, useRef, useState } from "../vendor/preact.js";
import { ENDPOINT } from "../lib/api.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { Card, Code, Loaded } from "../ui/basics.js";
import { ActionButton } from "../ui/forms.js";
import { createKey } from "./keys.js";

const ANY_CALL = /* GraphQL */ `
  query AnyCall($serverId: ID!) { server(id: $serverId) { metrics(range: { lastDays: 731 }) { totals { calls } } } }`;

// Shows its children instead if the server has had any call.
export function Connect({ onFirstCall, children }) {
  const query = useQuery(ANY_CALL, { serverId: useWorkspace().server.id }, { every: 2 });
  const calls = query.data?.server.metrics.totals.calls;
  const waited = useRef(false);
  useEffect(() => {
    if (calls && waited.current) onFirstCall();
    waited.current = calls === 0;
  }, [calls]);
  return html`<${Loaded} query=${query}>${() => (calls ? children : html`<${Instructions} />`)}<//>`;
}

function Instructions() {
  const { server, admin } = useWorkspace();
  const [key, setKey] = useState("YOUR_INGEST_KEY");
  const url = new URL(".", ENDPOINT).href.replace(/\/$/, "");
  const call = JSON.stringify({
    v: 1, type: "call", tool_name: "hello", outcome: "ok", duration_ms: 12, started_at: new Date(),
  });
  const make = async () => setKey((await createKey("INGEST", "Made on the dashboard", server.id)).secret);
  return html`
    <div class="notice info" role="status"><span class="pulse" />Waiting for the first call. This page will notice it.</div>
    <${Card} title="Connect this server"
      note=${admin ? "A new key appears in the lines below, and is shown only once." : "Ask an admin for an ingest key."}
      actions=${admin && html`<${ActionButton} primary action=${make}>Make an ingest key<//>`}>
      <h3>Try one call</h3>
      <${Code}>${`curl ${url}/v1/ingest -H 'Authorization: Bearer ${key}' \\\n  -d '{"batch": [${call}]}'`}<//>
      <h3>A Python MCP server</h3>
      <p class="muted">Run <code>pip install ./sdk</code> in Firstcall's folder, then add:</p>
      <${Code}>${`from firstcall_mcp import instrument\n\ninstrument(server, endpoint="${url}", key="${key}")`}<//>
      <h3>Anything that emits OpenTelemetry</h3>
      <${Code}>${`export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${url}/v1/traces
export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization=Bearer%20${key}`}<//>
    <//>`;
}
