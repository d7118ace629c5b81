"""Runs the arq worker, and starts it again when it loses Redis."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from datetime import UTC, timedelta

from arq import ArqRedis, Worker

from app.db.database import Database
from app.db.redis import REDIS_FAILURES, close_redis, connect_redis, leave_queue
from app.delivery.courier import run_courier
from app.jobs.schedule import FUNCTIONS, catch_up, cron_table
from app.settings import Settings

logger = logging.getLogger(__name__)

_MAX_JOBS = 3
_JOB_TIMEOUT = timedelta(hours=6)
_RESTART_SECONDS = 1


@asynccontextmanager
async def background_worker(settings: Settings) -> AsyncIterator[None]:
    task = asyncio.create_task(run_worker(settings))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def run_worker(settings: Settings) -> None:
    # A job holds one connection for its turn, one for its transaction and one to read beside it.
    async with (
        aclosing(Database(settings.database_url, 3 * _MAX_JOBS + 2)) as db,
        asyncio.TaskGroup() as tasks,
    ):
        tasks.create_task(run_courier(db, settings))
        while True:
            try:
                await _run_until_failure(settings, db)
            except REDIS_FAILURES as error:
                logger.warning("The worker is waiting for Redis: %s", error)
            except Exception:
                logger.exception("The worker failed, and starts again")
            await asyncio.sleep(_RESTART_SECONDS)


async def _run_until_failure(settings: Settings, db: Database) -> None:
    redis = connect_redis(settings.redis_url)
    worker = Worker(
        FUNCTIONS,
        cron_jobs=cron_table(),
        redis_pool=redis,
        ctx={"db": db, "settings": settings},
        timezone=UTC,
        handle_signals=False,
        max_jobs=_MAX_JOBS,
        job_timeout=_JOB_TIMEOUT,
        keep_result=0,
        on_job_start=lambda ctx: leave_queue(redis, ctx["job_id"]),
        poll_delay=0.05,
        job_serializer=redis.job_serializer,
        job_deserializer=redis.job_deserializer,
    )
    running = [
        asyncio.create_task(worker.main()),
        asyncio.create_task(_keep_sweeping(redis, settings.sweep_seconds)),
    ]
    try:
        await asyncio.gather(*running)
    finally:
        # An interrupted job rolls back, and its work stays due.
        running += worker.tasks.values()
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await close_redis(redis)


async def _keep_sweeping(redis: ArqRedis, seconds: float) -> None:
    while True:
        await catch_up(redis)
        await asyncio.sleep(seconds)
