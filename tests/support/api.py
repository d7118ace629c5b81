"""A small client for the public API."""

import json
import secrets
from dataclasses import dataclass

import httpx

RESULT = "accepted duplicates rejected { index field reason message }"
INGEST_CALLS = f"mutation ($calls: [CallInput!]!) {{ ingestCalls(calls: $calls) {{ {RESULT} }} }}"
INGEST_TASKS = f"mutation ($tasks: [TaskInput!]!) {{ ingestTasks(tasks: $tasks) {{ {RESULT} }} }}"
INGEST_MODEL_CALLS = f"""mutation ($modelCalls: [ModelCallInput!]!) {{
    ingestModelCalls(modelCalls: $modelCalls) {{ {RESULT} }} }}"""
REGISTER_TOOLS = (
    f"mutation ($tools: [ToolInput!]!) {{ registerTools(tools: $tools) {{ {RESULT} }} }}"
)


@dataclass
class Api:
    """One process, reached with one key."""

    http: httpx.AsyncClient
    url: str
    key: str | None

    def using(self, key):
        return Api(self.http, self.url, key)

    async def post(self, path, body, **headers):
        # json.dumps escapes lone surrogates, as JavaScript senders do.
        content = body if isinstance(body, bytes) else json.dumps(body)
        sent = {"content-type": "application/json"}
        sent |= {"authorization": f"Bearer {self.key}"} if self.key else {}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        return await self.http.post(self.url + path, content=content, headers=sent)

    async def reply(self, query, **variables):
        return (await self.post("/graphql", {"query": query, "variables": variables})).json()

    async def data(self, query, **variables):
        reply = await self.reply(query, **variables)
        assert "errors" not in reply, reply["errors"]
        return reply["data"]

    async def value(self, query, **variables):
        """The answer of the operation's only root field."""
        (value,) = (await self.data(query, **variables)).values()
        return value

    async def error(self, query, **variables):
        """The first error's extensions, with its message."""
        reply = await self.reply(query, **variables)
        assert "errors" in reply, reply
        return {"message": reply["errors"][0]["message"], **reply["errors"][0]["extensions"]}

    async def create_key(self, role, server_id=None):
        query = """mutation ($role: Role!, $id: ID) {
            createKey(role: $role, name: "test", serverId: $id) { secret } }"""
        return (await self.value(query, role=role, id=server_id))["secret"]

    async def create_server(self, kind="MCP_SERVER"):
        name = f"server-{secrets.token_hex(6)}"
        query = """mutation ($name: String!, $kind: ServerKind!) {
            createServer(name: $name, kind: $kind) { id } }"""
        server_id = (await self.value(query, name=name, kind=kind))["id"]
        sender = self.using(await self.create_key("INGEST", server_id))
        return Server(server_id, name, self, sender)


@dataclass
class Server:
    id: str
    name: str
    admin: Api
    sender: Api

    async def ingest(self, calls):
        return await self.sender.value(INGEST_CALLS, calls=calls)

    async def ingest_tasks(self, tasks):
        return await self.sender.value(INGEST_TASKS, tasks=tasks)

    async def ingest_model_calls(self, model_calls):
        return await self.sender.value(INGEST_MODEL_CALLS, modelCalls=model_calls)

    async def register(self, schema_bytes):
        tools = [{"name": name, "schemaBytes": size} for name, size in schema_bytes.items()]
        return await self.sender.value(REGISTER_TOOLS, tools=tools)

    async def read(self, selection):
        return await self.admin.value(f'{{ server(id: "{self.id}") {{ {selection} }} }}')

    async def metrics(self, selection, range=None, filter=None):
        query = f"""query ($id: ID!, $range: RangeInput, $filter: MetricsFilter) {{
            server(id: $id) {{ metrics(range: $range, filter: $filter) {{ {selection} }} }} }}"""
        return (await self.admin.value(query, id=self.id, range=range, filter=filter))["metrics"]

    async def totals(self, selection, range=None, filter=None):
        return (await self.metrics(f"totals {{ {selection} }}", range, filter))["totals"]
