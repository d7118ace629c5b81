"""Whatever goes wrong in the night, the figures and alerts are those of an undisturbed run."""

from app.db.locks import jobs_held_off
from tests.ingest.held_commits import commits_held
from tests.jobs.history import alerts, expected_alerts, lasting, raw_days
from tests.jobs.workers import (
    NEVER,
    caught_up,
    in_mid_pass,
    jobs,
    pass_failing,
    runs,
    until,
    worker,
    worker_process,
)
from tests.support.calls import day, instant
from tests.support.deployment import eventually


async def test_a_worker_down_for_three_nights_catches_up_on_start(
    site, valkey, new_server, undisturbed
):
    server = await new_server(retention=3)
    # Dated now, because the worker moves this process's clock.
    before_the_outage = expected_alerts(until=5)
    async with worker(site, valkey, at=instant(4, 14_400)):
        await until(lambda: alerts(server), before_the_outage)
    async with worker(site, valkey, sweep_seconds=NEVER):
        await caught_up(server)
    assert await lasting(server) == undisturbed


async def test_emptying_redis_loses_no_work(site, valkey, new_server, undisturbed):
    server = await new_server(retention=3)
    async with commits_held(site, server) as release, worker(site, valkey):
        await in_mid_pass(site)
        assert await valkey.run("DBSIZE")
        await valkey.empty()
        await release()
        await caught_up(server)
    assert await lasting(server) == undisturbed


async def test_a_worker_outlives_a_restart_of_redis(site, valkey, new_server, undisturbed, caplog):
    async def noticed():
        return "waiting for Redis" in caplog.text

    server = await new_server(retention=3)
    async with commits_held(site, server) as release, worker(site, valkey):
        await in_mid_pass(site)
        async with valkey.down():
            await eventually(noticed)
            await release()
        await caught_up(server)
    assert await lasting(server) == undisturbed


async def test_two_workers_do_no_work_twice(site, api, valkey, new_server, undisturbed):
    servers = [await new_server(retention=3) for _ in range(2)]
    async with (
        commits_held(site, servers[0]) as release,
        worker_process(site, valkey) as first,
        worker_process(site, valkey) as second,
    ):
        for process in (first, second):
            await process.wait_for("worker is running")
        await release()
        for server in servers:
            await caught_up(server)
    assert (first.process.returncode, second.process.returncode) == (0, 0)
    for server in servers:
        assert await lasting(server) == undisturbed
        walked = sorted(run["day"] for run in await runs(api, "NIGHTLY", server))
        assert walked == [str(day(ago)) for ago in range(6, 0, -1)]


async def test_a_worker_killed_in_mid_pass_loses_nothing(site, valkey, new_server, undisturbed):
    server = await new_server(retention=3)
    async with commits_held(site, server), worker_process(site, valkey) as doomed:
        await in_mid_pass(site)
        doomed.process.kill()
    assert await server.totals("judged") == {"judged": 0}
    async with worker(site, valkey):
        await caught_up(server)
    assert await lasting(server) == undisturbed


async def test_a_failing_pass_holds_up_only_what_depends_on_it(
    site, api, valkey, new_server, undisturbed
):
    late, other = await new_server(retention=3), await new_server(retention=3)

    async def failures():
        return [run for run in await runs(api, "NIGHTLY", late) if run["error"]]

    async with pass_failing(site, late, ago=5):
        async with worker(site, valkey):
            await caught_up(other)
            failed = await eventually(failures)
            await until(lambda: site.due_days(late, instant(0)), [day(5)])
            await until(lambda: raw_days(late), [5, 4, 3, 2, 1])
        await site.alerts(late, instant(0))
        await site.cleanup(late, instant(0))
        assert await alerts(late) == []
        assert await raw_days(late) == [5, 4, 3, 2, 1]
    assert {run["day"] for run in failed} == {str(day(5))}
    assert failed[0]["error"].startswith("Internal error")
    reader = api.using(await api.create_key("READ", other.id))
    seen = await jobs(reader, "overdue runs(onlyFailed: true) { id }")
    assert seen["NIGHTLY"] == {"overdue": False, "runs": []}

    async with worker(site, valkey):
        await caught_up(late)
    assert await lasting(late) == await lasting(other) == undisturbed


async def test_jobs_leave_a_server_alone_during_an_import(site, valkey, new_server, undisturbed):
    importing, other = await new_server(retention=3), await new_server(retention=3)
    async with jobs_held_off(site.db, int(importing.id)):
        async with worker(site, valkey):
            await caught_up(other)
        refused = await site.command("jobs", "nightly")
        assert refused.code == 1
        assert refused.stderr == f"Server {importing.id}: an import or an erasure is running.\n"
        assert await importing.totals("judged") == {"judged": 0}
        assert await raw_days(importing) == [6, 5, 4, 3, 2, 1]
    async with worker(site, valkey):
        await caught_up(importing)
    assert await lasting(importing) == undisturbed
