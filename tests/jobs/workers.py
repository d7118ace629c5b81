"""Running workers, getting in their way and watching them."""

from contextlib import asynccontextmanager

import time_machine

from app.jobs.worker import background_worker
from app.settings import Settings
from tests.jobs.history import alerts, expected_alerts, raw_days
from tests.support.calls import day, instant
from tests.support.deployment import eventually

NEVER = 3_600


def today(hour, minute=0, second=0):
    return instant(0, hour * 3_600 + minute * 60 + second)


@asynccontextmanager
async def worker(site, valkey, at=None, sweep_seconds=0.3):
    """A worker in this process. Yields a function that sets its clock."""
    settings = Settings(
        database_url=site.database_url, redis_url=valkey.url, sweep_seconds=sweep_seconds
    )
    with time_machine.travel((at or today(4)).timestamp()) as clock:
        async with background_worker(settings):
            yield lambda to: clock.move_to(to.timestamp())


def worker_process(site, valkey):
    return site.start("worker", at=today(4), redis_url=valkey.url, sweep_seconds=0.5)


async def until(read, expected):
    seen = None

    async def matches():
        nonlocal seen
        seen = await read()
        return seen == expected

    try:
        await eventually(matches, 60)
    except TimeoutError:
        assert seen == expected, f"{seen} never became {expected}"


async def caught_up(server):
    """Waits for the last of the work on a server that keeps three days."""
    await until(lambda: alerts(server), expected_alerts())
    await until(lambda: raw_days(server), [3, 2, 1])


async def in_mid_pass(site):
    """Waits for a pass that has read its day and is held up before saving it."""
    waiting = """SELECT FROM pg_stat_activity WHERE datname = current_database()
        AND wait_event_type = 'Lock' AND query LIKE '%FROM servers%'"""
    await eventually(lambda: site.sql(waiting), 60)


@asynccontextmanager
async def pass_failing(site, server, ago):
    refused = f"server_id <> {server.id} OR day <> '{day(ago)}'"
    await site.sql(f"ALTER TABLE tool_pairs ADD CONSTRAINT failing CHECK ({refused}) NOT VALID")
    try:
        yield
    finally:
        await site.sql("ALTER TABLE tool_pairs DROP CONSTRAINT failing")


async def jobs(api, selection):
    return {job.pop("name"): job for job in await api.value(f"{{ jobs {{ name {selection} }} }}")}


async def runs(api, name, server=None):
    """A job's runs for a server, or with none, its starts."""
    listed = await jobs(api, "runs(first: 1000) { serverId day items error startedAt durationMs }")
    return [run for run in listed[name]["runs"] if run["serverId"] == (server and server.id)]
