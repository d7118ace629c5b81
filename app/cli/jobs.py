"""`firstcall jobs`: the worker's jobs, in the foreground."""

from datetime import datetime

import click

from app.cli.environment import run_command
from app.db.database import Database
from app.db.nightly import pass_days
from app.domain.clock import utc_now
from app.domain.errors import FirstcallError
from app.nightly import last_finished_day, require_finished, walk_day

_DAY = click.DateTime(["%Y-%m-%d"])


@click.group()
def jobs() -> None:
    """Run a job now."""


@jobs.command()
@click.option("--from", "first", type=_DAY, metavar="DAY", help="Walk again from this UTC day.")
@click.option(
    "--to", "last", type=_DAY, metavar="DAY", help="Up to this one; yesterday by default."
)
def nightly(first: datetime | None, last: datetime | None) -> None:
    """Compute retries, first-call success and tool pairs for every day that is due."""
    now = utc_now()
    again = bool(first or last)
    ends = sorted(end.date() for end in (first, last) if end)
    for end in ends:
        require_finished(end, now)
    first_day = ends[0] if first else None
    last_day = ends[-1] if last else last_finished_day(now)

    async def walk(db: Database) -> bool:
        walked, failed = 0, False
        for server_id, day in await pass_days(db, first_day, last_day, only_due=not again):
            try:
                walked += await walk_day(db, server_id, day, now, again=again)
            except FirstcallError as error:
                click.echo(f"Server {server_id}: {error}", err=True)
                failed = True
        click.echo(f"Days walked: {walked}")
        return failed

    raise SystemExit(run_command(walk))
