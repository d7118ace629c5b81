"""What is reported of a call, and how instrument() is set up."""

import asyncio
import re
import sys
import tomllib

import pytest
from fastmcp.server.middleware.error_handling import ErrorHandlingMiddleware
from fastmcp.server.middleware.rate_limiting import SlidingWindowRateLimitingMiddleware
from firstcall_mcp import instrument
from firstcall_mcp._content import args_hash
from hypothesis import example, given
from hypothesis import strategies as st
from mcp.server.mcpserver.exceptions import ToolError
from mcpulse.hashing import args_hash as mcpulse_hash

from tests.sdk.servers import KINDS, NAMES, fast, official, says
from tests.sdk.support import (
    NEW,
    attempt,
    connect,
    connect_as,
    flushed,
    over_http,
    registered,
    stored,
)
from tests.support.deployment import ROOT

NUMBERS = st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(st.none() | st.dictionaries(st.text(), JSON, max_size=4))
@example({"\ufffd": 1.0, "\U0001f680": 2**63 + 1, "a": "\x7f\x1f\u2028"})
def test_the_hash_is_mcpulses(arguments):
    assert args_hash(arguments) == mcpulse_hash(arguments)


async def outcomes(server, reporter):
    assert await flushed(reporter)
    return [call["outcome"] for call in await stored(server)]


@pytest.mark.parametrize("make", [official, fast])
async def test_emptiness(server, watch, make):
    empty, full = [None, "", " [ ] ", "{}", [], {}], [0, False, "none", [0], {"a": []}, "[1]"]
    reporter = watch(mcp_server := make())

    @mcp_server.tool()
    def give(number: int):
        return (empty + full)[number]

    async with over_http(mcp_server) as url, connect_as("ada", url, NEW) as client:
        for number in range(12):
            await client.call_tool("give", {"number": number})
    assert await outcomes(server, reporter) == ["OK"] * 12
    assert [call["isEmpty"] for call in await stored(server)] == [True] * 6 + [False] * 6


async def test_size_is_in_bytes(server, watch):
    reporter = watch(mcp_server := official())
    mcp_server.add_tool(lambda: says("né"), name="word")
    async with connect(mcp_server) as client:
        await client.call_tool("word")
    assert await flushed(reporter)
    (call,) = await stored(server)
    assert call["responseBytes"] == len('[{"type":"text","text":"né"}]'.encode())


async def test_a_bad_hint_or_identity_function_costs_no_call(server, watch):
    reporter = watch(mcp_server := official(), identity=lambda ctx: 1 / 0)
    hints = ["2", 0, True, 1.5, 2**31, {"a": 1}, 2**31 - 1]
    async with connect(mcp_server) as client:
        for hint in hints:
            await attempt(
                client, "echo", meta={"firstcall/attempt": hint, "firstcall/taskId": hint}
            )
    assert await outcomes(server, reporter) == ["OK"] * 7
    assert [call["attempt"] for call in await stored(server)] == [None] * 6 + [2**31 - 1]


async def test_a_client_can_name_the_session_that_http_no_longer_has(server, watch):
    reporter = watch(mcp_server := official())
    async with over_http(mcp_server) as url, connect_as("ada", url, NEW) as client:
        await attempt(client, "echo", meta={"firstcall/sessionId": "chat-1"})
    assert await flushed(reporter)
    assert [call["sessionId"] for call in await stored(server)] == ["chat-1"]


async def test_a_cancelled_call_counts(server, watch):
    watch(mcp_server := official())
    async with connect(mcp_server, "legacy") as client:
        await attempt(client, "slow", read_timeout_seconds=0.2)
    (call,) = await stored(server, at_least=1)
    assert call["outcome"] == "CRASHED"
    assert call["durationMs"] > 0


async def test_a_nested_call_is_part_of_its_caller(server, watch):
    reporter = watch(mcp_server := official())

    @mcp_server.tool()
    async def recovers() -> str:
        with pytest.raises(ToolError):
            await mcp_server.call_tool("crashes", {"text": ""})
        return "fine"

    async with connect(mcp_server) as client:
        await client.call_tool("recovers")
    assert await outcomes(server, reporter) == ["OK"]


async def test_fastmcps_own_middleware_hides_no_outcome(server, watch):
    reporter = watch(mcp_server := fast())
    mcp_server.add_middleware(ErrorHandlingMiddleware())
    async with over_http(mcp_server) as url, connect_as("ada", url, NEW) as client:
        await attempt(client, "crashes")
        await attempt(client, "declines")
        await attempt(client, "echo", {"text": []})
        mcp_server.add_middleware(SlidingWindowRateLimitingMiddleware(1))
        await attempt(client, "declines")
        await attempt(client, "echo")
    wanted = ["CRASHED", "TOOL_ERROR", "BAD_ARGS", "TOOL_ERROR", "RATE_LIMITED"]
    assert await outcomes(server, reporter) == wanted


@pytest.mark.parametrize("kind", KINDS)
async def test_tools_are_registered_though_no_client_lists_them(server, watch, kind):
    reporter = watch(mcp_server := KINDS[kind](auth=True))
    async with over_http(mcp_server) as url, connect_as("ada", url, NEW) as client:
        await attempt(client, "returns_error")
        await asyncio.sleep(0.05)
    assert await flushed(reporter)
    assert set(await registered(server)) == NAMES


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"enforce": True}, "needs FIRSTCALL_URL"),
        ({"restricted": ["delete"]}, "without enforce=True"),
        ({"restricted": "delete", "enforce": True}, "list of tool names"),
        ({"endpoint": "127.0.0.1:1", "key": "k"}, "http://"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_start(monkeypatch, options, cause):
    monkeypatch.delenv("FIRSTCALL_URL", raising=False)
    with pytest.raises((TypeError, ValueError), match=cause):
        instrument(official(), **options)


def test_without_settings_the_server_is_left_alone(monkeypatch, caplog):
    monkeypatch.delenv("FIRSTCALL_URL", raising=False)
    mcp_server = official()
    chain = list(mcp_server.middleware)
    assert instrument(mcp_server) is None
    assert mcp_server.middleware == chain
    assert "set FIRSTCALL_URL" in caplog.text


def test_it_needs_no_part_of_the_server():
    project = tomllib.loads((ROOT / "sdk/pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", one)[0] for one in project["dependencies"]}
    source = "".join(file.read_text() for file in (ROOT / "sdk/firstcall_mcp").glob("*.py"))
    imported = set(re.findall(r"^(?:from|import) (\w+)", source, re.M))
    outside = imported - sys.stdlib_module_names - {"firstcall_mcp", "pydantic_core"}
    assert outside == declared
