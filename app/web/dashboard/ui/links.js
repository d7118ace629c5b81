import { html } from "../vendor/preact.js";
import { NONE } from "../lib/format.js";
import { link } from "../lib/route.js";

const linkTo = (screen, changes) => (name) =>
  name ? html`<a href=${link(screen, name, changes)} title=${name}>${name}</a>` : NONE;

export const toolLink = linkTo("tools", { tool: null });
export const sessionLink = linkTo("sessions");
export const identityLink = linkTo("identities");
