"""The record of what the jobs did."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete, insert, select

from app.db.database import Database, columns_for
from app.db.tables import job_runs
from app.domain.jobs import JobName, JobRun

_KEPT_FOR = timedelta(days=30)


async def record_run(db: Database, job: JobName, **values: Any) -> None:
    await db.rows(insert(job_runs).values(job=job, **values))


async def forget_old_runs(db: Database, job: JobName, now: datetime) -> None:
    await db.rows(
        delete(job_runs).filter_by(job=job).where(job_runs.c.started_at < now - _KEPT_FOR)
    )


async def latest_runs(
    db: Database, job: JobName, server_id: int | None, limit: int, *, only_failed: bool
) -> list[JobRun]:
    query = select(*columns_for(JobRun, job_runs)).filter_by(job=job)
    if server_id is not None:
        query = query.filter_by(server_id=server_id)
    if only_failed:
        query = query.where(job_runs.c.error.is_not(None))
    return [
        JobRun(*row) for row in await db.rows(query.order_by(job_runs.c.id.desc()).limit(limit))
    ]
