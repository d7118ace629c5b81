"""`firstcall import` and `firstcall export`."""

import gzip
import io
import os
import sys
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, nullcontext
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from app.cli.environment import run_command, server_named
from app.cli.jobs import DAY_OPTION, judge_history
from app.db.cleanup import hold_sealing
from app.db.database import Database
from app.db.export import active_days
from app.db.locks import jobs_held_off
from app.domain.clock import DAY, utc_now
from app.domain.errors import BadInput
from app.domain.ranges import DayRange
from app.domain.scope import Dimension
from app.ingest.screen import EARLIEST_DAY
from app.settings import load_settings
from app.transfer import exporter
from app.transfer.importer import Importer, Problems

# After an interrupted import, sealing a half-loaded day would shut out the rest of it.
_TIME_TO_RUN_AGAIN = timedelta(days=7)
_SERVER = click.option("--server", metavar="NAME", help="Needed unless there is only one.")


@click.command("import")
@click.argument("files", nargs=-1, type=click.File("rb", lazy=True))
@_SERVER
def import_events(files: tuple[Any, ...], server: str | None) -> None:
    """Load JSON Lines of calls, tasks and model calls, gzipped or not, from FILES or stdin."""

    async def run(db: Database) -> bool:
        server_id = (await server_named(db, server)).id
        importer, whole = Importer(db, server_id, load_settings()), True
        async with jobs_held_off(db, server_id):
            await hold_sealing(db, server_id, utc_now().date() + _TIME_TO_RUN_AGAIN)
            stdin: Any = nullcontext(sys.stdin.buffer)
            for file in files or [stdin]:
                with file as opened:
                    whole &= await _load(importer, opened)
            if whole and not importer.rejected:
                await hold_sealing(db, server_id, None)
        if ignored := importer.parser.ignored_fields:
            click.echo(f"Ignored fields: {', '.join(map(ascii, sorted(ignored)))}", err=True)
        click.echo(
            f"Imported {importer.accepted:,} events; {importer.duplicates:,} were already there, "
            f"and {importer.rejected:,} lines were rejected."
        )
        return await judge_history(db, server_id) and whole and not importer.rejected

    raise SystemExit(not run_command(run))


async def _load(importer: Importer, file: io.BufferedReader) -> bool:
    size = os.fstat(file.fileno()).st_size if file.seekable() else None
    # A pipe has no size, so its bar counts events. There is none unless stderr is a terminal.
    with tqdm(
        desc=file.name, total=size, unit="B" if size else " events", unit_scale=True, disable=None
    ) as bar:

        def report(problems: Problems) -> None:
            if problems:
                lines = (f"{file.name}, line {number}: {message}" for number, message in problems)
                bar.write("\n".join(lines), sys.stderr)
            bar.update((file.tell() if size else importer.accepted + importer.duplicates) - bar.n)

        try:
            await importer.load(file, report)
        except BadInput as error:
            bar.write(f"{file.name}: {error}", sys.stderr)
            return False
    return True


@click.command()
@_SERVER
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help="jsonl: every raw event. csv: raw calls. By default, as the output's name says, or jsonl.",
)
@click.option("--daily", is_flag=True, help="Write each day's figures as CSV instead.")
@click.option("--by", multiple=True, type=click.Choice(["tool", "client"]), help="Split --daily.")
@click.option("--from", "first", type=DAY_OPTION, metavar="DAY", help="From this UTC day.")
@click.option("--to", "last", type=DAY_OPTION, metavar="DAY", help="Up to and including this one.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file, gzipped if it ends in .gz; stdout by default.",
)
def export(
    server: str | None,
    form: str | None,
    daily: bool,
    by: tuple[Dimension, ...],
    first: datetime | None,
    last: datetime | None,
    output: Path | None,
) -> None:
    """Write a server's raw events or daily figures."""
    if (daily and form == "jsonl") or (by and not daily):
        raise BadInput("--daily writes CSV, and --by goes with --daily.")
    ends: list[date] = [
        first.date() if first else EARLIEST_DAY,
        last.date() if last else utc_now().date() + DAY,
    ]
    days = DayRange(*sorted(min(end, date.max - DAY) for end in ends))
    as_csv = form == "csv" if form else bool(output and ".csv" in output.name.lower())

    async def run(db: Database) -> None:
        found = await server_named(db, server)
        active = await active_days(db, found.id, days)
        if daily:
            parts = exporter.days_as_csv(db, found, list(active), tuple(dict.fromkeys(by)))
        else:
            parts = (exporter.calls_as_csv if as_csv else exporter.events_as_json_lines)(
                db, found, days
            )
            if cleaned := sum(active.values()):
                click.echo(
                    f"Cleanup has removed the raw events of {cleaned:,} of these days.", err=True
                )
        with _writing(output) as file:
            async with aclosing(parts):
                async for part in parts:
                    file.write(part)

    run_command(run)


@contextmanager
def _writing(output: Path | None) -> Iterator[Any]:
    """A file takes its name only once it is whole."""
    if output is None:
        yield sys.stdout.buffer
        return
    part = output.with_name(f"{output.name}.part")
    try:
        with gzip.open(part, "wb", 6) if output.suffix == ".gz" else part.open("wb") as file:
            yield file
        part.replace(output)
    except OSError as error:
        raise BadInput(f"Cannot write {output}: {error.strerror}.") from None
    finally:
        part.unlink(missing_ok=True)
