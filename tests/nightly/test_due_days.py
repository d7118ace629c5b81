"""When the pass runs, and that running it is always safe."""

import asyncio

from app.domain.clock import utc_now
from app.nightly import walk_day
from tests.support.calls import call, day, days, instant

RETRIED = [call(at=instant(3, second), sessionId="s") for second in (100, 110)]


async def test_every_day_since_the_earliest_call_is_due(server, shared):
    await server.ingest(RETRIED)
    assert (await shared.due_days(server))[:2] == [day(3), day(2)]
    await shared.nightly(server)
    assert await shared.due_days(server) == []
    assert await server.metrics("nightlyAsOf", days(9, 2)) == {"nightlyAsOf": str(day(2))}
    assert await server.metrics("nightlyAsOf", days(9, 4)) == {"nightlyAsOf": None}


async def test_a_late_call_makes_its_day_due_without_dragging_the_rate(server, shared):
    await server.ingest(RETRIED)
    await shared.nightly(server)
    await server.ingest([call(at=instant(3, 120), sessionId="s")])
    assert await shared.due_days(server) == [day(3)]
    assert await server.totals("calls firstCallRate") == {"calls": 3, "firstCallRate": 1 / 2}
    await shared.nightly(server)
    assert await server.totals("firstCallRate") == {"firstCallRate": 1 / 3}


async def test_a_late_call_just_past_midnight_makes_two_days_due(server, shared):
    await server.ingest(RETRIED)
    await shared.nightly(server)
    await server.ingest([call(at=instant(2, 29))])
    assert await shared.due_days(server) == [day(3), day(2)]


async def test_a_pass_beside_late_calls_loses_nothing(server, shared):
    async def send(sender):
        for round_ in range(15):
            session = f"{sender}-{round_}"
            await server.ingest(
                [call(f"t{n % 5}", instant(3, 60 + n), sessionId=session) for n in range(50)]
            )

    senders = asyncio.gather(*map(send, range(4)))
    while not senders.done():
        await walk_day(shared.db, int(server.id), day(3), utc_now(), again=True)
        covered = day(3) not in await shared.due_days(server)
        before = await server.totals("calls judged")
        if covered and day(3) not in await shared.due_days(server):
            assert before["judged"] == before["calls"]
    await senders
    await shared.nightly(server)
    totals = await server.totals("calls judged retries sessions")
    assert totals == {"calls": 3_000, "judged": 3_000, "retries": 2_700, "sessions": 60}


async def test_a_call_that_commits_in_mid_pass_leaves_the_day_due(server, shared, monkeypatch):
    from app.db import nightly

    stream_day = nightly.stream_day

    async def stream_then_send(*arguments, **options):
        await stream_day(*arguments, **options)
        await server.ingest([call(at=instant(3, 120), sessionId="s")])

    await server.ingest(RETRIED)
    monkeypatch.setattr(nightly, "stream_day", stream_then_send)
    await walk_day(shared.db, int(server.id), day(3), utc_now())
    assert await server.totals("calls judged") == {"calls": 3, "judged": 2}
    assert day(3) in await shared.due_days(server)


async def test_the_command_walks_what_is_due_and_again_on_request(fresh):
    async with fresh.serve() as admin:
        server = await admin.create_server()
        await server.ingest(RETRIED)
        for arguments in ([], ["--from", str(day(3)), "--to", str(day(3))]):
            done = await fresh.command("jobs", "nightly", *arguments)
            assert done.code == 0, done.stderr
            totals = await server.totals("retries firstCallRate")
            assert totals == {"retries": 1, "firstCallRate": 0.5}
        assert done.stdout == "Days walked: 1\n"
    too_soon = await fresh.command("jobs", "nightly", "--to", str(day(2)), at=instant(1, 5))
    assert too_soon.code == 1
    assert "is not over" in too_soon.stderr
