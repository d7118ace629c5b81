import { html, render, useState } from "./vendor/preact.js";
import { useListener } from "./lib/hooks.js";
import { storedKey, takeKeyFromLink } from "./lib/key.js";
import { SignIn } from "./screens/sign-in.js";
import { Shell } from "./shell.js";

function App() {
  const [{ key, reason }, setSignedIn] = useState({ key: storedKey() });
  useListener("keychange", (event) => setSignedIn({ key: storedKey(), reason: event.detail }));
  return key ? html`<${Shell} key=${key} />` : html`<${SignIn} reason=${reason} />`;
}

takeKeyFromLink();
addEventListener("hashchange", takeKeyFromLink);
render(html`<${App} />`, document.body);
