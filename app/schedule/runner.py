"""Running a job's units and recording how it went, for the worker and the command line alike."""

import logging
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from app.db.database import Database
from app.db.job_runs import forget_old_runs, record_run
from app.db.locks import job_turn
from app.domain.clock import utc_now
from app.domain.errors import FirstcallError, NotFound
from app.domain.jobs import JobName, Unit
from app.schedule.table import Job

logger = logging.getLogger(__name__)


@dataclass
class Tally:
    items: int = 0
    errors: list[str] = field(default_factory=list)


async def record_start(db: Database, job: Job, due: Sequence[Unit], started_at: datetime) -> None:
    """A run with no server: the job started, and found this much to do."""
    await _record(db, job, started_at, items=len(due))
    await forget_old_runs(db, job.name, started_at)


async def run_units(
    db: Database, job: Job, units: Sequence[Unit], as_of: datetime, *, wait: bool
) -> Tally:
    """With `wait`, a unit that another worker has is waited for rather than left to it."""
    tally = Tally()
    for unit in units:
        started_at, items, error = utc_now(), 0, None
        work = unit.day.toordinal() if unit.day else list(JobName).index(job.name) + 1
        try:
            async with job_turn(db, unit.server_id, work, wait=wait) as ours:
                if ours:
                    items = await job.run(db, unit, as_of)
                elif wait:
                    tally.errors.append(
                        f"Server {unit.server_id}: an import or an erasure is running."
                    )
        except NotFound:
            continue
        except Exception as failure:
            error = _explain(job, unit, failure)
            tally.errors.append(f"Server {unit.server_id}: {error}")
        tally.items += items
        if items or error:
            # With PostgreSQL down or the server deleted there is nowhere to record it.
            with suppress(Exception):
                await _record(db, job, started_at, items=items, error=error, **unit._asdict())
    return tally


async def _record(db: Database, job: Job, started_at: datetime, **values: object) -> None:
    duration_ms = (utc_now() - started_at) / timedelta(milliseconds=1)
    await record_run(db, job.name, started_at=started_at, duration_ms=duration_ms, **values)


def _explain(job: Job, unit: Unit, failure: Exception) -> str:
    if isinstance(failure, FirstcallError):
        logger.warning("%s failed for server %s: %s", job.name, unit.server_id, failure)
        return str(failure)
    error_id = secrets.token_hex(8)
    logger.exception("%s failed for server %s: error %s", job.name, unit.server_id, error_id)
    return f"Internal error. Look for {error_id} in the worker's log."
