"""An MCP server on stdio that reports to Firstcall and obeys its caps."""

from firstcall_mcp import instrument
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

STOCK = {"apples": 12, "pears": 0}

server = MCPServer("shop")
instrument(server, enforce=True)


@server.tool()
def search(query: str) -> list[str]:
    return [item for item in STOCK if query in item]


@server.tool()
def order(item: str) -> str:
    if not STOCK[item]:
        raise ToolError("Sold out.")
    return "Ordered."


if __name__ == "__main__":
    server.run()
