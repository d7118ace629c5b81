import { html } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import { signIn } from "../lib/key.js";
import { Problem } from "../ui/basics.js";
import { Check, Field, Form } from "../ui/forms.js";

const CHECK_KEY = /* GraphQL */ `query CheckKey { currentKey { role } }`;

async function check({ text }) {
  const key = text("key").trim();
  await request(CHECK_KEY, {}, { key });
  signIn(key, text("remember"));
}

export const SignIn = ({ reason }) => html`
  <main class="sign-in card">
    <h1 class="brand"><img src="static/icon.svg" alt="" />Firstcall</h1>
    <p class="muted">
      Sign in with an admin key or a read key. The first start printed one,
      and <code>firstcall keys create --role admin</code> makes another.
    </p>
    <${Problem} error=${reason && { message: reason }} />
    <${Form} submit="Sign in" onSubmit=${check}>
      <${Field} label="Key" name="key" type="password" autocomplete="current-password" required
        pattern=" *\\w+ *" title="A key starts with fc_" />
      <${Check} label="Stay signed in on this device" name="remember" />
    <//>
  </main>`;
