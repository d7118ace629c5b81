import { html } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { Card, Loaded } from "../ui/basics.js";
import { ActionButton, Field, FormButton } from "../ui/forms.js";
import { identityLink, toolLink } from "../ui/links.js";
import { Table, column, nameColumn, numberColumn } from "../ui/table.js";

export const CAPS = /* GraphQL */ `fragment CapValues on Caps { maxSessionsPerHour maxCallsPerSession maxCallsPerHour }`;
const POLICY = /* GraphQL */ `
  query Policy($serverId: ID!) {
    server(id: $serverId) {
      caps { ...CapValues }
      capOverrides { identity caps { ...CapValues } }
      toolRestrictions { toolName identities }
    }
  }
  ${CAPS}`;
const SET_CAPS = /* GraphQL */ `
  mutation SetCaps($serverId: ID!, $identity: String, $maxSessionsPerHour: Int, $maxCallsPerSession: Int, $maxCallsPerHour: Int) {
    setCaps(
      serverId: $serverId, identity: $identity, maxSessionsPerHour: $maxSessionsPerHour
      maxCallsPerSession: $maxCallsPerSession, maxCallsPerHour: $maxCallsPerHour
    ) { maxCallsPerHour }
  }`;
const RESTRICT = /* GraphQL */ `
  mutation RestrictTool($serverId: ID!, $toolName: String!, $identities: [String!]) {
    restrictTool(serverId: $serverId, toolName: $toolName, identities: $identities) { toolName }
  }`;

export const CAP_NAMES = {
  maxSessionsPerHour: "Sessions an hour",
  maxCallsPerSession: "Calls a session",
  maxCallsPerHour: "Calls an hour",
};

export const capText = (cap) => (cap === null ? "No cap" : format.count(cap));
export const setCaps = (serverId, identity, caps) => request(SET_CAPS, { serverId, identity, ...caps });
export const restrictTool = (serverId, toolName, identities) => request(RESTRICT, { serverId, toolName, identities });

export function Denials({ denials, since }) {
  const refused = denials.filter((denial) => denial.count);
  const counts = refused.map(({ reason, count }) => `${format.count(count)} (${format.words(reason).toLowerCase()})`);
  return html`<p>Calls refused ${since}: <strong>${counts.join(", ") || "none"}</strong></p>`;
}

// The server's caps and their overrides, or with `only` those that bear on one identity.
export function Caps({ only, children }) {
  const { server, admin } = useWorkspace();
  const query = useQuery(POLICY, { serverId: server.id });
  function editor({ identity, caps }) {
    const typed = ({ number }) => Object.fromEntries(Object.keys(CAP_NAMES).map((name) => [name, number(name)]));
    return html`
      <${FormButton} label="Edit" title="Caps on ${identity ?? "every identity"}" submit="Save caps"
        onSubmit=${(values) => setCaps(server.id, identity, typed(values)).then(query.reload)}>
        <div class="fields">
          ${Object.entries(CAP_NAMES).map(([name, label]) => html`
            <${Field} label=${label} name=${name} type="number" min="0" defaultValue=${caps[name]}
              placeholder=${identity ? "As every identity" : "No cap"} />`)}
        </div>
      <//>`;
  }
  function rows({ caps, capOverrides }) {
    const own = only && (capOverrides.find(({ identity }) => identity === only) ?? { identity: only, caps: {} });
    return [{ identity: null, caps }, ...(own ? [own] : capOverrides)];
  }
  const cell = (name) => ({ identity, caps }) => (identity && caps[name] == null ? "As every identity" : capText(caps[name]));
  return html`<${Card} title="Caps" note="They bind a server that asks before each call.">
    <${Loaded} query=${query}>${(data) => html`
      <${Table} label="Caps by identity" rows=${rows(data.server)} columns=${[
        nameColumn("Applies to", ({ identity }) => (identity ? identityLink(identity) : "Every identity")),
        ...Object.entries(CAP_NAMES).map(([name, label]) => numberColumn(label, cell(name))),
        admin && column("Actions", editor, "actions"),
      ]} />
      ${children ?? html`<${Restrictions} restrictions=${data.server.toolRestrictions} onChange=${query.reload} />`}`}
    <//>
  <//>`;
}

function Restrictions({ restrictions, onChange }) {
  const { server, admin } = useWorkspace();
  const restrict = (toolName, identities) => restrictTool(server.id, toolName, identities).then(onChange);
  const editor = (label, { toolName, identities } = {}) => html`
    <${FormButton} label=${label} title="Restrict a tool" submit="Restrict"
      onSubmit=${({ text, list }) => restrict(text("toolName"), list("identities"))}>
      <${Field} label="Tool" name="toolName" required defaultValue=${toolName} readonly=${Boolean(toolName)} />
      <${Field} label="Identities that may call it" name="identities" defaultValue=${identities?.join(", ")}
        hint="Separate them with commas. With none, nobody may." />
    <//>`;
  return html`
    ${restrictions.length > 0 && html`<${Table} label="Restricted tools" rows=${restrictions} columns=${[
      nameColumn("Restricted tool", ({ toolName }) => toolLink(toolName)),
      column("Who may call it", ({ identities }) => identities.join(", ") || "Nobody", "prose"),
      admin && column("Actions", (one) => html`
        ${editor("Edit", one)}<${ActionButton} action=${() => restrict(one.toolName, null)}>Lift<//>`, "actions"),
    ]} />`}
    ${admin && html`<div>${editor("Restrict a tool")}</div>`}`;
}
