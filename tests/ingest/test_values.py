from datetime import UTC, datetime, timedelta

import pytest

from tests.ingest.ways import counts, faults, notes, stored_calls, through, tool_figure
from tests.support.calls import call, day, days, instant
from tests.support.deployment import set_retention

OPTIONAL_TEXTS = ["id", "sessionId", "clientName", "argsHash", "identity", "taskId"]
REJECTED = [
    ("startedAt", "2024-05-01T10:00:00", "BAD_TIMESTAMP", "ambiguous"),
    ("startedAt", "2024-05-01", "BAD_TIMESTAMP", "ambiguous"),
    ("startedAt", "yesterday", "BAD_TIMESTAMP", "RFC 3339"),
    ("startedAt", "", "BAD_TIMESTAMP", "RFC 3339"),
    ("startedAt", "\ud800", "BAD_TIMESTAMP", "RFC 3339"),
    ("startedAt", "2024-02-30T10:00:00Z", "BAD_TIMESTAMP", "RFC 3339"),
    ("startedAt", "2019-12-31T23:59:59.999999999Z", "TOO_OLD", "2020"),
    ("startedAt", "0001-01-01T00:00:00+23:00", "TOO_OLD", "2020"),
    ("startedAt", "9999-12-31T23:59:59-23:00", "IN_THE_FUTURE", "1 hour"),
    ("durationMs", -0.001, "OUT_OF_RANGE", "0 to 86,400,000"),
    ("durationMs", 86_400_000.5, "OUT_OF_RANGE", "0 to 86,400,000"),
    ("durationMs", 1e300, "OUT_OF_RANGE", "0 to 86,400,000"),
    ("responseBytes", -1, "OUT_OF_RANGE", "from 0"),
    ("attempt", 0, "OUT_OF_RANGE", "from 1"),
    ("toolName", "", "EMPTY_TEXT", "empty"),
    *[(field, "x" * 257, "TEXT_TOO_LONG", "256") for field in ["toolName", *OPTIONAL_TEXTS]],
]


@pytest.mark.parametrize(
    ("field", "value", "reason", "words"), REJECTED, ids=lambda v: f"{v!a:.32}"
)
async def test_a_bad_value_costs_only_its_call(way, server, shared, field, value, reason, words):
    result = await way.send(server.sender, [call(), call() | {field: value}, call()])
    assert counts(result) == (2, 0, 1)
    assert faults(result) == [(1, way.spell(field), reason)]
    assert words in result["rejected"][0]["message"]
    assert await server.totals("calls") == {"calls": 2}
    assert await notes(shared, server) == {reason: 1}


async def test_values_on_the_limits_are_accepted(way, server):
    calls = [
        call(startedAt="2020-01-01T00:00:00Z"),
        call(durationMs=0, responseBytes=0, attempt=1),
        call(durationMs=86_400_000, responseBytes=2**31 - 1, attempt=2**31 - 1),
        call(responseBytes=2**31 - 1),
        call("😀" * 256, **dict.fromkeys(OPTIONAL_TEXTS, "😀" * 256)),
    ]
    assert counts(await way.send(server.sender, calls)) == (5, 0, 0)
    assert await server.totals("responseBytes") == {"responseBytes": 2**32 - 2}


async def test_a_clock_may_be_an_hour_ahead(way, server):
    calls = [call(at=datetime.now(UTC) + timedelta(minutes=ahead)) for ahead in (59, 65)]
    result = await way.send(server.sender, calls)
    assert faults(result) == [(1, way.spell("startedAt"), "IN_THE_FUTURE")]


async def test_calls_fall_on_utc_days_and_are_never_rounded_into_the_next(way, server):
    calls = [
        call(startedAt=f"{day(3)}T23:59:59.999999999Z"),
        call(startedAt=f"{day(2)} 05:44:59.999999999+05:45"),
        call(startedAt=f"{day(3)}T16:00:00-08:00"),
    ]
    await way.send(server.sender, calls)
    assert await server.totals("calls", days(3)) == {"calls": 2}
    assert await server.totals("calls", days(2)) == {"calls": 1}


async def test_a_sealed_day_takes_no_more_calls(way, server, shared):
    await way.send(server.sender, [call(at=instant(10))])
    await set_retention(server, 2)
    await shared.before_cleanup(server)
    assert await shared.cleanup(server) == 1
    result = await way.send(server.sender, [call(at=instant(ago)) for ago in (9, 10)])
    assert counts(result) == (1, 0, 1)
    assert faults(result) == [(1, way.spell("startedAt"), "DAY_SEALED")]
    assert await notes(shared, server) == {"DAY_SEALED": 1}


@pytest.mark.parametrize("character", ["\0", "\ud800", "\udfff"], ids=ascii)
async def test_unstorable_characters_are_replaced(way, server, character):
    def spelled(text):
        return call(text, instant(2), **dict.fromkeys(OPTIONAL_TEXTS, text))

    assert counts(await way.send(server.sender, [spelled(f"a{character}b")])) == (1, 0, 0)
    assert counts(await way.send(server.sender, [spelled("a\ufffdb")])) == (0, 1, 0)
    assert await tool_figure(server) == {"a\ufffdb": 1}
    assert await server.totals("calls", filter={"clients": ["a\ufffdb"]}) == {"calls": 1}


async def test_empty_and_null_are_the_same_as_absent(way, server, shared):
    blanks = [call(**dict.fromkeys(OPTIONAL_TEXTS, blank)) for blank in ("", "", None)]
    assert counts(await way.send(server.sender, [call(), *blanks])) == (4, 0, 0)
    columns = ("session_key", "args_key", "task_key", "client_id", "identity_id")
    rows = await stored_calls(shared, server)
    assert len({tuple(row[column] for column in columns) for row in rows}) == 1
    totals = await server.totals("calls sessions", filter={"clients": ["unknown"]})
    assert totals == {"calls": 4, "sessions": 0}


async def test_only_an_ok_call_can_be_empty(way, server):
    outcomes = ["OK", "BAD_ARGS", "TOOL_ERROR", "CRASHED", "RATE_LIMITED"]
    await way.send(server.sender, [call(outcome=outcome, isEmpty=True) for outcome in outcomes])
    ones = ["empties", "badArgs", "toolErrors", "crashes", "rateLimited"]
    assert await server.totals(f"ok {' '.join(ones)}") == {"ok": 0} | dict.fromkeys(ones, 1)


async def test_tools_past_the_cap_are_folded_unless_registered(way, server, small, shared):
    sender = through(small, server)
    await way.send(sender, [call(tool) for tool in "abcdde"])
    assert await tool_figure(server) == {"a": 1, "b": 1, "c": 1, "(other)": 3}
    await server.register({"d": 10})
    await way.send(sender, [call(tool) for tool in "adf"])
    assert await tool_figure(server) == {"a": 2, "b": 1, "c": 1, "d": 1, "(other)": 4}
    assert await server.totals("calls") == {"calls": 9}
    assert await notes(shared, server) == {"FOLDED_TOOLS": 4}


async def test_clients_past_the_cap_are_folded(way, server, small, shared):
    await way.send(through(small, server), [call(clientName=name) for name in [*"abcd", None]])
    for client, calls in {"a": 1, "b": 1, "c": 0, "(other)": 2, "unknown": 1}.items():
        assert await server.totals("calls", filter={"clients": [client]}) == {"calls": calls}
    assert await server.totals("calls") == {"calls": 5}
    assert await notes(shared, server) == {"FOLDED_CLIENTS": 2}
