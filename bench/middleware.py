"""The time that firstcall-mcp adds to a tool call, beside what mcpulse-sdk adds."""

import asyncio
import json
from itertools import chain, permutations
from statistics import median
from time import perf_counter, process_time

import mcpulse
from firstcall_mcp import instrument
from mcp import Client
from mcp.server import MCPServer
from mcpulse.options import resolve_options
from mcpulse.session import flush_all, stream_for

from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.stack import deployment as new_deployment
from tests.support.api import Api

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
    async with new_deployment() as deployment, deployment.serve() as admin:
        table = [row for case in _ROWS for row in await _compare(admin, case, options)]
    print_table("Microseconds added to a call in process, while reporting to Firstcall", table)


async def _compare(admin: Api, case: str, options: Options) -> list[dict[str, object]]:
    servers = {name: _new_server(_ROWS[case]) for name in (_BARE, _OURS, _THEIRS)}
    ours, theirs = await admin.create_server(), await admin.create_server()
    reporter = instrument(servers[_OURS], endpoint=admin.url, key=ours.sender.key)
    mcpulse.watch(servers[_THEIRS], key=theirs.sender.key, endpoint=admin.url)
    stream = stream_for(resolve_options(theirs.sender.key, admin.url, True, False), print)
    flushes = {_BARE: lambda _: None, _OURS: reporter.flush, _THEIRS: stream.buffer.flush}
    count = options.scaled(300)
    turns = list(permutations(servers)) * options.rounds
    waits: dict[str, list[float]] = {name: [] for name in servers}
    cpu: dict[str, list[float]] = {name: [] for name in servers}
    # Short turns in every order, so that the machine's load falls on each alike.
    for name in chain.from_iterable(turns):
        async with Client(servers[name], validate_tool_results=False) as client:
            before = process_time()
            waits[name].append(median([await _time_call(client) for _ in range(count)]))
            await asyncio.to_thread(flushes[name], 30)
            cpu[name].append((process_time() - before) / count)
    await asyncio.to_thread(flush_all, 30)
    for destination in (ours, theirs):
        expect("calls stored", (await destination.totals("calls"))["calls"], count * len(turns))
    return [
        {
            "Case": case,
            "Figure": figure,
            "Bare call": median(seconds[_BARE]) * 1e6,
            _OURS: _added(seconds, _OURS),
            _THEIRS: _added(seconds, _THEIRS),
            "Ratio": f"{_added(seconds, _OURS) / _added(seconds, _THEIRS):.0%}",
        }
        for figure, seconds in (("Median wait", waits), ("CPU, with sending", cpu))
    ]


def _added(seconds: dict[str, list[float]], name: str) -> float:
    return median(a - b for a, b in zip(seconds[name], seconds[_BARE], strict=True)) * 1e6


async def _time_call(client: Client) -> float:
    start = perf_counter()
    result = await client.call_tool("search", _ARGUMENTS)
    seconds = perf_counter() - start
    expect("failed", result.is_error, False)
    return seconds
