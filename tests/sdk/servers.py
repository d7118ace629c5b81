"""The same tools on each kind of server. Run as a module, it serves one on stdio."""

import sys

import anyio
import httpx
from firstcall_mcp import instrument
from mcp import MCPError, types
from mcp.server import MCPServer, Server
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from pydantic import TypeAdapter, validate_call

SECRET = "SECRET-ARG"
AUTH = AuthSettings(issuer_url="http://127.0.0.1", resource_server_url=None)
QUESTION = types.InputRequiredResult(request_state="asked")


class Verifier:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id="app", scopes=[], subject=token.split(":")[0])


def says(text, is_error=False):
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


async def echo(text: str) -> str:
    return text


async def nothing(text: str) -> list[str]:
    return []


async def returns_error(text: str) -> types.CallToolResult:
    return says(text, is_error=True)


async def crashes(text: str) -> str:
    raise RuntimeError(text)


async def throttled(text: str) -> str:
    request = httpx.Request("GET", "http://127.0.0.1")
    raise httpx.HTTPStatusError(text, request=request, response=httpx.Response(429))


async def misparses(text: str) -> int:
    return TypeAdapter(int).validate_python(text)


async def slow(text: str) -> str:
    await anyio.sleep_forever()


def declining(error):
    async def declines(text: str) -> str:
        raise error(text) from KeyError(text)

    return declines


PLAIN = [echo, nothing, returns_error, crashes, throttled, misparses, slow]
NAMES = {tool.__name__ for tool in PLAIN} | {"declines", "confirm"}


def official(auth=False):
    server = MCPServer("s", **{"auth": AUTH, "token_verifier": Verifier()} if auth else {})

    async def confirm(text: str, ctx: Context) -> str | types.InputRequiredResult:
        return text if ctx.request_state else QUESTION

    for tool in [*PLAIN, declining(ToolError), confirm]:
        server.add_tool(tool)
    return server


def fast(auth=False):
    import fastmcp
    from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
    from fastmcp.tools import ToolResult

    tokens = {f"{name}:{SECRET}": {"client_id": "app", "sub": name} for name in ("ada", "bob")}
    server = fastmcp.FastMCP("s", auth=StaticTokenVerifier(tokens) if auth else None)

    async def confirm(text: str, ctx: fastmcp.Context) -> str | types.InputRequiredResult:
        return text if ctx.request_state else QUESTION

    async def flags_error(text: str) -> ToolResult:
        return ToolResult(content=text, is_error=True)

    server.tool(flags_error, name="returns_error")
    for tool in [*PLAIN, declining(fastmcp.exceptions.ToolError), confirm]:
        if tool is not returns_error:
            server.tool(tool)
    return server


def low_level(auth=False):
    tools = {tool.__name__: tool for tool in [*PLAIN, declining(lambda text: MCPError(1, text))]}

    async def on_list(ctx, params):
        names, start = sorted(NAMES), int(params.cursor or 0)
        page = [types.Tool(name=name, input_schema={"type": "object"}) for name in names]
        more = str(start + 5) if start + 5 < len(names) else None
        return types.ListToolsResult(tools=page[start : start + 5], next_cursor=more)

    async def on_call(ctx, params):
        if params.name == "confirm":
            return says("yes") if params.request_state else QUESTION
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, "Unknown tool")
        answer = await validate_call(tools[params.name])(**params.arguments)
        return answer if isinstance(answer, types.CallToolResult) else says(str(answer))

    return Server("s", on_list_tools=on_list, on_call_tool=on_call)


KINDS = {"official": official, "fastmcp": fast, "low-level": low_level}


def http_app(server):
    if isinstance(server, Server):
        return server.streamable_http_app(auth=AUTH, token_verifier=Verifier())
    return server.streamable_http_app() if isinstance(server, MCPServer) else server.http_app()


async def serve_low_level(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    chosen = KINDS[sys.argv[1]]()
    instrument(chosen)
    if isinstance(chosen, Server):
        anyio.run(serve_low_level, chosen)
    else:
        chosen.run()
