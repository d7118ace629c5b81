import { html, useState } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { Badge, Card, Loaded } from "../ui/basics.js";
import { ActionButton, Check, Choice, Field, FormButton } from "../ui/forms.js";
import { Table, column, nameColumn } from "../ui/table.js";
import { updateServer } from "./servers.js";

const CHANNELS = /* GraphQL */ `
  query Channels {
    channels { id name kind host recipients deliveries(first: 1) { nodes { state createdAt } } }
  }`;
const CREATE = /* GraphQL */ `
  mutation CreateChannel($kind: ChannelKind!, $name: String!, $url: String, $recipients: [String!]) {
    createChannel(kind: $kind, name: $name, url: $url, recipients: $recipients) { channel { id } secret: signingSecret }
  }`;
const TEST = /* GraphQL */ `mutation TestChannel($id: ID!) { testChannel(id: $id) { error } }`;
const DELETE = /* GraphQL */ `mutation DeleteChannel($id: ID!) { deleteChannel(id: $id) }`;

const KINDS = ["WEBHOOK", "SLACK", "DISCORD", "EMAIL"];

export function Channels() {
  const { server, reload } = useWorkspace();
  const query = useQuery(CHANNELS);
  function use(id, wanted) {
    const others = server.channelIds.filter((other) => other !== id);
    return updateServer(server.id, { channelIds: wanted ? [...others, id] : others }).then(reload);
  }
  async function create({ text, list }) {
    const recipients = text("recipients") && list("recipients");
    const made = await request(CREATE, { kind: text("kind"), name: text("name"), url: text("url"), recipients });
    await use(made.createChannel.channel.id, true);
    query.reload();
    return made.createChannel;
  }
  async function test(id) {
    const { error } = (await request(TEST, { id })).testChannel;
    query.reload();
    if (error) throw new Error(error);
    return "It arrived.";
  }
  async function remove(id) {
    await request(DELETE, { id });
    query.reload();
    reload();
  }
  const isUsed = (id) => server.channelIds.includes(id);
  const actions = ({ id, name }) => html`
    <${ActionButton} action=${() => test(id)}>Send a test<//>
    <${ActionButton} action=${() => use(id, !isUsed(id))}>${isUsed(id) ? "Stop using" : "Use here"}<//>
    <${FormButton} label="Delete" title="Delete this channel?" danger onSubmit=${() => remove(id)}>
      <p>No server will send to “${name}” any more, and its waiting messages are dropped.</p>
    <//>`;
  const lastMessage = ({ deliveries: { nodes: [last] } }) =>
    last ? html`<${Badge} of=${last.state} /> ${format.minute(last.createdAt)}` : format.NONE;
  const creator = html`<${FormButton} label="New channel" submit="Add channel" primary onSubmit=${create}><${ChannelFields} /><//>`;
  return html`<${Card} title="Channels" note="Where alerts and incidents go." actions=${creator}>
    <${Loaded} query=${query}>${({ channels }) => html`
      <${Table} label="Delivery channels" rows=${channels} empty="No channel yet, so nobody hears of an alert." columns=${[
        nameColumn("Channel", (channel) => channel.name),
        nameColumn("Goes to", (channel) => `${format.words(channel.kind)}: ${channel.host ?? channel.recipients.join(", ")}`),
        column("Used by this server", ({ id }) => (isUsed(id) ? "Yes" : "No")),
        column("Last message (UTC)", lastMessage),
        column("Actions", actions, "actions"),
      ]} />`}
    <//>
  <//>`;
}

function ChannelFields() {
  const [kind, setKind] = useState(KINDS[0]);
  return html`
    <${Field} label="Name" name="name" required />
    <${Choice} label="Kind" name="kind" value=${kind} options=${KINDS.map((one) => [one, format.words(one)])}
      onChange=${(event) => setKind(event.target.value)} />
    ${kind === "EMAIL"
      ? html`<${Field} key="mail" label="Recipients" name="recipients" required hint="Separate addresses with commas." />`
      : html`<${Field} key="url" label="URL" name="url" type="url" required />`}`;
}

export function ChannelChecks({ legend, ticked }) {
  const query = useQuery(CHANNELS);
  // Until the channels are known, saving must keep those that were ticked.
  if (!query.data) return ticked.map((id) => html`<input type="hidden" name="channelIds" value=${id} />`);
  return query.data.channels.length > 0 && html`<fieldset class="row">
    <legend>${legend}</legend>
    ${query.data.channels.map(({ id, name }) =>
      html`<${Check} label=${name} name="channelIds" value=${id} defaultChecked=${ticked.includes(id)} />`)}
  </fieldset>`;
}
