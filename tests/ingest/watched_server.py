"""An MCP server that reports through mcpulse-sdk. Arguments: the endpoint and the key."""

import sys

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent
from mcpulse import watch

endpoint, key = sys.argv[1:]
server = MCPServer("watched")


@server.tool()
def search(query: str) -> str:
    return f"Found {query}"


@server.tool()
def nothing() -> str:
    return "[]"


@server.tool()
def refuse() -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text="No")], is_error=True)


@server.tool()
def crash() -> str:
    raise RuntimeError("Broken")


watch(server, key=key, endpoint=endpoint).run()
