import { html } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { currentRange, link } from "../lib/route.js";
import { Card, Empty, Facts, Loaded, Page } from "../ui/basics.js";
import { Chart } from "../ui/charts.js";
import { RangePicker, daysAgo } from "../ui/filters.js";
import { ActionButton, Field, FormButton } from "../ui/forms.js";
import { Caps, Denials } from "./caps.js";
import { thresholdsText } from "./evidence.js";
import { Deviation } from "./identities.js";
import { IncidentList } from "./incidents.js";

const IDENTITY = /* GraphQL */ `
  query Identity($serverId: ID!, $name: String!, $range: RangeInput) {
    server(id: $serverId) {
      identity(name: $name) {
        name deviation firstSeenAt mutedUntil
        totals(range: $range) { calls tasks resolvedTasks tokens tokensPerResolvedTask }
        denials(range: $range) { reason count }
        baselines { ratio median breachAt pageAt floor stale }
        baselineGaps { ratio message }
        hours(range: $range) {
          at calls sessions resolvedTasks
          SESSIONS_PER_RESOLVED_TASK: ratio(of: SESSIONS_PER_RESOLVED_TASK)
          TOOLS_PER_SESSION: ratio(of: TOOLS_PER_SESSION)
          ATTEMPTS_PER_FIRST_ATTEMPT: ratio(of: ATTEMPTS_PER_FIRST_ATTEMPT)
        }
      }
    }
  }`;
const MUTE = /* GraphQL */ `
  mutation Mute($serverId: ID!, $identity: String!, $until: DateTime) {
    muteIdentity(serverId: $serverId, identity: $identity, until: $until) { id }
  }`;
const REBASELINE = /* GraphQL */ `
  mutation Rebaseline($serverId: ID!, $identity: String!, $from: Date!, $to: Date!) {
    rebaseline(serverId: $serverId, identity: $identity, from: $from, to: $to) { id }
  }`;

const RATIOS = ["SESSIONS_PER_RESOLVED_TASK", "TOOLS_PER_SESSION", "ATTEMPTS_PER_FIRST_ATTEMPT"];
const HOUR_MS = 3_600_000;
const USUAL_DAYS = 7;

export function MuteButton({ identity: { name, mutedUntil }, onChange }) {
  const serverId = useWorkspace().server.id;
  const muted = new Date(mutedUntil) > Date.now();
  const until = () => (muted ? null : new Date(Date.now() + 24 * HOUR_MS));
  return html`<${ActionButton} action=${() => request(MUTE, { serverId, identity: name, until: until() }).then(onChange)}>
    ${muted ? `Unmute (muted until ${format.minute(mutedUntil)} UTC)` : "Mute for a day"}
  <//>`;
}

export function Identity({ item: name }) {
  const { server, admin } = useWorkspace();
  const query = useQuery(IDENTITY, { serverId: server.id, name, range: currentRange(USUAL_DAYS) });
  const identity = query.data?.server.identity;
  const relearn = ({ text }) =>
    request(REBASELINE, { serverId: server.id, identity: name, from: text("from"), to: text("to") }).then(query.reload);
  const actions = html`
    <${RangePicker} usual=${USUAL_DAYS} offered=${[1, 7, 14, 30]} />
    <a class="button" href=${link("sessions", null, { identity: name })}>Its sessions</a>
    ${admin && identity && html`
      <${MuteButton} identity=${identity} onChange=${query.reload} />
      <${FormButton} label="Renew baselines" onSubmit=${relearn}>
        <p>Choose UTC days on which it behaved as it should.</p>
        <div class="fields">
          <${Field} label="From" name="from" type="date" required defaultValue=${daysAgo(7)} />
          <${Field} label="To" name="to" type="date" required defaultValue=${daysAgo(1)} />
        </div>
      <//>`}`;
  return html`
    <${Page} title=${name} actions=${actions} badge=${identity && html`<${Deviation} ...${identity} />`}
      note=${identity?.firstSeenAt && `First seen on ${format.day(identity.firstSeenAt)}.`}>
      <${Loaded} query=${query}>${() => !identity ? html`<${Empty}>This server has seen no such identity.<//>` : html`
        <div class="card"><${Facts} facts=${{
          Calls: format.count(identity.totals.calls),
          "Tasks ended": format.count(identity.totals.tasks),
          "Tasks resolved": format.count(identity.totals.resolvedTasks),
          Tokens: format.count(identity.totals.tokens || null),
          "Tokens per resolved task": format.count(identity.totals.tokensPerResolvedTask || null),
        }} /></div>
        ${identity.baselines.some((one) => one.stale) && html`
          <p class="notice info">The server's tools have changed since its baselines were learned, so they may be worth renewing.</p>`}
        <div class="columns">${RATIOS.map((ratio) => html`<${RatioChart} ratio=${ratio} identity=${identity} />`)}</div>
        <${IncidentList} title="Its incidents" filter=${{ identity: name }} empty="It has had none." />
        <${Caps} only=${name}><${Denials} denials=${identity.denials} since="in this range" /><//>`}
      <//>
    <//>`;
}

// The API lists only the hours that have events.
function everyHour(hours, ratio) {
  const byTime = new Map(hours.map((hour) => [Date.parse(hour.at), hour]));
  const points = [];
  for (let at = Date.parse(hours[0].at); at <= Date.parse(hours.at(-1).at); at += HOUR_MS) {
    points.push({ at, value: byTime.get(at)?.[ratio] ?? null, sessions: byTime.get(at)?.sessions });
  }
  return points;
}

function RatioChart({ ratio, identity: { hours, baselines, baselineGaps } }) {
  const baseline = baselines.find((one) => one.ratio === ratio);
  const note = baseline
    ? `${thresholdsText(baseline)} An hour needs a volume of ${baseline.floor} to be judged.`
    : baselineGaps.find((one) => one.ratio === ratio)?.message;
  const lines = !baseline ? [] : [
    { value: baseline.breachAt, label: "breach", tone: "warn" },
    { value: baseline.pageAt, label: "page", tone: "bad" },
  ];
  const describe = ({ at, value, sessions }) => html`
    ${format.minute(at)} UTC: <strong>${value === null ? "no events" : format.ratio(value)}</strong>
    ${value !== null && ` in ${format.plural(sessions, "session")}`}`;
  const points = hours.length ? everyHour(hours, ratio) : [];
  return html`<${Card} title=${format.words(ratio)} note=${note}>
    ${points.length
      ? html`<${Chart} label=${format.words(ratio)} points=${points} format=${format.ratio} lines=${lines} height=${200}
          describe=${describe} tick=${({ at }) => (points.length > 72 ? format.shortDay : format.hour)(at)} />`
      : html`<${Empty}>No hour in this range has been computed.<//>`}
  <//>`;
}
