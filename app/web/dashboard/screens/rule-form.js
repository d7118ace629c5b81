import { html, useRef, useState } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { Loaded } from "../ui/basics.js";
import { Chart } from "../ui/charts.js";
import { useNames } from "../ui/filters.js";
import { Choice, Field, Form, entries } from "../ui/forms.js";
import { ChannelChecks } from "./channels.js";

const PREVIEW = /* GraphQL */ `
  query PreviewRule($serverId: ID!, $input: AlertRuleInput!) {
    server(id: $serverId) { previewAlertRule(input: $input) { day value skipped alert } }
  }`;
const CREATE = /* GraphQL */ `
  mutation CreateRule($serverId: ID!, $input: AlertRuleInput!) { createAlertRule(serverId: $serverId, input: $input) { id } }`;
const UPDATE = /* GraphQL */ `
  mutation UpdateRule($id: ID!, $input: AlertRuleInput!) { updateAlertRule(id: $id, input: $input) { id } }`;

const NEW_RULE = { metric: "FIRST_CALL_RATE", comparator: "BELOW", threshold: 0.7, minCalls: 20, channelIds: [] };
const UNITS = { COUNT: "", FRACTION: " (%)", MILLISECONDS: " (ms)", BYTES: " (bytes)", USD: " ($)" };
const TYPING_MS = 250;

// People type 60 for 60%; the API takes 0.6.
const scaled = (value, unit, factor) =>
  value != null && unit === "FRACTION" ? Number((value * factor).toPrecision(12)) : value;

export function RuleForm({ rule = NEW_RULE, close, onSaved }) {
  const { server, catalogue } = useWorkspace();
  const { tools, clients } = useNames();
  const { id, firing, paused, ...saved } = rule;
  const [draft, setDraft] = useState(saved);
  const timer = useRef();

  function read({ text, number, ticked }) {
    const level = (name) => scaled(number(name), catalogue[text("metric")].unit, 0.01);
    return {
      name: text("name"), metric: text("metric"), comparator: text("comparator"),
      threshold: level("threshold"), recoverAt: level("recoverAt"), minCalls: number("minCalls") ?? 0,
      toolName: text("toolName"), clientName: text("clientName"), channelIds: ticked("channelIds"),
    };
  }
  function onInput({ currentTarget: form }) {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setDraft(read(entries(form))), TYPING_MS);
  }
  async function save(values) {
    await request(id ? UPDATE : CREATE, { id, serverId: server.id, input: read(values) });
    onSaved();
    close();
  }
  const level = (name, label, more) => html`
    <${Field} label=${label + UNITS[catalogue[draft.metric].unit]} name=${name} type="number" step="any"
      defaultValue=${scaled(rule[name], catalogue[rule.metric].unit, 100)} ...${more} />`;
  const scope = (name, label, all, names) => html`
    <${Field} label=${label} name=${name} list=${name} placeholder=${all} defaultValue=${rule[name]} autocomplete="off" />
    <datalist id=${name}>${names.map((one) => html`<option value=${one} />`)}</datalist>`;
  return html`<${Form} submit="Save rule" onSubmit=${save} onCancel=${close} onInput=${onInput}>
    <${Field} label="Name" name="name" required maxlength="256" defaultValue=${rule.name} />
    <div class="fields">
      <${Choice} label="Metric" name="metric" initial=${rule.metric}
        options=${Object.values(catalogue).map((one) => [one.metric, one.label])} />
      <${Choice} label="Fires when it is" name="comparator" initial=${rule.comparator}
        options=${[["BELOW", "Below"], ["ABOVE", "Above"]]} />
      ${level("threshold", "Threshold", { required: true })}
      ${level("recoverAt", "Recovers at", { placeholder: "The threshold" })}
      ${scope("toolName", "Tool", "All tools", tools)}
      ${scope("clientName", "Client", "All clients", clients)}
      <${Field} label="Fewest calls in a day" name="minCalls" type="number" min="0" defaultValue=${rule.minCalls} />
    </div>
    <${ChannelChecks} legend="Send to (with none ticked, the server's channels)" ticked=${rule.channelIds} />
    ${draft.threshold !== null && html`<${Preview} input=${{ ...draft, name: "Preview", channelIds: [] }} />`}
  <//>`;
}

function Preview({ input }) {
  const { server, catalogue } = useWorkspace();
  const query = useQuery(PREVIEW, { serverId: server.id, input });
  const show = format.byUnit[catalogue[input.metric].unit];
  const describe = ({ day, value, skipped }) =>
    html`${format.day(day)} UTC: <strong>${show(value)}</strong>${skipped && " (skipped)"}`;
  return html`<${Loaded} query=${query}>${({ server: { previewAlertRule: days } }) => {
    const marks = days.flatMap(({ alert }, place) => (alert === "FIRING" ? [{ place, label: "fires", tone: "bad" }] : []));
    return html`
      <h3 role="status">In the last ${format.plural(days.length, "finished day")} it would have raised ${format.plural(marks.length, "alert")}</h3>
      ${days.length > 0 && html`
        <${Chart} label="Preview" height=${140} points=${days} format=${show} describe=${describe} marks=${marks}
          tick=${({ day }) => format.shortDay(day)} lines=${[{ value: input.threshold, label: "threshold", tone: "bad" }]} />`}`;
  }}<//>`;
}
