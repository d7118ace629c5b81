"""Where the three kinds of server differ. All run the official SDK's middleware chain."""

import sys
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import wraps
from traceback import walk_tb
from typing import TYPE_CHECKING, Any

from mcp import MCPError
from mcp.server import MCPServer, Server
from mcp.server.context import ServerMiddleware
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from pydantic import ValidationError

from firstcall_mcp._call import Outcome
from firstcall_mcp._caller import Context
from firstcall_mcp._content import on_the_wire
from firstcall_mcp._outcome import protocol_outcome

if TYPE_CHECKING:
    from fastmcp import FastMCP

_MAX_PAGES = 1_000


@dataclass(slots=True)
class Caught:
    """The exception behind an error result, which the result does not name."""

    error: Exception | None = None


caught_in_call: ContextVar[Caught | None] = ContextVar("firstcall_caught", default=None)


class Framework:
    chain: list[ServerMiddleware[Any]]

    async def list_tools(self, ctx: Context) -> list[dict[str, Any]]:
        raise NotImplementedError

    def expose_errors(self) -> None:
        """Make the exceptions that the framework swallows show in `caught_in_call`."""

    def outcome(self, error: BaseException) -> Outcome:
        """Of an exception in `caught_in_call`."""
        return protocol_outcome(error)


class _LowLevel(Framework):
    def __init__(self, server: Server[Any]) -> None:
        self._server, self.chain = server, server.middleware

    async def list_tools(self, ctx: Context) -> list[dict[str, Any]]:
        tools: list[dict[str, Any]] = []
        if entry := self._server.get_request_handler("tools/list"):
            params: dict[str, Any] = {}
            for _ in range(_MAX_PAGES):
                listing = replace(ctx, method="tools/list", params=params)
                page = on_the_wire(await entry.handler(listing, entry.params_type(**params)))
                tools += page["tools"]
                if not page.get("nextCursor"):
                    break
                params = {"cursor": page["nextCursor"]}
        return tools


class _Official(Framework):
    def __init__(self, server: MCPServer[Any]) -> None:
        self._server, self.chain = server, server.middleware

    async def list_tools(self, ctx: Context) -> list[dict[str, Any]]:
        return [on_the_wire(tool) for tool in await self._server.list_tools()]

    def expose_errors(self) -> None:
        _watch_call_tool(self._server)

    def outcome(self, error: BaseException) -> Outcome:
        if isinstance(error, MCPError):
            return protocol_outcome(error)
        if isinstance(error, UnexpectedToolError) or not isinstance(error, ToolError):
            return "CRASHED"
        if isinstance(error.__cause__, ValidationError) or str(error).startswith("Unknown tool"):
            return "BAD_ARGS"
        return "TOOL_ERROR"


class _FastMCP(Framework):
    def __init__(self, server: "FastMCP[Any]") -> None:
        # FastMCP's own middleware also runs for nested calls, and never sees the wire's result.
        self._server, self.chain = server, server._mcp_server.middleware

    async def list_tools(self, ctx: Context) -> list[dict[str, Any]]:
        tools = await self._server.list_tools(run_middleware=False)
        return [on_the_wire(tool.to_mcp_tool(name=tool.name)) for tool in tools]

    def expose_errors(self) -> None:
        _watch_call_tool(self._server)

    def outcome(self, error: BaseException) -> Outcome:
        from fastmcp import exceptions

        bad = exceptions.ValidationError, exceptions.NotFoundError, exceptions.DisabledError
        if isinstance(error, bad):
            return "BAD_ARGS"
        # FastMCP wraps a crash in the same class that a tool raises on purpose.
        if error.__cause__ and _raised_in(error).startswith("fastmcp.server."):
            return self.outcome(error.__cause__)
        if isinstance(error, MCPError):
            return protocol_outcome(error)
        return "TOOL_ERROR" if isinstance(error, exceptions.FastMCPError) else "CRASHED"


def adapt(server: object) -> Framework:
    if isinstance(server, MCPServer):
        return _Official(server)
    if isinstance(server, Server):
        return _LowLevel(server)
    if (fastmcp := sys.modules.get("fastmcp")) and isinstance(server, fastmcp.FastMCP):
        return _FastMCP(server)
    raise TypeError(f"Expected an MCPServer, a Server or a FastMCP, not {type(server).__name__}.")


def _raised_in(error: BaseException) -> str:
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    return str(modules[-1]) if modules else ""


def _watch_call_tool(server: Any) -> None:
    call_tool = server.call_tool

    @wraps(call_tool)
    async def watched(*args: Any, **kwargs: Any) -> Any:
        # Calls nest. The outermost ends last, and so has the last word.
        caught = caught_in_call.get() or Caught()
        try:
            result = await call_tool(*args, **kwargs)
        except Exception as error:
            caught.error = error
            raise
        caught.error = None
        return result

    server.call_tool = watched
