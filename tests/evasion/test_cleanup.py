"""Cleanup waits for the identities job, and then takes nothing that detection shows."""

import pytest

from tests.evasion.story import model_call, task
from tests.support.calls import instant
from tests.support.deployment import set_retention

NOON = instant(0)


async def test_cleanup_waits_for_the_job_and_deletes_every_kind_of_event(story, server, shared):
    await set_retention(server, 3)
    story.add(5, sessions=2, resolved=3, tokens=9)
    await story.send()
    await shared.nightly(server, NOON)
    assert await shared.cleanup(server, NOON) == 0
    await shared.identities(server, NOON)
    assert await shared.cleanup(server, NOON) == 2 + 3 + 1
    for table in ("calls", "tasks", "model_calls"):
        assert await shared.sql(f"SELECT FROM {table} WHERE server_id = $1", int(server.id)) == []
    assert await story.hours("sessions resolvedTasks tokens") == {
        5: {"sessions": 2, "resolvedTasks": 3, "tokens": 9}
    }


@pytest.mark.parametrize(
    ("make", "method"), [(task, "ingest_tasks"), (model_call, "ingest_model_calls")]
)
async def test_a_day_with_no_calls_is_sealed_too(story, server, shared, make, method):
    ingest = getattr(server, method)
    await set_retention(server, 3)
    await ingest([make(story.at(5))])
    await shared.before_cleanup(server, NOON)
    assert await shared.cleanup(server, NOON) == 1
    result = await ingest([make(story.at(6)), make(instant(1))])
    assert result["accepted"] == 1
    assert [(one["index"], one["reason"]) for one in result["rejected"]] == [(0, "DAY_SEALED")]


async def test_a_late_event_before_a_sealed_day_leaves_that_days_hours(story, server, shared):
    await set_retention(server, 3)
    story.add(0, sessions=2)
    await story.send()
    await shared.before_cleanup(server, NOON)
    await shared.cleanup(server, NOON)
    story.add(-1, sessions=3)
    await story.send()
    await shared.before_cleanup(server, NOON)
    assert await story.hours("sessions") == {-1: {"sessions": 3}, 0: {"sessions": 2}}


async def test_a_baseline_is_learned_from_days_already_cleaned(known, server, shared):
    await set_retention(server, 2)
    await known.send()
    await shared.before_cleanup(server, known.at(-48))
    assert await shared.cleanup(server, known.at(-48)) > 0
    known.tell("BB")
    await known.judge(1)
    assert await known.spans() == [("PAGE", 0, None)]
