import { html, useEffect } from "../vendor/preact.js";
import { words } from "../lib/format.js";

const TONES = {
  good: "GOOD OK RESOLVED DELIVERED",
  warn: "POOR MEDIUM WARNING EMPTY BAD_ARGS RATE_LIMITED PENDING",
  bad: "CRITICAL HIGH PAGE FIRING TOOL_ERROR CRASHED FAILED",
  info: "FAIR LOW",
};

export const toneOf = (name) =>
  Object.keys(TONES).find((tone) => TONES[tone].split(" ").includes(name)) ?? "plain";

// `of` is an enum value, which gives both the words and the colour.
export const Badge = ({ of, tone = toneOf(of), children = words(of) }) =>
  html`<span class="badge ${tone}">${children}</span>`;

export function Page({ title, badge, note, actions, children }) {
  useEffect(() => void (document.title = `${title} · Firstcall`), [title]);
  return html`
    <div class="page-head">
      <div>
        <div class="row"><h1>${title}</h1>${badge}</div>
        ${note && html`<p class="muted">${note}</p>`}
      </div>
      <div class="toolbar">${actions}</div>
    </div>
    ${children}`;
}

export const Card = ({ title, note, actions, children }) => html`
  <section class="card" aria-label=${title}>
    <div class="card-head">
      <div><h2>${title}</h2>${note && html`<p class="muted">${note}</p>`}</div>
      ${actions && html`<div class="toolbar">${actions}</div>`}
    </div>
    ${children}
  </section>`;

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

export const Problem = ({ error, retry }) =>
  error &&
  html`<div class="notice bad" role="alert">
    <span>${error.message}</span>
    ${retry && html`<button type="button" onClick=${retry}>Try again</button>`}
  </div>`;

// Shows `children(data)` once a query has answered.
export function Loaded({ query, children }) {
  if (query.error && !query.loading) return html`<${Problem} error=${query.error} retry=${query.reload} />`;
  if (!query.data) return html`<p class="empty" role="status" aria-busy="true">Loading…</p>`;
  return html`<div class="stack" aria-busy=${query.loading}>${children(query.data)}</div>`;
}

export const Facts = ({ facts }) => html`
  <dl class="facts">
    ${Object.entries(facts).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;

// Rows of { label, size, text, tone }, drawn against `whole`, or else the largest.
export function Bars({ rows, whole, empty = "Nothing in this range." }) {
  const largest = Math.max(0, ...rows.map((row) => row.size));
  if (!largest) return html`<${Empty}>${empty}<//>`;
  return html`<ul class="bars">
    ${rows.map(({ label, size, text, tone = "accent" }) => html`
      <li>
        <span class="name">${label}</span><span class="number">${text}</span>
        <span class="track"><span class=${tone} style=${{ width: `${(100 * size) / (whole ?? largest)}%` }} /></span>
      </li>`)}
  </ul>`;
}

export const Code = ({ children }) => html`<pre tabindex="0"><code>${children}</code></pre>`;
