// The header, and the screen that the address names.

import { html, useEffect, useErrorBoundary, useRef, useState } from "./vendor/preact.js";
import { Workspace, useListener, useQuery } from "./lib/hooks.js";
import { signOut } from "./lib/key.js";
import { currentRoute, link, serverLink } from "./lib/route.js";
import { switchTheme } from "./lib/theme.js";
import { Alerts } from "./screens/alerts.js";
import { Explorer } from "./screens/explorer.js";
import { Identities } from "./screens/identities.js";
import { Identity } from "./screens/identity.js";
import { Incident } from "./screens/incident.js";
import { Incidents } from "./screens/incidents.js";
import { Live } from "./screens/live.js";
import { Overview } from "./screens/overview.js";
import { Servers } from "./screens/servers.js";
import { Session, Sessions } from "./screens/sessions.js";
import { Settings } from "./screens/settings.js";
import { Tool } from "./screens/tool.js";
import { Empty, Loaded, Page, Problem } from "./ui/basics.js";

const STARTUP = /* GraphQL */ `
  query Startup {
    currentKey { role }
    servers { id name kind retentionDays bytesPerToken usdPerMillionTokens privilegedTools channelIds }
    metricCatalogue { metric label description unit better nightly perTool }
  }`;

// By name: its tab, its list, and its page for one item.
const SCREENS = new Map(Object.entries({
  overview: ["Overview", Overview],
  tools: ["Overview", Overview, Tool],
  live: ["Live", Live],
  sessions: ["Sessions", Sessions, Session],
  alerts: ["Alerts", Alerts],
  incidents: ["Incidents", Incidents, Incident],
  identities: ["Identities", Identities, Identity],
  explorer: ["Explorer", Explorer],
  settings: ["Settings", Settings],
}));
const TABS = [...SCREENS].filter(([name]) => name !== "tools");

export function Shell() {
  const startup = useQuery(STARTUP);
  const [route, setRoute] = useState(currentRoute);
  const main = useRef();
  useListener("hashchange", () => setRoute(currentRoute()));
  const servers = startup.data?.servers ?? [];
  const server = servers.find((one) => one.id === route.serverId);
  const homeless = servers.length > 0 && !route.serverId;
  useEffect(() => void (homeless && location.replace(link("overview", null, {}, servers[0].id))), [homeless]);
  useEffect(() => {
    scrollTo(0, 0);
    main.current.focus({ preventScroll: true });
  }, [route.path]);

  const workspace = ({ currentKey, metricCatalogue }) => ({
    server, servers, admin: currentKey.role === "ADMIN", reload: startup.reload,
    catalogue: Object.fromEntries(metricCatalogue.map((one) => [one.metric, one])),
  });
  return html`
    <${Header} servers=${servers} server=${server} screen=${route.screen} />
    <main ref=${main} tabindex="-1">
      <${Loaded} query=${startup}>${(data) => !homeless && html`
        <${Workspace.Provider} value=${workspace(data)}>
          <${Screen} key=${route.path} route=${route} server=${server} />
        <//>`}
      <//>
    </main>`;
}

function Screen({ route, server }) {
  const [error, reset] = useErrorBoundary(console.error);
  if (error) return html`<${Problem} error=${error} retry=${reset} />`;
  if (!server) {
    const note = route.serverId && "That server does not exist, or your key may not read it.";
    return html`<${Page} title="Choose a server" note=${note}><${Servers} /><//>`;
  }
  const View = SCREENS.get(route.screen)?.[route.item ? 2 : 1];
  if (!View) return html`<${Page} title="No such page"><${Empty}>Choose one of the tabs above.<//><//>`;
  return html`<${View} item=${route.item} />`;
}

const Header = ({ servers, server, screen }) => html`
  <header>
    <a class="brand" href="#/"><img src="static/icon.svg" alt="" /><span>Firstcall</span></a>
    ${server && html`
      <select aria-label="Server" value=${server.id} onChange=${(event) => (location.hash = serverLink(event.target.value))}>
        ${servers.map(({ id, name }) => html`<option value=${id}>${name}</option>`)}
      </select>
      <nav aria-label="Screens">
        ${TABS.map(([name, [tab]]) => html`
          <a href=${link(name)} aria-current=${SCREENS.get(screen)?.[0] === tab ? "page" : undefined}>${tab}</a>`)}
      </nav>`}
    <div class="account">
      <button type="button" class="quiet" aria-label="Switch theme" title="Switch theme" onClick=${switchTheme}>
        <svg viewBox="0 0 16 16" aria-hidden="true"><circle cx="8" cy="8" r="6.5" /><path d="M8 1.5a6.5 6.5 0 0 1 0 13z" /></svg>
      </button>
      <button type="button" class="quiet" onClick=${() => signOut()}>Sign out</button>
    </div>
  </header>`;
