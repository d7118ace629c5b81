"""Real clients, both frameworks, both transports and both eras, read back from Firstcall."""

import sys

import pytest
from mcp import StdioServerParameters

from tests.sdk.servers import KINDS, NAMES, SECRET
from tests.sdk.support import (
    NEW,
    OLD,
    attempt,
    connect,
    connect_as,
    flushed,
    over_http,
    registered,
    stored,
)
from tests.support.deployment import ROOT

pytestmark = [pytest.mark.parametrize("kind", KINDS), pytest.mark.parametrize("era", [OLD, NEW])]


def script(kind, era):
    """(tool, arguments, outcome)"""
    text = {"text": SECRET}
    return [
        ("echo", text, "OK"),
        ("nothing", text, "OK"),
        ("echo", {"text": [SECRET]}, "BAD_ARGS"),
        ("missing", text, "BAD_ARGS"),
        ("returns_error", text, "TOOL_ERROR"),
        ("declines", text, "TOOL_ERROR"),
        ("crashes", text, "CRASHED"),
        ("throttled", text, "RATE_LIMITED"),
        # A low-level handler checks its own arguments, so there this is how they fail.
        ("misparses", text, "BAD_ARGS" if kind == "low-level" else "CRASHED"),
        *[("confirm", text, "OK")] * (era == NEW),
    ]


async def play(client, kind, era):
    meta = {"firstcall/taskId": "task-7", "firstcall/attempt": 2}
    return [await attempt(client, tool, given, meta=meta) for tool, given, _ in script(kind, era)]


async def check(server, relay, kind, era):
    calls = await stored(server)
    wanted = [(tool, outcome) for tool, _, outcome in script(kind, era)]
    assert [(call["toolName"], call["outcome"]) for call in calls] == wanted
    assert [call["toolName"] for call in calls if call["isEmpty"]] == ["nothing"]
    assert calls[0]["responseBytes"] > calls[1]["responseBytes"] > 0
    assert calls[0]["argsFingerprint"] == calls[1]["argsFingerprint"] != calls[2]["argsFingerprint"]
    assert {(call["clientName"], call["attempt"]) for call in calls} == {("test-agent", 2)}
    assert set(await registered(server)) == NAMES
    sent = "".join(relay.requests)
    assert sent.count('"taskId":"task-7"') == len(wanted)
    assert SECRET not in sent
    ((session, identity),) = {(call["sessionId"], call["identity"]) for call in calls}
    return session, identity


async def test_stdio(server, relay, kind, era, caplog):
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "tests.sdk.servers", kind],
        env=relay.env | {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_LOG_ENABLED": "false"},
        cwd=ROOT,
    )
    async with connect(command, era) as client:
        await play(client, kind, era)
    await stored(server, at_least=len(script(kind, era)))
    session, identity = await check(server, relay, kind, era)
    assert session
    assert identity is None
    # The client logs any line of stdout that is not a message.
    assert [record for record in caplog.records if record.name == "mcp.client.stdio"] == []


async def test_http(server, relay, watch, kind, era):
    mcp_server = KINDS[kind](auth=True)
    reporter = watch(mcp_server)
    async with over_http(mcp_server) as url, connect_as("ada", url, era) as client:
        await play(client, kind, era)
    assert await flushed(reporter)
    session, identity = await check(server, relay, kind, era)
    assert (session is not None, identity) == (era == OLD, "ada")


async def test_a_client_sees_no_difference(watch, kind, era):
    async def seen(mcp_server):
        async with over_http(mcp_server) as url, connect_as("ada", url, era) as client:
            return await client.list_tools(), await play(client, kind, era)

    instrumented = KINDS[kind](auth=True)
    watch(instrumented, enforce=True)
    assert await seen(instrumented) == await seen(KINDS[kind](auth=True))
