"""Each data-quality finding, from traffic that is otherwise sound."""

import pytest

from app.db.ingest import add_notes
from app.domain.notes import Note
from tests.evasion.story import task
from tests.support.calls import call, day, instant


def sound(change=lambda n: {}, count=40):
    complete = {"argsHash": "x", "responseBytes": 9, "clientName": "c"}
    return [
        call(at=instant(2, n), sessionId=f"s{n % 4}", identity=f"i{n % 2}", **complete) | change(n)
        for n in range(count)
    ]


def without(field):
    return sound(lambda n: {field: None} if n < 3 else {})


def stretched(seconds):
    return sound(lambda n: {} if n else {"startedAt": instant(2, 36 - seconds).isoformat()})


async def findings(server):
    report = (await server.read("dataQuality { findings { kind count } }"))["dataQuality"]
    return {finding["kind"]: finding["count"] for finding in report["findings"]}


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([], {}),
        (sound(), {}),
        (without("sessionId"), {"NO_SESSION": 3}),
        (without("argsHash"), {"NO_ARGS_HASH": 3}),
        (without("responseBytes"), {"NO_SIZE": 3}),
        (without("clientName"), {"NO_CLIENT": 3}),
        (without("identity"), {"NO_IDENTITY": 3}),
        (sound(lambda n: {"sessionId": str(n)}, 19), {}),
        (sound(lambda n: {"sessionId": str(n)}, 20), {"ONE_CALL_SESSIONS": 20}),
        (sound(lambda n: {"sessionId": "big"} if n < 35 else {}), {}),
        (sound(lambda n: {"sessionId": "big"} if n < 36 else {}), {"DOMINANT_SESSION": 36}),
        (stretched(86_399), {}),
        (stretched(86_400), {"ENDLESS_SESSION": 1}),
        (sound(lambda n: {"identity": "shared"}), {"ONE_IDENTITY": 40}),
        (sound(lambda n: {} if n else {"durationMs": -1}), {"REJECTED_ITEMS": 1}),
        (sound(lambda n: {"clientName": str(n)}, 203), {"FOLDED_CLIENTS": 3}),
    ],
)
async def test_a_finding(server, shared, calls, expected):
    await server.ingest(calls)
    await server.ingest_tasks([task()])
    await shared.nightly(server)
    assert await findings(server) == expected


@pytest.mark.parametrize(
    ("identity", "expected"),
    [(None, {"NO_IDENTITY": 40}), ("shared", {"ONE_IDENTITY": 40, "NO_TASKS": 40})],
)
async def test_what_blinds_detection(server, shared, identity, expected):
    await server.ingest(sound(lambda n: {"identity": identity}))
    await shared.nightly(server)
    assert await findings(server) == expected


async def test_tools_past_the_limit_are_reported(server):
    for start in range(0, 5_002, 1_000):
        await server.ingest([call(str(n)) for n in range(start, min(start + 1_000, 5_002))])
    assert (await findings(server))["FOLDED_TOOLS"] == 2


async def test_a_late_call_makes_its_day_due(server, shared):
    await server.ingest(sound())
    await server.ingest_tasks([task()])
    await shared.nightly(server)
    await server.ingest(sound(count=1))
    assert await findings(server) == {"DAYS_DUE": 1}
    assert await server.read("dataQuality { dueDays }") == {
        "dataQuality": {"dueDays": [str(day(2))]}
    }


async def test_calls_noted_as_unsure_are_reported(server, shared):
    async with shared.db.transaction() as connection:
        await add_notes(connection, int(server.id), day(1), {Note.UNSURE_OUTCOMES: 7})
    assert await findings(server) == {"UNSURE_OUTCOMES": 7}
