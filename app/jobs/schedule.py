"""The cron table and the arq functions. Redis only hands out work that PostgreSQL says is due."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from arq import ArqRedis, cron, func
from arq.cron import CronJob

from app.db.database import Database
from app.db.redis import SWEEP, enqueue_once
from app.db.servers import purge_step
from app.domain.clock import utc_now
from app.domain.jobs import JobName, Unit
from app.schedule.runner import record_start, run_units
from app.schedule.table import JOBS, Job

JobContext = dict[str, Any]


async def sweep(ctx: JobContext, names: Iterable[str] = JobName) -> None:
    for name in names:
        await _fan_out(ctx["db"], ctx["redis"], JOBS[JobName(name)])


async def work(ctx: JobContext, name: str, server_id: int, day: str | None) -> None:
    job, unit = JOBS[JobName(name)], Unit(server_id, date.fromisoformat(day) if day else None)
    tally = await run_units(ctx["db"], job, [unit], job.timing.last(utc_now()), wait=False)
    if tally.items:
        for waiting in job.unblocks:
            await enqueue_once(ctx["redis"], SWEEP, [waiting])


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
    async def start(ctx: JobContext) -> None:
        now = utc_now()
        await record_start(ctx["db"], job, await _fan_out(ctx["db"], ctx["redis"], job), now)

    return cron(start, name=job.name.lower(), hour=job.timing.hour, minute=job.timing.minute)
