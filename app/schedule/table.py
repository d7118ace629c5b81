"""The jobs.

The clock starts a job, and the data decides what it may do: `due` asks PostgreSQL what there is to
do as of an instant. Asking as of the job's last start catches up on whatever was missed.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from app.alerts.evaluation import evaluate_rules
from app.cleanup import clean_server
from app.db.alerts import servers_to_judge
from app.db.cleanup import servers_to_clean
from app.db.database import Database
from app.db.detection.hours import servers_to_watch
from app.db.nightly import pass_days, uncovered_days
from app.domain.clock import hour_of, utc_now
from app.domain.jobs import JobName, Timing, Unit
from app.evasion.job import watch_identities
from app.nightly import last_finished_day, walk_day

Finder = Callable[[Database, datetime], Awaitable[list[Unit]]]


@dataclass(frozen=True)
class Job:
    name: JobName
    timing: Timing
    due: Finder
    # What is due for want of a run, as against what has only just become due again.
    missed: Finder
    # Does one unit as of an instant, and counts what it did. It must be safe to repeat.
    run: Callable[[Database, Unit, datetime], Awaitable[int]]
    counts: str
    # The jobs that may have been waiting for this one. Its own name is there if work that became
    # ready while it ran was turned away.
    unblocks: tuple[JobName, ...] = ()


async def _days_to_walk(db: Database, as_of: datetime) -> list[Unit]:
    due = await pass_days(db, None, last_finished_day(as_of), only_due=True)
    return [Unit(*one) for one in due]


async def _walk(db: Database, unit: Unit, as_of: datetime) -> int:
    assert unit.day
    return int(await walk_day(db, unit.server_id, unit.day, as_of))


async def _servers_to_clean(db: Database, as_of: datetime) -> list[Unit]:
    return [Unit(server_id) for server_id in await servers_to_clean(db, as_of.date())]


JOBS = {
    job.name: job
    for job in (
        Job(
            JobName.NIGHTLY,
            Timing(2, 0),
            due=_days_to_walk,
            missed=lambda db, as_of: uncovered_days(db, last_finished_day(as_of)),
            run=_walk,
            counts="Days walked",
            unblocks=(JobName.ALERTS, JobName.CLEANUP),
        ),
        Job(
            JobName.ALERTS,
            Timing(2, 15),
            due=lambda db, as_of: servers_to_judge(db, last_finished_day(as_of)),
            missed=lambda db, as_of: servers_to_judge(db, last_finished_day(as_of), as_of),
            run=lambda db, unit, as_of: evaluate_rules(
                db, unit.server_id, last_finished_day(as_of), utc_now()
            ),
            counts="Rule days judged",
            unblocks=(JobName.ALERTS,),
        ),
        Job(
            JobName.CLEANUP,
            Timing(3, 0),
            due=_servers_to_clean,
            missed=_servers_to_clean,
            run=lambda db, unit, as_of: clean_server(db, unit.server_id, as_of),
            counts="Events deleted",
            unblocks=(JobName.CLEANUP,),
        ),
        Job(
            JobName.IDENTITIES,
            Timing(None, 5),
            due=lambda db, as_of: servers_to_watch(db, hour_of(as_of)),
            missed=lambda db, as_of: servers_to_watch(db, hour_of(as_of), only_behind=True),
            run=lambda db, unit, as_of: watch_identities(db, unit.server_id, as_of, utc_now()),
            counts="Hours judged",
            unblocks=(JobName.CLEANUP,),
        ),
    )
}
