import { html, useState } from "../vendor/preact.js";
import { request } from "../lib/api.js";
import * as format from "../lib/format.js";
import { useQuery, useWorkspace } from "../lib/hooks.js";
import { Badge, Card, Loaded } from "../ui/basics.js";
import { Choice, Field, FormButton } from "../ui/forms.js";
import { Table, column, nameColumn } from "../ui/table.js";

const KEYS = /* GraphQL */ `query Keys { keys { id name role serverId prefix createdAt revokedAt } }`;
const CREATE = /* GraphQL */ `
  mutation CreateKey($role: Role!, $name: String!, $serverId: ID) {
    createKey(role: $role, name: $name, serverId: $serverId) { secret }
  }`;
const REVOKE = /* GraphQL */ `mutation RevokeKey($id: ID!) { revokeKey(id: $id) { id } }`;

const ROLES = [["INGEST", "Ingest: sends calls"], ["READ", "Read: sees figures"], ["ADMIN", "Admin: manages everything"]];

export const createKey = async (role, name, serverId) => (await request(CREATE, { role, name, serverId })).createKey;

export function Keys() {
  const { servers } = useWorkspace();
  const query = useQuery(KEYS);
  const create = ({ text }) => createKey(text("role"), text("name"), text("serverId")).finally(query.reload);
  const revoker = ({ id, name, revokedAt }) => revokedAt ? html`<${Badge} of="REVOKED" />` : html`
    <${FormButton} label="Revoke" title="Revoke this key?" danger onSubmit=${() => request(REVOKE, { id }).then(query.reload)}>
      <p>Whatever uses “${name}” is refused within 5 seconds. This cannot be undone.</p>
    <//>`;
  const creator = html`<${FormButton} label="New key" submit="Make key" primary onSubmit=${create}><${KeyFields} /><//>`;
  return html`<${Card} title="Keys" actions=${creator}>
    <${Loaded} query=${query}>${({ keys }) => html`
      <${Table} label="All keys" rows=${keys} columns=${[
        nameColumn("Key", (key) => key.name),
        column("Role", (key) => format.words(key.role)),
        nameColumn("Server", (key) => (key.serverId ? servers.find(({ id }) => id === key.serverId)?.name : "All")),
        column("Begins with", (key) => html`<code>${key.prefix}</code>`),
        column("Made (UTC)", (key) => format.day(key.createdAt)),
        column("Actions", revoker, "actions"),
      ]} />`}
    <//>
  <//>`;
}

function KeyFields() {
  const { server, servers } = useWorkspace();
  const [role, setRole] = useState("INGEST");
  const options = [...servers.map(({ id, name }) => [id, name]), ...(role === "READ" ? [["", "All servers"]] : [])];
  return html`
    <${Field} label="Name" name="name" required hint="What the key is for." />
    <${Choice} label="Role" name="role" value=${role} options=${ROLES} onChange=${(event) => setRole(event.target.value)} />
    ${role !== "ADMIN" && html`<${Choice} label="Server" name="serverId" initial=${server.id} options=${options} />`}`;
}
