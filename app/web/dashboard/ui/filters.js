// The range and filters, which live in the address.

import { html } from "../vendor/preact.js";
import { words } from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { currentRange, param, paramList, setParams } from "../lib/route.js";
import { Choice, Field } from "./forms.js";

const NAMES = /* GraphQL */ `
  query FilterNames($serverId: ID!, $range: RangeInput) {
    server(id: $serverId) { metrics(range: $range) { tools { name } clients { name } } }
  }`;
const DAY_MS = 86_400_000;
const OUTCOMES = ["OK", "BAD_ARGS", "TOOL_ERROR", "CRASHED", "RATE_LIMITED"];

export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);

export function RangePicker({ usual = 30, offered = [1, 7, 14, 30, 90, 365] }) {
  const { lastDays, from, to } = currentRange(usual);
  const options = [...new Set([...offered, lastDays || usual])].map((days) => [
    String(days),
    days === 1 ? "Today" : `Last ${days} days`,
  ]);
  function choose({ target: { value } }) {
    const dates = value === "dates";
    setParams({ days: !dates && value, from: dates && daysAgo((lastDays || usual) - 1), to: dates && daysAgo(0) });
  }
  // A year is typed digit by digit, so a day counts only once it is a possible one.
  const day = (name, label, value) => html`
    <${Field} label=${label} type="date" min="2020-01-01" required defaultValue=${value}
      onChange=${({ target }) => target.validity.valid && setParams({ [name]: target.value })} />`;
  return html`
    <${Choice} label="Range (UTC days)" value=${from || to ? "dates" : String(lastDays)} onChange=${choose}
      options=${[...options, ["dates", "Between two days"]]} />
    ${(from || to) && [day("from", "From", from), day("to", "To", to)]}`;
}

function Filter({ name, label, all, values, text = String }) {
  const chosen = paramList(name);
  const listed = [...new Set([...values, ...chosen])].map((value) => [value, text(value)]);
  // Only a link can choose several.
  const several = chosen.length > 1 ? [[chosen.join(), chosen.map(text).join(", ")]] : [];
  return html`<${Choice} label=${label} value=${chosen.join()} options=${[["", all], ...several, ...listed]}
    onChange=${(event) => setParams({ [name]: event.target.value })} />`;
}

export function useNames(range) {
  const { data } = useQuery(NAMES, { serverId: useWorkspace().server.id, range });
  const names = (kind) => data?.server.metrics[kind].map((one) => one.name).sort() ?? [];
  return { tools: names("tools"), clients: names("clients") };
}

export function NameFilters({ withTools = true, range = currentRange() }) {
  const { tools, clients } = useNames(range);
  return html`
    ${withTools && html`<${Filter} name="tool" label="Tool" all="All tools" values=${tools} />`}
    <${Filter} name="client" label="Client" all="All clients" values=${clients} />`;
}

export const OutcomeFilter = () =>
  html`<${Filter} name="outcome" label="Outcome" all="All outcomes" values=${OUTCOMES} text=${words} />`;

export const TextFilter = ({ name, label }) => html`
  <${Field} key=${param(name)} label=${label} type="search" defaultValue=${param(name)}
    onChange=${(event) => setParams({ [name]: event.target.value })} />`;
