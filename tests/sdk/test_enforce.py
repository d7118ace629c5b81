import re

import pytest

from tests.caps.support import restrict, set_caps
from tests.sdk.servers import KINDS, official
from tests.sdk.support import NEW, OLD, attempt, connect, connect_as, flushed, over_http, stored


@pytest.mark.parametrize("kind", KINDS)
async def test_an_agent_that_reopens_sessions_is_seen_capped_and_refused(
    shared, server, watch, kind
):
    mcp_server = KINDS[kind](auth=True)
    reporter = watch(mcp_server, enforce=True)
    async with over_http(mcp_server) as url:

        async def in_a_new_session(name, tool):
            async with connect_as(name, url, OLD) as client:
                return await attempt(client, tool)

        for _ in range(4):
            await in_a_new_session("ada", "throttled")
        assert await flushed(reporter)
        calls = await stored(server)
        assert {(call["identity"], call["outcome"]) for call in calls} == {("ada", "RATE_LIMITED")}
        assert len({call["sessionId"] for call in calls}) == 4

        await set_caps(server, identity="ada", sessions=4)
        refusal = await in_a_new_session("ada", "echo")
        assert not (await in_a_new_session("bob", "echo")).is_error

    assert refusal.is_error
    assert re.search(r"too many sessions.*again in 3\d{3} seconds", refusal.content[0].text)
    assert await flushed(reporter)
    assert [(call["identity"], call["outcome"]) for call in (await stored(server))[4:]] == [
        ("ada", "RATE_LIMITED"),
        ("bob", "OK"),
    ]


@pytest.mark.parametrize("kind", KINDS)
async def test_a_paused_call_is_admitted_once_and_a_claim_to_resume_is_not_believed(
    server, relay, watch, kind
):
    await set_caps(server, calls=1)
    watch(mcp_server := KINDS[kind](auth=True), enforce=True)
    async with over_http(mcp_server) as url, connect_as("ada", url, NEW) as client:
        assert not (await attempt(client, "confirm")).is_error
        assert relay.count("admitCall") == 1
        refusal = await attempt(client, "confirm", input_responses={})
    assert "limit of calls" in refusal.content[0].text


async def test_a_refused_tool_does_not_run(server, watch):
    runs, mcp_server = [], official()
    mcp_server.add_tool(lambda: runs.append(1), name="delete")
    await restrict(server, "delete", ["ada"])
    for name in ("bob", "ada"):
        reporter = watch(mcp_server, enforce=True, identity=name)
        async with connect(mcp_server) as client:
            result = await attempt(client, "delete")
        assert len(runs) == (name == "ada")
        assert ("not allowed" in str(result.content)) == (name == "bob")
    assert await flushed(reporter)
    assert [call["outcome"] for call in await stored(server)] == ["TOOL_ERROR", "OK"]


async def test_an_overlong_name_does_not_escape_its_cap(server, watch):
    await set_caps(server, calls=0)
    watch(mcp_server := official(), enforce=True, identity="\0" + "a" * 999)
    async with connect(mcp_server) as client:
        assert "limit of calls" in (await attempt(client, "x" * 999)).content[0].text


@pytest.mark.parametrize("trouble", ["down", "silent", "wrong key"])
@pytest.mark.parametrize(
    ("options", "refused"),
    [({}, []), ({"restricted": ["echo"]}, ["echo"]), ({"fail_open": False}, ["echo", "nothing"])],
)
async def test_when_firstcall_cannot_answer(relay, watch, trouble, options, refused):
    relay.is_down = trouble == "down"
    if trouble == "silent":
        relay.is_moving.clear()
    key = "wrong" if trouble == "wrong key" else relay.key
    watch(mcp_server := official(), enforce=True, admit_timeout=0.1, key=key, **options)
    async with connect(mcp_server) as client:
        results = {tool: await attempt(client, tool) for tool in ("echo", "nothing")}
    assert [tool for tool, result in results.items() if result.is_error] == refused
    assert all("could not be checked" in results[tool].content[0].text for tool in refused)
