import signal
import sys

import pytest
from aiohttp import web

from tests.sdk.servers import official
from tests.sdk.support import attempt, connect, flushed, stored
from tests.support.deployment import ROOT, environment, run


async def call(mcp_server, times):
    async with connect(mcp_server) as client:
        for _ in range(times):
            assert not (await attempt(client, "echo")).is_error


async def test_a_batch_is_sent_again_after_retry_after_and_counts_once(server, relay, watch):
    relay.spoilers += [
        web.Response(status=502),
        web.Response(status=429, headers={"Retry-After": "1"}),
    ]
    reporter = watch(mcp_server := official())
    await call(mcp_server, 3)
    assert await flushed(reporter)
    assert relay.count("ingestCalls") >= 3
    assert relay.times[-1] - relay.times[-2] >= 1
    assert (len(await stored(server)), reporter.sent, reporter.dropped) == (3, 3, 0)


async def test_calls_are_sent_unasked(server, watch):
    watch(mcp_server := official())
    await call(mcp_server, 2)
    assert len(await stored(server, at_least=2)) == 2


async def test_more_calls_than_a_batch_holds_all_arrive(server, relay, watch):
    relay.is_moving.clear()
    reporter = watch(mcp_server := official())
    await call(mcp_server, 1_100)
    relay.is_moving.set()
    assert await flushed(reporter)
    assert await server.totals("calls") == {"calls": 1_100}


async def test_tools_run_while_firstcall_hangs_and_overflow_is_counted(
    server, relay, watch, caplog
):
    relay.is_moving.clear()
    reporter = watch(mcp_server := official(), max_buffered=4)
    await call(mcp_server, 7)
    assert not await flushed(reporter, 0.05)
    assert (reporter.pending, reporter.dropped) == (4, 3)
    assert "buffer is full" in caplog.text
    relay.is_moving.set()
    assert await flushed(reporter)
    assert len(await stored(server)) == 4


async def test_calls_with_a_wrong_key_are_dropped_and_counted(watch):
    reporter = watch(mcp_server := official(), key="wrong")
    await call(mcp_server, 2)
    assert await flushed(reporter)
    assert (reporter.sent, reporter.dropped) == (0, 2)


PROGRAM = """
import asyncio, os, signal, sys
from firstcall_mcp import instrument
from mcp import Client
from mcp.server import MCPServer

server = MCPServer("s")
server.add_tool(lambda: "hello", name="greet")

async def greet():
    async with Client(server) as client:
        await client.call_tool("greet")

{before}
instrument(server)
asyncio.run(greet())
{after}
"""
TERMINATE = "signal.raise_signal(signal.SIGTERM)"
CHAIN = "ours = signal.signal(signal.SIGTERM, lambda *given: ours(*given))"
FORK = "pid = os.fork()\nasyncio.run(greet())\npid and os.waitpid(pid, 0)"


@pytest.mark.parametrize(
    ("before", "after", "code", "calls", "sessions"),
    [
        pytest.param("", "", 0, 1, 1, id="exit"),
        pytest.param("", TERMINATE, -signal.SIGTERM, 1, 1, id="SIGTERM"),
        pytest.param(
            "signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))",
            TERMINATE,
            7,
            1,
            1,
            id="the host's earlier handler",
        ),
        pytest.param("", f"{CHAIN}\n{TERMINATE}", 0, 1, 1, id="the host's later handler"),
        pytest.param("", FORK, 0, 3, 2, id="fork"),
    ],
)
async def test_nothing_is_lost_at_the_end(server, relay, before, after, code, calls, sessions):
    program = PROGRAM.format(before=before, after=after)
    done = await run(sys.executable, "-c", program, env=environment() | relay.env, cwd=ROOT)
    assert (done.code, done.stdout) == (code, ""), done.stderr
    found = await stored(server)
    assert (len(found), len({one["sessionId"] for one in found})) == (calls, sessions)
