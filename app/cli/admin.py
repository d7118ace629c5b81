"""`firstcall keys`, `servers` and `db`."""

import click

from app import access, embedded
from app.cli.environment import data_dir, run_command, server_named
from app.db import servers as stored
from app.db.database import Database, plain_url
from app.domain.clock import utc_now
from app.domain.errors import BadInput
from app.domain.servers import Role, ServerKind
from app.domain.text import checked_name
from app.settings import load_settings


@click.group()
def keys() -> None:
    """Manage keys."""


@keys.command("create")
@click.option("--role", required=True, type=click.Choice(Role, case_sensitive=False))
@click.option("--server", metavar="NAME", help="Required for ingest, optional for read.")
@click.option("--name", default="Made on the command line", help="What the key is for.")
def create_key(role: Role, server: str | None, name: str) -> None:
    """Make a key and print its secret."""
    if role is Role.INGEST and server is None:
        raise BadInput("An ingest key writes to one server: name it with --server.")

    async def create(db: Database) -> str:
        server_id = None if server is None else (await server_named(db, server)).id
        return (await access.create_key(db, role, name, server_id, utc_now()))[1]

    click.echo(run_command(create))


@click.group()
def servers() -> None:
    """Manage servers."""


@servers.command("create")
@click.argument("name")
@click.option(
    "--kind", default=ServerKind.MCP_SERVER, type=click.Choice(ServerKind, case_sensitive=False)
)
def create_server(name: str, kind: ServerKind) -> None:
    """Add a server and print its id."""
    name = checked_name(name)
    click.echo(run_command(lambda db: stored.create_server(db, name, kind, utc_now())).id)


@servers.command("list")
def list_servers() -> None:
    """Print each server's id, kind and name."""
    for server in run_command(stored.list_servers):
        click.echo(f"{server.id}\t{server.kind}\t{server.name}")


@click.group()
def db() -> None:
    """Reach the database."""


@db.command()
def url() -> None:
    """Print a URL that psql, pg_dump and asyncpg accept."""
    settings = load_settings()
    if settings.database_url:
        click.echo(plain_url(settings.database_url))
        return
    folder = data_dir(settings)
    click.echo(embedded.postgres_url(folder))
    if not embedded.postgres_is_running(folder):
        click.echo("This URL answers while `firstcall serve` is running.", err=True)
