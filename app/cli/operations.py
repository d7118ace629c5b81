"""`firstcall backup`, `restore` and `erase`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

import click
from arq import ArqRedis

from app.cli.environment import backends, data_dir, server_named, with_database
from app.db.backup import Target, analyze, describe, forget_redis
from app.db.migrate import migrate
from app.db.redis import close_redis, connect_redis
from app.domain.errors import BadInput
from app.operations import backup as backups
from app.operations.erasure import erase_identity
from app.operations.pg_clients import client_folders
from app.settings import Settings, load_settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
def backup(file: Path) -> None:
    """Write everything in the database to FILE."""
    if file.exists() and not file.is_file():
        raise BadInput(f"{file} is not a regular file.")
    with backends(load_settings(), redis=False) as settings:
        target = with_database(settings, describe)
        backups.back_up(next(_clients(target)), settings.database_url, target, file)
    click.echo(f"Backed up to {file}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Discard what the database holds now.")
def restore(file: Path, replace: bool) -> None:
    """Load a backup: all of it, or nothing."""
    with backends(load_settings(), redis=True) as settings:
        target = with_database(settings, describe)
        clients = backups.check_backup(_clients(target), file)
        if target.holds_data and not replace:
            raise BadInput("The database already holds data: pass --replace to discard it.")
        if target.holds_data and target.other_connections:
            raise BadInput(
                "The database is in use: stop every `serve`, `worker` and other client first "
                f"(open connections: {target.other_connections})."
            )
        backups.restore(clients, settings.database_url, target, file)
        with_database(settings, migrate)
        with_database(settings, analyze)
        _with_redis(settings, forget_redis)
    click.echo(f"Restored {file}")


@click.command()
@click.argument("identity")
@click.option("--server", metavar="NAME", help="Optional if there is only one.")
def erase(identity: str, server: str | None) -> None:
    """Remove an identity's name and session ids for good. No figure changes."""
    with backends(load_settings(), redis=True) as settings:
        server_id = with_database(settings, lambda db: server_named(db, server)).id
        _with_redis(
            settings,
            lambda redis: erase_identity(settings.database_url, redis, server_id, identity),
        )
    click.echo("Erased")


def _clients(target: Target) -> Iterator[Path]:
    given = load_settings()
    outside = bool(given.database_url)
    return client_folders(data_dir(given), outside=outside, at_least=target.major_version)


def _with_redis(settings: Settings, work: Callable[[ArqRedis], Awaitable[None]]) -> None:
    async def run() -> None:
        redis = connect_redis(settings.redis_url)
        try:
            await work(redis)
        finally:
            await close_redis(redis)

    asyncio.run(run())
