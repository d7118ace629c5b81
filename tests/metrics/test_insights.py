"""Each rule on both sides of its lines, and the badge that reads the same lines."""

import pytest

from tests.support.calls import call, instant

SELECTION = "insights { kind severity toolName value message } tools { name health }"
HEALTH = {None: "GOOD", "LOW": "FAIR", "MEDIUM": "POOR", "HIGH": "CRITICAL"}
FAILS, EMPTY, SLOW = {"outcome": "BAD_ARGS"}, {"isEmpty": True}, {"durationMs": 2_000}


def some(count, odd, tool="search", of=100, **usual):
    """Calls a minute apart, so none is a retry, of which the first `count` are odd."""
    return [call(tool, instant(2, n * 60), **usual | (odd if n < count else {})) for n in range(of)]


def sized(size, tool="search", of=20):
    return some(0, {}, tool, of, responseBytes=size)


@pytest.mark.parametrize(
    ("calls", "kind", "severity", "value"),
    [
        (some(30, FAILS, sessionId="s"), None, None, None),
        (some(31, FAILS, sessionId="s"), "LOW_FIRST_CALL", "MEDIUM", 0.69),
        (some(50, FAILS, sessionId="s"), "LOW_FIRST_CALL", "MEDIUM", 0.5),
        (some(51, FAILS, sessionId="s"), "LOW_FIRST_CALL", "HIGH", 0.49),
        (some(19, FAILS | {"sessionId": "s"}), None, None, None),
        (some(20, FAILS | {"sessionId": "s"}), "LOW_FIRST_CALL", "HIGH", 0),
        (sized(10_000), None, None, None),
        (sized(10_001), "HEAVY_PAYLOAD", "MEDIUM", 10_001),
        (sized(30_000), "HEAVY_PAYLOAD", "MEDIUM", 30_000),
        (sized(30_001), "HEAVY_PAYLOAD", "HIGH", 30_001),
        (some(5, EMPTY), None, None, None),
        (some(6, EMPTY), "SILENT_EMPTIES", "MEDIUM", 0.06),
        (some(20, EMPTY), "SILENT_EMPTIES", "MEDIUM", 0.2),
        (some(21, EMPTY), "SILENT_EMPTIES", "HIGH", 0.21),
        (some(10, SLOW, durationMs=1_999.9), None, None, None),
        (some(11, SLOW), "SLOW_TOOL", "LOW", 0.11),
        (some(30, SLOW), "SLOW_TOOL", "LOW", 0.3),
        (some(31, SLOW), "SLOW_TOOL", "HIGH", 0.31),
    ],
)
async def test_a_rule_at_its_edges(server, shared, calls, kind, severity, value):
    await server.ingest(calls)
    await shared.nightly(server)
    answer = await server.metrics(SELECTION)
    found = [(one["kind"], one["severity"], one["value"]) for one in answer["insights"]]
    assert found == ([(kind, severity, pytest.approx(value))] if kind else [])
    assert all("search" in one["message"] for one in answer["insights"])
    assert answer["tools"] == [{"name": "search", "health": HEALTH[severity]}]


async def test_nineteen_calls_are_too_few_to_say(server):
    await server.ingest(some(19, EMPTY | SLOW, of=19, responseBytes=99_000))
    tools = [{"name": "search", "health": "UNKNOWN"}]
    assert await server.metrics(SELECTION) == {"insights": [], "tools": tools}


@pytest.mark.parametrize(("duration", "kinds"), [(1_500, []), (10, ["LOW_FIRST_CALL"])])
async def test_parallel_calls_alone_raise_nothing(server, shared, duration, kinds):
    calls = [call(at=instant(2, n), durationMs=duration, sessionId="s") for n in range(30)]
    await server.ingest(calls)
    await shared.nightly(server)
    answer = await server.metrics("insights { kind } totals { firstCallRate }")
    assert answer["totals"] == {"firstCallRate": 1 / 30}
    assert [one["kind"] for one in answer["insights"]] == kinds


async def test_a_dead_tool_has_a_schema_and_no_calls(server):
    await server.register({"search": 100, "idle": 4_000, "bare": 0})
    await server.ingest([call(sessionId="s")])
    answer = await server.metrics("insights { kind severity toolName value }")
    dead = {"kind": "DEAD_TOOL", "severity": "MEDIUM", "toolName": "idle", "value": 4_000}
    assert answer == {"insights": [dead]}


async def test_the_order_is_severity_then_distance_past_the_line(server):
    await server.ingest(
        some(29, SLOW, "a") + sized(11_000, "b") + some(10, EMPTY, "c") + sized(25_000, "d")
    )
    await server.ingest(some(31, SLOW, "e"))
    insights = (await server.metrics("insights { toolName }"))["insights"]
    assert [one["toolName"] for one in insights] == list("edcba")
