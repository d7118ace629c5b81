"""When each job starts, and what the API and the commands say about it."""

from datetime import datetime

from tests.jobs.history import alerts, expected_alerts, lasting, raw_days
from tests.jobs.workers import NEVER, caught_up, jobs, runs, today, until, worker
from tests.support.calls import day, days
from tests.support.deployment import eventually

RERUN = """mutation ($id: ID!, $from: Date!, $to: Date!) {
    rerunNightly(serverId: $id, from: $from, to: $to) }"""


async def test_the_sweep_leaves_yesterday_until_two(site, valkey, new_server):
    first = await new_server()
    async with worker(site, valkey, at=today(1)) as set_clock:
        await until(lambda: alerts(first), expected_alerts(until=2))
        # Work on a newer server shows that a whole sweep has passed the first one by.
        second = await new_server()
        await until(lambda: alerts(second), expected_alerts(until=2))
        assert await site.due_days(first) == [day(1)]
        set_clock(today(2, 1))
        await until(lambda: site.due_days(first), [])


async def test_each_job_starts_at_its_time(site, api, valkey, new_server):
    server = await new_server(retention=3)

    async def state():
        return await site.due_days(server), await alerts(server), await raw_days(server)

    async def started(name, at):
        starts = [datetime.fromisoformat(run["startedAt"]) for run in await runs(api, name)]
        return any(0 <= (start - at).total_seconds() < 60 for start in starts)

    async with worker(site, valkey, at=today(1), sweep_seconds=NEVER) as set_clock:
        await until(state, ([day(1)], expected_alerts(until=2), [4, 3, 2, 1]))
        for name, (hour, minute), outcome in [
            ("NIGHTLY", (2, 0), ([], expected_alerts(until=2), [4, 3, 2, 1])),
            ("ALERTS", (2, 15), ([], expected_alerts(), [4, 3, 2, 1])),
            ("CLEANUP", (3, 0), ([], expected_alerts(), [3, 2, 1])),
        ]:
            set_clock(today(hour, minute, -1))
            await eventually(lambda: started(name, today(hour, minute)))  # noqa: B023
            await until(state, outcome)


async def test_the_next_times_and_an_overdue_pass(site, new_server):
    server = await new_server()
    await site.nightly(server, today(-12))
    async with site.serve(at=today(2, 10)) as api:
        listed = await jobs(api, "nextRunAt due overdue")
    times = {name: datetime.fromisoformat(job.pop("nextRunAt")) for name, job in listed.items()}
    expected = {"NIGHTLY": today(26), "ALERTS": today(2, 15), "CLEANUP": today(3)}
    assert expected.items() <= times.items()
    assert listed["NIGHTLY"] == {"due": 1, "overdue": False}
    async with site.serve(at=today(3, 1)) as api:
        assert (await jobs(api, "due overdue"))["NIGHTLY"] == {"due": 1, "overdue": True}
        await site.nightly(server, today(3))
        assert (await jobs(api, "due overdue"))["NIGHTLY"] == {"due": 0, "overdue": False}


async def test_a_rerun_walks_unsealed_days_again_and_repeats_no_alert(
    site, api, valkey, new_server, undisturbed
):
    server = await new_server(retention=3)

    async def walks():
        return len(await runs(api, "NIGHTLY", server))

    async with worker(site, valkey):
        await caught_up(server)
        assert await api.value(RERUN, id=server.id, **days(9, 2)) == [str(day(3)), str(day(2))]
        await until(walks, 6 + 2)
    assert await lasting(server) == undisturbed


async def test_a_rerun_needs_an_admin_and_days_that_are_over(api, new_server):
    server = await new_server()
    assert "is not over" in (await api.error(RERUN, id=server.id, **days(2, 0)))["message"]
    reader = api.using(await api.create_key("READ", server.id))
    assert (await reader.error(RERUN, id=server.id, **days(3)))["code"] == "FORBIDDEN"
    assert (await server.sender.error("{ jobs { name } }"))["code"] == "FORBIDDEN"


async def test_the_commands_do_what_is_due(site, new_server, undisturbed):
    server = await new_server(retention=3)
    await site.before_cleanup(server, today(12))
    for job, report in [("cleanup", "Events deleted: 12\n"), ("alerts", "Rule days judged: ")]:
        done = await site.command("jobs", job, at=today(12))
        assert done.code == 0, done.stderr
        assert done.stdout.startswith(report)
    assert await lasting(server) == undisturbed
