import { html } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useWorkspace } from "../lib/hooks.js";
import { serverLink } from "../lib/route.js";
import { Card, Facts } from "../ui/basics.js";
import { Choice, Field, Form, FormButton } from "../ui/forms.js";
import { Table, column, nameColumn } from "../ui/table.js";

const CREATE = /* GraphQL */ `
  mutation CreateServer($name: String!, $kind: ServerKind!) { createServer(name: $name, kind: $kind) { id } }`;
const UPDATE = /* GraphQL */ `
  mutation UpdateServer($id: ID!, $input: ServerUpdate!) { updateServer(id: $id, input: $input) { id } }`;
const DELETE = /* GraphQL */ `mutation DeleteServer($id: ID!) { deleteServer(id: $id) }`;

export const updateServer = (id, input) => request(UPDATE, { id, input });

const retention = ({ retentionDays: days }) => (days === null ? "For good" : format.plural(days, "day"));

const Kind = ({ initial }) => html`
  <${Choice} label="Calls come from" name="kind" initial=${initial}
    options=${["MCP_SERVER", "AGENT"].map((kind) => [kind, format.words(kind)])} />`;

export function ServerSettings() {
  const { server, admin, reload } = useWorkspace();
  async function save({ text, number, list }) {
    await updateServer(server.id, {
      name: text("name"), kind: text("kind"), retentionDays: number("retentionDays"),
      bytesPerToken: number("bytesPerToken"), usdPerMillionTokens: number("usdPerMillionTokens"),
      privilegedTools: list("privilegedTools"),
    });
    reload();
    return "Saved.";
  }
  const numeric = (name, label, more) =>
    html`<${Field} label=${label} name=${name} type="number" defaultValue=${server[name]} ...${more} />`;
  return html`<${Card} title="This server">
    ${admin ? html`
      <${Form} submit="Save" onSubmit=${save}>
        <div class="fields three">
          <${Field} label="Name" name="name" required defaultValue=${server.name} />
          <${Kind} initial=${server.kind} />
          ${numeric("retentionDays", "Days to keep raw calls", {
            min: 2, placeholder: "For good", hint: "Older ones are deleted each night. No figure changes.",
          })}
          ${numeric("bytesPerToken", "Bytes in a token", { required: true, step: "any" })}
          ${numeric("usdPerMillionTokens", "Dollars for a million tokens", { required: true, step: "any" })}
          <${Field} label="Privileged tools" name="privilegedTools" defaultValue=${server.privilegedTools.join(", ")}
            hint="Separated by commas. A new call to one makes an incident a security matter." />
        </div>
      <//>` : html`
      <${Facts} facts=${{
        Name: server.name,
        "Raw calls are kept": retention(server),
        "Bytes in a token": server.bytesPerToken,
        "A million tokens cost": format.usd(server.usdPerMillionTokens),
        "Privileged tools": server.privilegedTools.join(", ") || "None",
      }} />`}
  <//>`;
}

export function Servers() {
  const { server, servers, admin, reload } = useWorkspace();
  async function create({ text }) {
    await request(CREATE, { name: text("name"), kind: text("kind") });
    reload();
  }
  async function remove({ id, name }, typed) {
    if (typed !== name) throw new Error("That is not its name.");
    await request(DELETE, { id });
    reload();
    if (id === server?.id) location.hash = serverLink(servers.find((one) => one.id !== id)?.id ?? "", "settings");
  }
  const remover = (one) => html`
    <${FormButton} label="Delete" title="Delete this server?" danger onSubmit=${({ text }) => remove(one, text("name"))}>
      <p>Every call, figure, rule and key of “${one.name}” goes for good.</p>
      <${Field} label="Type its name" name="name" required autocomplete="off" />
    <//>`;
  const creator = html`<${FormButton} label="New server" submit="Add server" primary onSubmit=${create}>
    <${Field} label="Name" name="name" required /><${Kind} />
  <//>`;
  return html`<${Card} title="Servers" actions=${admin && creator}>
    <${Table} label="All servers" rows=${servers} empty="There is no server yet." columns=${[
      nameColumn("Server", ({ id, name }) => html`<a href=${serverLink(id)}>${name}</a>`),
      column("Calls come from", ({ kind }) => format.words(kind)),
      column("Raw calls are kept", retention),
      admin && column("Actions", remover, "actions"),
    ]} />
  <//>`;
}
