import { html } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useNews, usePages, useQuery, useWorkspace } from "../lib/hooks.js";
import { Badge, Card, Loaded, Page } from "../ui/basics.js";
import { ActionButton, DialogButton, FormButton } from "../ui/forms.js";
import { PagedTable, Table, column } from "../ui/table.js";
import { Channels } from "./channels.js";
import { RuleForm } from "./rule-form.js";

const RULES = /* GraphQL */ `
  query Rules($serverId: ID!) {
    server(id: $serverId) {
      alertRules {
        id name metric comparator threshold recoverAt toolName clientName minCalls channelIds firing paused
      }
    }
  }`;
const HISTORY = /* GraphQL */ `
  query AlertHistory($serverId: ID!, $after: String) {
    server(id: $serverId) {
      alerts(first: 10, after: $after) { nodes { id day state ruleName message } pageInfo { hasNextPage endCursor } }
    }
  }`;
const NEWS = /* GraphQL */ `subscription AlertNews($serverId: ID!) { alertFeed(serverId: $serverId) { id } }`;
const PAUSE = /* GraphQL */ `
  mutation PauseRule($id: ID!, $paused: Boolean!) { pauseAlertRule(id: $id, paused: $paused) { id } }`;
const DELETE = /* GraphQL */ `mutation DeleteRule($id: ID!) { deleteAlertRule(id: $id) }`;

export function Alerts() {
  const { server, admin } = useWorkspace();
  const rules = useQuery(RULES, { serverId: server.id });
  const history = usePages(HISTORY, { serverId: server.id });
  useNews(NEWS, () => [rules, history].forEach((query) => query.reload()));
  return html`<${Page} title="Alerts" note="Each rule judges a whole UTC day, at 02:15 UTC the next morning.">
    <${Rules} rules=${rules} />
    <${Card} title="History">
      <${PagedTable} label="Past alerts" pages=${history} connection=${(data) => data.server.alerts}
        empty="No rule has fired yet." columns=${[
          column("Day (UTC)", (alert) => format.day(alert.day)),
          column("State", (alert) => html`<${Badge} of=${alert.state} />`),
          column("Rule", (alert) => alert.ruleName, "prose"),
          column("What happened", (alert) => alert.message, "prose"),
        ]} />
    <//>
    ${admin && html`<${Channels} />`}
  <//>`;
}

function Rules({ rules }) {
  const { admin, catalogue } = useWorkspace();
  const change = (mutation, variables) => request(mutation, variables).then(rules.reload);
  const editor = (label, title, rule) => html`
    <${DialogButton} label=${label} title=${title} primary=${!rule}>
      ${(close) => html`<${RuleForm} rule=${rule} close=${close} onSaved=${rules.reload} />`}
    <//>`;
  function condition({ metric, comparator, threshold, toolName, clientName }) {
    const { label, unit } = catalogue[metric];
    const scope = `${toolName ? ` of ${toolName}` : ""}${clientName ? ` from ${clientName}` : ""}`;
    return `${label}${scope} is ${comparator.toLowerCase()} ${format.byUnit[unit](threshold)}`;
  }
  const state = ({ paused, firing }) => html`<${Badge} of=${paused ? "PAUSED" : firing ? "FIRING" : "OK"} />`;
  const actions = ({ id, ...rule }) => html`
    ${editor("Edit", "Edit rule", { id, ...rule })}
    <${ActionButton} action=${() => change(PAUSE, { id, paused: !rule.paused })}>${rule.paused ? "Resume" : "Pause"}<//>
    <${FormButton} label="Delete" title="Delete this rule?" danger onSubmit=${() => change(DELETE, { id })}>
      <p>“${rule.name}” will be judged no more. Its past alerts stay.</p>
    <//>`;
  return html`<${Card} title="Rules" actions=${admin && editor("New rule")}>
    <${Loaded} query=${rules}>${({ server }) => html`
      <${Table} label="Alert rules" rows=${server.alertRules} empty="This server has no rules." columns=${[
        column("Rule", (rule) => rule.name, "prose"),
        column("State", state),
        column("Fires when", condition, "prose"),
        admin && column("Actions", actions, "actions"),
      ]} />`}
    <//>
  <//>`;
}
