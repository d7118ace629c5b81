import asyncio
import socket
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

import httpx2
import uvicorn
from aiohttp import web
from aiohttp.test_utils import TestServer
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from tests.sdk.servers import SECRET, http_app
from tests.support.deployment import eventually

OLD, NEW = "legacy", "2026-07-28"
CALL = """toolName outcome isEmpty responseBytes sessionId clientName identity attempt
    argsFingerprint durationMs"""


def connect(target, era=NEW):
    info = types.Implementation(name="test-agent", version="1")
    return Client(target, mode=era, client_info=info)


@asynccontextmanager
async def connect_as(name, url, era):
    headers = {"authorization": f"Bearer {name}:{SECRET}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False) as http,
        connect(streamable_http_client(url, http_client=http), era) as client,
    ):
        yield client


async def attempt(client, tool, arguments=None, **options):
    """What the client sees: a result, or a protocol error."""
    try:
        return await client.call_tool(tool, arguments or {"text": SECRET}, **options)
    except MCPError as error:
        return error.error


class _WithoutSignals(uvicorn.Server):
    @contextmanager
    def capture_signals(self):
        yield


@asynccontextmanager
async def over_http(mcp_server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(http_app(mcp_server), log_config=None, ws="none")
        web_server = _WithoutSignals(config)
        serving = asyncio.create_task(web_server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            web_server.should_exit = True
            await serving


async def stored(server, at_least=0):
    """The calls that Firstcall holds, oldest first."""

    async def enough():
        nodes = (await server.read(f"calls(first: 1000) {{ nodes {{ {CALL} }} }}"))["calls"]
        return len(nodes["nodes"]) >= at_least and nodes

    return (await eventually(enough))["nodes"][::-1]


async def registered(server):
    tools = (await server.metrics("tools { name schemaBytes }"))["tools"]
    return {tool["name"]: tool["schemaBytes"] for tool in tools if tool["schemaBytes"]}


async def flushed(reporter, seconds=20):
    return await asyncio.to_thread(reporter.flush, seconds)


@dataclass
class Relay:
    """Stands before a real Firstcall, to record requests and to spoil replies."""

    key: str
    url: str = ""
    requests: list = field(default_factory=list)
    times: list = field(default_factory=list)
    # Each replaces the reply to one request, which Firstcall has still received.
    spoilers: list = field(default_factory=list)
    is_down: bool = False
    is_moving: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def settings(self):
        return {"endpoint": self.url, "key": self.key}

    @property
    def env(self):
        return {"FIRSTCALL_URL": self.url, "FIRSTCALL_KEY": self.key}

    def count(self, mutation):
        return sum(mutation in request for request in self.requests)


@asynccontextmanager
async def relay_to(server):
    relay = Relay(server.sender.key)
    relay.is_moving.set()

    async def handle(request):
        body = await request.read()
        relay.requests.append(f"{request.raw_headers} {body.decode()}")
        relay.times.append(asyncio.get_running_loop().time())
        await relay.is_moving.wait()
        if relay.is_down:
            return web.Response(status=503)
        key = request.headers["authorization"].removeprefix("Bearer ")
        reply = await server.sender.using(key).post(request.path, body)
        if relay.spoilers and b"ingestCalls" in body:
            return relay.spoilers.pop(0)
        return web.json_response(body=reply.content, status=reply.status_code)

    app = web.Application(client_max_size=2**24)
    app.router.add_post("/graphql", handle)
    async with TestServer(app) as listening:
        relay.url = str(listening.make_url(""))
        yield relay
        relay.is_moving.set()
