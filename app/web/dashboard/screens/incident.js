import { html } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { Badge, Card, Empty, Loaded, Page } from "../ui/basics.js";
import { ActionButton, FormButton } from "../ui/forms.js";
import { identityLink } from "../ui/links.js";
import { Table, column, numberColumn } from "../ui/table.js";
import { CAPS, CAP_NAMES, Denials, capText, restrictTool, setCaps } from "./caps.js";
import { EVIDENCE, Evidence } from "./evidence.js";
import { MuteButton } from "./identity.js";

const INCIDENT = /* GraphQL */ `
  query Incident($serverId: ID!, $id: ID!) {
    server(id: $serverId) {
      caps { ...CapValues }
      toolRestrictions { toolName identities }
      incident(id: $id) {
        id severity verdict startedAt endedAt acknowledgedAt acknowledgedBy advice
        identity { name mutedUntil caps { ...CapValues } }
        denials { reason count }
        evidence { ...Triage suggestedCaps { ...CapValues } }
      }
    }
  }
  ${CAPS} ${EVIDENCE}`;
const ACKNOWLEDGE = /* GraphQL */ `mutation Acknowledge($id: ID!) { acknowledgeIncident(id: $id) { id } }`;

export function Incident({ item: id }) {
  const { server, admin } = useWorkspace();
  const query = useQuery(INCIDENT, { serverId: server.id, id }, { every: 15 });
  const incident = query.data?.server.incident;
  if (!incident) {
    return html`<${Page} title="Incident">
      <${Loaded} query=${query}>${() => html`<${Empty}>There is no such incident.<//>`}<//>
    <//>`;
  }
  const { identity, evidence, startedAt, endedAt, acknowledgedAt, acknowledgedBy } = incident;
  const note = html`
    ${identityLink(identity.name)}, from ${format.minute(startedAt)} UTC${endedAt ? ` to ${format.minute(endedAt)}.` : " and still open."}
    ${acknowledgedAt && ` Acknowledged by “${acknowledgedBy}” on ${format.minute(acknowledgedAt)}.`}`;
  const actions = admin && html`
    ${!acknowledgedAt && html`<${ActionButton} action=${() => request(ACKNOWLEDGE, { id }).then(query.reload)}>Acknowledge<//>`}
    <${MuteButton} identity=${identity} onChange=${query.reload} />`;
  return html`
    <${Page} title="${format.words(incident.verdict)}: ${identity.name}" note=${note} actions=${actions}
      badge=${html`<${Badge} of=${incident.severity} />`}>
      <${Remedy} found=${query.data.server} onChange=${query.reload} />
      ${evidence
        ? html`<${Evidence} evidence=${evidence} />`
        : html`<${Empty}>Its raw events had been cleaned up when it was found, so there is no evidence.<//>`}
    <//>`;
}

function Remedy({ found: { incident, caps, toolRestrictions }, onChange }) {
  const { server, admin } = useWorkspace();
  const { identity, evidence, verdict } = incident;
  // A cap on one identity would miss the next that the agent takes.
  const everyone = verdict === "SPREAD_EVASION";
  const now = everyone ? caps : identity.caps;
  const suggested = Object.entries(evidence?.suggestedCaps ?? {}).filter(([, cap]) => cap !== null);
  const applied = suggested.every(([name, cap]) => now[name] === cap);
  const apply = () => setCaps(server.id, everyone ? null : identity.name, Object.fromEntries(suggested)).then(onChange);

  function restriction({ toolName }) {
    const allowed = toolRestrictions.find((one) => one.toolName === toolName)?.identities;
    if (allowed && !allowed.includes(identity.name)) return null;
    const others = allowed?.filter((name) => name !== identity.name) ?? [];
    return html`
      <${FormButton} label="Restrict ${toolName}" submit="Restrict" danger
        onSubmit=${() => restrictTool(server.id, toolName, others).then(onChange)}>
        <p>${others.length ? `Only ${others.join(", ")} will be able` : "Nobody will be able"} to call it. Change that under Identities.</p>
      <//>`;
  }
  return html`<${Card} title="What to do">
    <div class="columns">
      <div class="stack">
        <p>${incident.advice}</p>
        <p class="muted">Caps bind a server that asks before each call, as the middleware does with <code>enforce=True</code>.</p>
        <${Denials} denials=${incident.denials} since="since this began" />
      </div>
      ${suggested.length > 0 && html`<div class="stack">
        <${Table} label="Suggested caps" rows=${suggested} columns=${[
          column(everyone ? "Cap on every identity" : "Cap", ([name]) => CAP_NAMES[name]),
          numberColumn("Now", ([name]) => capText(now[name])),
          numberColumn("Suggested", ([, cap]) => format.count(cap)),
        ]} />
        <div class="row">
          ${admin && evidence.privilegedCalls.map(restriction)}
          <span role="status">${applied && html`<${Badge} tone="good">These caps are in force<//>`}</span>
          ${admin && !applied && html`<${ActionButton} primary action=${apply}>Apply the suggested caps<//>`}
        </div>
      </div>`}
    </div>
  <//>`;
}
