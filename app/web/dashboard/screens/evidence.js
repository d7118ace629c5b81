// An incident's evidence, in the order in which to read it.

import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { Badge, Bars, Card, Empty, toneOf } from "../ui/basics.js";
import { identityLink, sessionLink, toolLink } from "../ui/links.js";
import { Table, column, nameColumn, numberColumn, useSlice } from "../ui/table.js";

export const EVIDENCE = /* GraphQL */ `
  fragment Triage on Evidence {
    hour sessionCount reopenedSessions newIdentities
    sessions { sessionId startedAt calls failures tools lastOutcome reopened }
    ratios { ratio value breached baseline { median breachAt pageAt floor } }
    worstSession { sessionId pattern calls badArgsShare steps { toolName outcome } }
    privilegedCalls { toolName calls }
  }`;

const PAGE_ROWS = 8;
const PATTERNS = {
  LOOP: "A loop: mostly one tool, with changing arguments.",
  REPEAT: "A repeat: mostly one tool, with the same arguments.",
  PROBE: "A probe: it tried many tools.",
  NONE: "It shows no pattern.",
};

export const Evidence = ({ evidence }) => html`
  <div class="columns wide-left">
    <${HourSessions} evidence=${evidence} />
    <${Card} title="2. Ratios against their thresholds">
      ${evidence.ratios.map((ratio) => html`<${Gauge} ...${ratio} />`)}
    <//>
  </div>
  <div class="columns">
    <${Card} title="3. New identities">
      ${evidence.newIdentities.length
        ? html`<div class="row">${evidence.newIdentities.map(identityLink)}</div>`
        : html`<${Empty}>It did not spread to any.<//>`}
    <//>
    <${WorstSession} session=${evidence.worstSession} />
    <${Card} title="5. Privileged tools">
      <${Bars} empty="It called none that it does not usually call." rows=${evidence.privilegedCalls.map(({ toolName, calls }) => ({
        label: toolLink(toolName), size: calls, text: format.plural(calls, "call"), tone: "bad",
      }))} />
    <//>
  </div>`;

function HourSessions({ evidence: { hour, sessions, sessionCount, reopenedSessions } }) {
  const [rows, pager] = useSlice(sessions, PAGE_ROWS);
  const note = `From ${format.minute(hour)} UTC: ${format.plural(sessionCount, "session")}, of which
    ${format.count(reopenedSessions)} began by repeating a failure.`;
  return html`<${Card} title="1. Sessions of the last bad hour" note=${note}>
    <${Table} label="Sessions in order" rows=${rows}
      empty="It had none." columns=${[
        column("Start", (session) => format.clock(session.startedAt)),
        nameColumn("Session", (session) => sessionLink(session.sessionId)),
        column("Opened", ({ reopened }) => (reopened ? html`<${Badge} tone="bad">Reopened<//>` : "Anew")),
        numberColumn("Calls", (session) => format.count(session.calls)),
        numberColumn("Failed", (session) => format.count(session.failures)),
        column("Ended with", (session) => html`<${Badge} of=${session.lastOutcome} />`),
      ]} />
    ${pager}
  <//>`;
}

export const thresholdsText = ({ median, breachAt, pageAt }) =>
  `Usually ${format.ratio(median)}. Breach above ${format.ratio(breachAt)}, page above ${format.ratio(pageAt)}.`;

function Gauge({ ratio, value, breached, baseline }) {
  const at = (level) => `${(100 * level) / (1.15 * Math.max(value, baseline.pageAt))}%`;
  return html`<div class="gauge">
    <div class="row">
      <h3>${format.words(ratio)}</h3>
      ${breached && html`<${Badge} tone="bad">Breached<//>`}
      <strong>${format.ratio(value)}</strong>
    </div>
    ${baseline && html`<div class="zones" aria-hidden="true">
      <span class="good" style=${{ width: at(baseline.breachAt) }} />
      <span class="warn" style=${{ width: at(baseline.pageAt - baseline.breachAt) }} />
      <span class="bad" />
      <i style=${{ left: at(value) }} />
    </div>`}
    <small>${baseline ? thresholdsText(baseline) : "It had no baseline yet."}</small>
  </div>`;
}

// Like steps in a row are one step with a count.
function runs(steps) {
  const found = [];
  for (const step of steps) {
    const last = found.at(-1);
    if (last?.toolName === step.toolName && last.outcome === step.outcome) last.times++;
    else found.push({ ...step, times: 1 });
  }
  return found;
}

const WorstSession = ({ session }) => html`
  <${Card} title="4. The worst session">
    ${!session ? html`<${Empty}>The hour had no session with calls.<//>` : html`
      <p>
        ${sessionLink(session.sessionId)} made ${format.plural(session.calls, "call")},${" "}
        ${format.percent(session.badArgsShare)} with bad arguments. ${PATTERNS[session.pattern]}
      </p>
      <ol class="row steps">
        ${runs(session.steps).map(({ toolName, outcome, times }) => html`
          <li><${Badge} tone=${toneOf(outcome)}>${toolName}: ${format.words(outcome)}${times > 1 && ` × ${times}`}<//></li>`)}
      </ol>`}
  <//>`;
