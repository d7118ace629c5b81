import { html } from "../vendor/preact.js";
import { useWorkspace } from "../lib/hooks.js";
import { Page } from "../ui/basics.js";
import { Jobs } from "./jobs.js";
import { Keys } from "./keys.js";
import { ServerSettings, Servers } from "./servers.js";

export function Settings() {
  const { admin } = useWorkspace();
  return html`<${Page} title="Settings" note=${!admin && "Changing anything takes an admin key."}>
    <${ServerSettings} />
    <${Servers} />
    ${admin && html`<${Keys} />`}
    <${Jobs} />
  <//>`;
}
