"""Cleanup removes raw calls and nothing else, and only those that no job still needs."""

import pytest

from app.db import cleanup as stored
from app.domain.errors import BadInput
from app.nightly import walk_day
from tests.jobs.history import alerts, calls_of, expected_alerts, lasting, raw_days
from tests.support.calls import call, day, days, instant
from tests.support.deployment import set_retention

NOON = instant(0)


@pytest.fixture
async def ready(site, new_server):
    """A server that keeps three days, on which only cleanup is left to run."""
    server = await new_server(retention=3)
    await site.before_cleanup(server, NOON)
    await site.alerts(server, NOON)
    return server


@pytest.fixture
def after_first_deletion(monkeypatch):
    def arrange(action):
        delete_step = stored.delete_step

        async def step(*arguments):
            if count := await delete_step(*arguments):
                monkeypatch.setattr(stored, "delete_step", delete_step)
                await action()
            return count

        monkeypatch.setattr(stored, "delete_step", step)

    return arrange


async def test_nothing_goes_without_a_retention(site, ready):
    await set_retention(ready, None)
    assert await site.cleanup(ready, instant(-1_000)) == 0
    assert await raw_days(ready) == [6, 5, 4, 3, 2, 1]


async def test_a_day_goes_whole_once_it_ended_more_than_the_retention_ago(site, ready):
    await ready.ingest([call(at=instant(4, 86_399.999)), call(at=instant(3, 0))])
    await site.before_cleanup(ready, NOON)
    assert await site.cleanup(ready, instant(0, -1)) == 8
    assert await raw_days(ready) == [4, 3, 2, 1]
    assert await site.cleanup(ready, instant(0, 1)) == 5
    assert await raw_days(ready) == [3, 2, 1]


async def test_figures_sessions_alerts_and_other_servers_stay(site, ready, new_server):
    other = await new_server()
    before = await lasting(ready)
    assert before["alerts"] == expected_alerts()
    assert len(before["sessions"]["nodes"]) == 6
    assert await site.cleanup(ready, NOON) == 12
    assert await lasting(ready) == before
    assert await raw_days(other) == [6, 5, 4, 3, 2, 1]


async def test_alerts_can_be_judged_after_cleanup(site, new_server):
    server = await new_server(retention=2)
    await site.before_cleanup(server, NOON)
    assert await site.cleanup(server, NOON) == 16
    await site.alerts(server, NOON)
    assert await alerts(server) == expected_alerts()


async def test_a_sealed_day_takes_no_calls_and_is_never_walked_again(site, ready):
    await site.cleanup(ready, NOON)
    # The second call would make the day before it due, were that not sealed.
    result = await ready.ingest([call(at=instant(4)), call(at=instant(3, 5))])
    assert [(one["index"], one["reason"]) for one in result["rejected"]] == [(0, "DAY_SEALED")]
    assert await site.due_days(ready, NOON) == [day(3)]
    with pytest.raises(BadInput, match="sealed"):
        await walk_day(site.db, int(ready.id), day(4), NOON, again=True)
    assert await ready.totals("calls retries", days(4)) == {"calls": 4, "retries": 3}


async def test_a_day_with_no_events_is_never_sealed(site, new_server):
    server = await new_server(retention=2, history=False)
    await server.ingest(calls_of(6) + calls_of(4))
    await site.before_cleanup(server, NOON)
    assert await site.cleanup(server, NOON) == 8
    assert (await server.ingest(calls_of(7) + calls_of(5)))["accepted"] == 8
    await site.before_cleanup(server, NOON)
    assert await server.totals("retries", days(5)) == {"retries": 3}
    assert await site.cleanup(server, NOON) == 8


async def test_a_due_day_keeps_the_next_day_whose_start_it_reads(site, ready):
    await ready.ingest([call("late", instant(4, 5), sessionId="midnight")])
    await site.before_cleanup(ready, NOON)
    await ready.ingest([call("late", instant(5, 86_395), sessionId="midnight")])
    assert await site.due_days(ready, NOON) == [day(5)]
    await site.cleanup(ready, NOON)
    assert await raw_days(ready) == [5, 4, 3, 2, 1]
    await site.before_cleanup(ready, NOON)
    await site.cleanup(ready, NOON)
    assert await raw_days(ready) == [3, 2, 1]
    assert await ready.totals("retries", days(5, 4)) == {"retries": 3 + 3 + 1}


async def test_an_interrupted_cleanup_finishes_next_time(site, ready, after_first_deletion):
    async def fail():
        raise ConnectionResetError

    before = await lasting(ready)
    after_first_deletion(fail)
    with pytest.raises(ConnectionResetError):
        await site.cleanup(ready, NOON)
    assert await raw_days(ready) == [5, 4, 3, 2, 1]
    assert await site.cleanup(ready, NOON) == 8
    assert await lasting(ready) == before


async def test_a_batch_resent_in_mid_cleanup_changes_no_figure(site, ready, after_first_deletion):
    result = {}

    async def resend():
        # Deleted, sealed but not yet deleted, and kept.
        result.update(await ready.ingest(calls_of(6) + calls_of(5) + calls_of(3)))

    before = await lasting(ready)
    after_first_deletion(resend)
    assert await site.cleanup(ready, NOON) == 12
    assert (result["accepted"], result["duplicates"], len(result["rejected"])) == (0, 4, 8)
    await site.before_cleanup(ready, NOON)
    assert await lasting(ready) == before
