"""Totals for monitoring, from tables that do not grow with the number of calls."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from arq import ArqRedis
from arq.constants import default_queue_name
from sqlalchemy import func, select

from app.db.database import Database
from app.db.tables import deliveries, erasures, ingest_notes, job_runs, server_days, servers

EVENT_KINDS = ("calls", "tasks", "model_calls")
Rows = Sequence[Sequence[Any]]


async def events_by_server(db: Database) -> Rows:
    """The server's name, then a total for each of EVENT_KINDS."""
    totals = [func.coalesce(func.sum(server_days.c[kind]), 0) for kind in EVENT_KINDS]
    return await db.rows(
        select(servers.c.name, *totals).outerjoin(server_days).group_by(servers.c.id)
    )


async def notes_by_server(db: Database) -> Rows:
    """The server's name, the note and its total."""
    query = select(servers.c.name, ingest_notes.c.note, func.sum(ingest_notes.c["count"]))
    return await db.rows(query.join(ingest_notes).group_by(servers.c.id, ingest_notes.c.note))


async def deliveries_by_state(db: Database) -> dict[str, tuple[int, datetime]]:
    """How many there are, and when the oldest was made."""
    query = select(deliveries.c.state, func.count(), func.min(deliveries.c.created_at))
    rows = await db.rows(query.group_by(deliveries.c.state))
    return {state: (count, oldest) for state, count, oldest in rows}


async def failures_by_job(db: Database, since: datetime) -> dict[str, int]:
    query = select(job_runs.c.job, func.count()).group_by(job_runs.c.job)
    rows = await db.rows(query.where(job_runs.c.error.is_not(None), job_runs.c.started_at >= since))
    return {row[0]: row[1] for row in rows}


async def last_start(db: Database, job: str) -> datetime | None:
    """When the clock last started the job or, if it never has, when there was first a server."""
    started = select(func.max(job_runs.c.started_at)).filter_by(job=job, server_id=None)
    first = select(func.min(servers.c.created_at))
    either = func.coalesce(started.scalar_subquery(), first.scalar_subquery())
    at: datetime | None = (await db.rows(select(either)))[0][0]
    return at


async def unfinished_erasures(db: Database) -> int:
    return int((await db.rows(select(func.count()).select_from(erasures)))[0][0])


async def queued_jobs(redis: ArqRedis) -> int:
    return int(await redis.zcard(default_queue_name))
