"""The time that firstcall-mcp adds to a tool call, beside what mcpulse-sdk adds."""

import asyncio
import json
from collections.abc import Callable
from contextlib import AsyncExitStack
from itertools import cycle, islice, permutations
from statistics import median
from time import perf_counter

import mcpulse
from firstcall_mcp import instrument
from mcp import Client
from mcp.server import MCPServer

from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.stack import deployment as new_deployment
from tests.support.api import Server

_BARE, _OURS, _THEIRS = "none", "firstcall-mcp", "mcpulse-sdk"
_ARGUMENTS = {"query": "open invoices", "filter": {"year": 2026, "tags": ["due", "large"]}}
_ROWS = {"Small result": 1, "20 kB result": 400}


def _new_server(rows: int) -> MCPServer:
    server = MCPServer("bench", log_level="WARNING")
    found = json.dumps([{"id": n, "title": f"Invoice number {n} is overdue"} for n in range(rows)])

    @server.tool(structured_output=False)
    async def search(query: str, filter: dict[str, object]) -> str:
        return found

    return server


async def run(options: Options) -> None:
    count = options.scaled(600) * options.rounds
    table = []
    async with new_deployment() as deployment, deployment.serve() as admin:
        for case, rows in _ROWS.items():
            servers = {name: _new_server(rows) for name in (_BARE, _OURS, _THEIRS)}
            ours, theirs = await admin.create_server(), await admin.create_server()
            reporter = instrument(servers[_OURS], endpoint=admin.url, key=ours.sender.key)
            mcpulse.watch(servers[_THEIRS], key=theirs.sender.key, endpoint=admin.url)
            seconds = await _time_calls(servers, count)
            for destination, flush in ((ours, reporter.flush), (theirs, mcpulse.flush_all)):
                await _expect_stored(destination, flush, count)
            added = {
                name: median(times) - median(seconds[_BARE]) for name, times in seconds.items()
            }
            table += [
                {
                    "Case": case,
                    "Middleware": name,
                    "Median µs": median(seconds[name]) * 1e6,
                    "Added µs": added[name] * 1e6,
                    "Of mcpulse-sdk's": f"{added[name] / added[_THEIRS]:.0%}",
                }
                for name in servers
            ]
    print_table("A call in process, while both report to Firstcall", table)


async def _time_calls(servers: dict[str, MCPServer], count: int) -> dict[str, list[float]]:
    """Call by call in changing order, so that the machine's load falls on each alike."""
    seconds: dict[str, list[float]] = {name: [] for name in servers}
    async with AsyncExitStack() as stack:
        clients = {
            name: await stack.enter_async_context(Client(server, validate_tool_results=False))
            for name, server in servers.items()
        }
        for order in islice(cycle(permutations(clients)), count):
            for name in order:
                start = perf_counter()
                result = await clients[name].call_tool("search", _ARGUMENTS)
                seconds[name].append(perf_counter() - start)
                expect("failed", result.is_error, False)
    return seconds


async def _expect_stored(server: Server, flush: Callable[[float], object], count: int) -> None:
    await asyncio.to_thread(flush, 30)
    expect("calls stored", (await server.totals("calls"))["calls"], count)
