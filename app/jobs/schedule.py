"""The cron table and the arq functions. Redis only hands out work that PostgreSQL says is due."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import date
from typing import Any

from arq import ArqRedis, cron, func
from arq.cron import CronJob

from app.db.database import Database
from app.db.redis import REDIS_FAILURES, SWEEP, enqueue_once
from app.db.servers import purge_step
from app.domain.clock import utc_now
from app.domain.errors import Unavailable
from app.domain.jobs import JobName, Unit
from app.schedule.runner import record_start, run_units
from app.schedule.table import JOBS, Job

logger = logging.getLogger(__name__)
JobContext = dict[str, Any]


@asynccontextmanager
async def _postponed_by_outages() -> AsyncIterator[None]:
    """The work stays due, so an outage is worth one line and no traceback."""
    try:
        yield
    except (Unavailable, *REDIS_FAILURES) as error:
        logger.warning("A job waits for the next sweep: %s", error)


@_postponed_by_outages()
async def sweep(ctx: JobContext, names: Iterable[str] = JobName) -> None:
    for name in names:
        await _fan_out(ctx["db"], ctx["redis"], JOBS[JobName(name)])


@_postponed_by_outages()
async def work(ctx: JobContext, name: str, server_id: int, day: str | None) -> None:
    job, unit = JOBS[JobName(name)], Unit(server_id, date.fromisoformat(day) if day else None)
    tally = await run_units(ctx["db"], job, [unit], job.timing.last(utc_now()), wait=False)
    if tally.items:
        for waiting in job.unblocks:
            await enqueue_once(ctx["redis"], SWEEP, [waiting])


@_postponed_by_outages()
async def purge(ctx: JobContext) -> None:
    while await purge_step(ctx["db"]):
        pass


async def catch_up(redis: ArqRedis) -> None:
    await enqueue_once(redis, SWEEP)
    await enqueue_once(redis, "purge")


async def _fan_out(db: Database, redis: ArqRedis, job: Job) -> list[Unit]:
    """One arq job a unit, so that workers share them and a failure holds up no other."""
    due = await job.due(db, job.timing.last(utc_now()))
    for server_id, day in due:
        await enqueue_once(redis, "work", job.name, server_id, day and day.isoformat())
    return due


FUNCTIONS = [func(sweep, name=SWEEP), func(work, name="work"), func(purge, name="purge")]


def cron_table() -> list[CronJob]:
    return [_cron_job(job) for job in JOBS.values()]


def _cron_job(job: Job) -> CronJob:
    @_postponed_by_outages()
    async def start(ctx: JobContext) -> None:
        now = utc_now()
        await record_start(ctx["db"], job, await _fan_out(ctx["db"], ctx["redis"], job), now)

    return cron(start, name=job.name.lower(), hour=job.timing.hour, minute=job.timing.minute)
