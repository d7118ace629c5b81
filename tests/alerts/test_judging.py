"""Which days a rule judges, and what it makes of them."""

import asyncio
from datetime import timedelta

import pytest

from app.domain.clock import utc_now
from tests.alerts.support import CREATE, FIRING, RESOLVED, rule


async def test_a_new_rule_starts_with_yesterday(history, server, admin):
    await history.failures(9, 9)
    before = utc_now()
    made = await admin.value(CREATE, id=server.id, input=rule())
    assert made["nextDay"] in {str(at.date() - timedelta(days=1)) for at in (before, utc_now())}
    assert await history.judge(10) == 0
    assert await history.changes(made["id"]) == []


async def test_silence_fires_but_only_from_the_earliest_call(history):
    silence = await history.add_rule(metric="CALLS", comparator="BELOW", threshold=5, minCalls=20)
    assert await history.judge(10) == 0
    await history.store(history.calls(3, 0) + history.calls(6, 0))
    assert await history.judge(6) == 4
    assert await history.changes(silence) == [(4, FIRING), (6, RESOLVED)]


async def test_a_rule_waits_for_the_pass(history, server):
    errors = await history.add_rule()
    await server.ingest(history.calls(0, 9) + history.calls(1, 0) + history.calls(2, 9))
    assert await history.judge(2) == 0
    await history.deployment.nightly(server)
    await server.ingest(history.calls(1, 0))
    assert await history.judge(2) == 1
    assert await history.changes(errors) == [(0, FIRING)]
    await history.deployment.nightly(server)
    await history.judge(2)
    assert await history.changes(errors) == [(0, FIRING), (1, RESOLVED), (2, FIRING)]


async def test_a_day_is_judged_once(history):
    errors = await history.add_rule()
    await history.failures(9, 0)
    assert sorted(await asyncio.gather(history.judge(1), history.judge(1))) == [0, 2]
    await history.store(history.calls(1, 50, total=50))
    assert await history.judge(1) == 0
    assert await history.changes(errors) == [(0, FIRING), (1, RESOLVED)]


@pytest.mark.parametrize(
    "fields", [{}, {"metric": "FIRST_CALL_RATE", "comparator": "BELOW"}], ids=["live", "nightly"]
)
async def test_a_thin_day_changes_no_state(history, fields):
    thin = await history.add_rule(minCalls=10, **fields)
    days = [(9, 9), (10, 10), (0, 9), (0, 10)]
    await history.store(
        [one for n, day in enumerate(days) for one in history.calls(n, *day, sessionId="s")]
    )
    await history.judge(3)
    assert await history.changes(thin) == [(1, FIRING), (3, RESOLVED)]


async def test_a_nightly_metric_skips_calls_that_were_not_judged(history):
    low = await history.add_rule(metric="FIRST_CALL_RATE", comparator="BELOW", minCalls=5)
    await history.store(history.calls(0, 10) + history.calls(0, 4, 4, sessionId="s"))
    assert await history.judge(0) == 1
    assert await history.changes(low) == []


async def test_a_day_without_a_value_changes_no_state(history):
    slow = await history.add_rule(metric="P95_LATENCY_MS", threshold=100, minCalls=0)
    await history.store(history.calls(0, 0, durationMs=900) + history.calls(2, 0))
    await history.judge(2)
    assert await history.changes(slow) == [(0, FIRING), (2, RESOLVED)]


async def test_a_value_at_the_threshold_does_not_fire_and_does_recover(history):
    above, below = await history.add_rule(), await history.add_rule(comparator="BELOW")
    await history.failures(5, 6, 9, 5, 4, 0, 5)
    await history.judge(6)
    assert await history.changes(above) == [(1, FIRING), (3, RESOLVED)]
    assert await history.changes(below) == [(4, FIRING), (6, RESOLVED)]


async def test_a_hovering_value_fires_once_with_recover_at(history):
    steady, flapping = await history.add_rule(recoverAt=0.2), await history.add_rule()
    await history.failures(6, 4, 6, 4, 6, 3, 2)
    await history.judge(6)
    assert await history.changes(steady) == [(0, FIRING), (6, RESOLVED)]
    assert len(await history.changes(flapping)) == 6


async def test_a_preview_records_nothing_and_leaves_out_unfinished_days(history):
    await history.failures(9, 0)
    assert await history.preview(0, 0) == [
        {"day": str(history.day(0)), "value": 0.9, "calls": 10}
        | {"skipped": False, "firing": True, "alert": FIRING}
    ]
    assert await history.preview(14, 15) == []
    assert await history.alerts("id") == []
