"""`firstcall worker`, and `firstcall jobs`: the worker's jobs in the foreground."""

import asyncio
import signal
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import click

from app.cli.environment import backends, run_command
from app.db.database import Database
from app.db.nightly import pass_days
from app.delivery.courier import deliver_due
from app.domain.clock import utc_now
from app.domain.jobs import JobName, Unit
from app.jobs.worker import run_worker
from app.nightly import last_finished_day, require_finished, walk_day
from app.schedule.runner import record_start, run_units
from app.schedule.table import JOBS, Job
from app.settings import load_settings

DAY_OPTION = click.DateTime(["%Y-%m-%d"])


@click.command()
def worker() -> None:
    """Run the job worker alone."""

    async def run() -> None:
        running = asyncio.create_task(run_worker(settings))
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
        click.echo("The worker is running")
        await running

    with (
        backends(load_settings(), redis=True) as settings,
        suppress(asyncio.CancelledError, KeyboardInterrupt),
    ):
        asyncio.run(run())


@click.group()
def jobs() -> None:
    """Run a job now."""


async def run_job(db: Database, job: Job, units: Sequence[Unit] | None = None) -> bool:
    """Do these units, or all that are due. False if any failed or was refused."""
    now = utc_now()
    units = await job.due(db, now) if units is None else units
    await record_start(db, job, units, now)
    tally = await run_units(db, job, units, now, wait=True)
    for error in dict.fromkeys(tally.errors):
        click.echo(error, err=True)
    click.echo(f"{job.counts}: {tally.items}")
    return not tally.errors


async def judge_history(db: Database, server_id: int) -> bool:
    """Run what a server's newly loaded past has made due. False if any of it failed."""
    succeeded = True
    for name in (JobName.NIGHTLY, JobName.IDENTITIES, JobName.ALERTS):
        due = [one for one in await JOBS[name].due(db, utc_now()) if one.server_id == server_id]
        succeeded &= await run_job(db, JOBS[name], due)
    return succeeded


def _run_and_exit(name: JobName, *, deliver: bool = False) -> None:
    async def run(db: Database) -> bool:
        succeeded = await run_job(db, JOBS[name])
        if deliver:
            await deliver_due(db, load_settings())
        return succeeded

    raise SystemExit(not run_command(run))


@jobs.command()
@click.option(
    "--from", "first", type=DAY_OPTION, metavar="DAY", help="Walk again from this UTC day."
)
@click.option(
    "--to", "last", type=DAY_OPTION, metavar="DAY", help="Up to this one; yesterday by default."
)
def nightly(first: datetime | None, last: datetime | None) -> None:
    """Compute retries, first-call success and tool pairs for every day that is due."""
    if not (ends := sorted(end.date() for end in (first, last) if end)):
        return _run_and_exit(JobName.NIGHTLY)
    now = utc_now()
    require_finished(ends[-1], now)
    bounds = ends[0] if first else None, ends[-1] if last else last_finished_day(now)

    async def walk_again(db: Database, unit: Unit, as_of: datetime) -> int:
        assert unit.day
        return await walk_day(db, unit.server_id, unit.day, as_of, again=True)

    async def run(db: Database) -> bool:
        units = [Unit(*one) for one in await pass_days(db, *bounds, only_due=False)]
        return await run_job(db, replace(JOBS[JobName.NIGHTLY], run=walk_again), units)

    raise SystemExit(not run_command(run))


@jobs.command()
def alerts() -> None:
    """Judge each covered day that a rule has not judged, and send what is pending."""
    _run_and_exit(JobName.ALERTS, deliver=True)


@jobs.command()
def cleanup() -> None:
    """Delete raw events past each server's retention."""
    _run_and_exit(JobName.CLEANUP)


@jobs.command()
def identities() -> None:
    """Compute and judge each identity's hours that are due, and send what is pending."""
    _run_and_exit(JobName.IDENTITIES, deliver=True)
