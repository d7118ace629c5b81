"""What every command needs first: servers to talk to, and a migrated database."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, aclosing, contextmanager
from pathlib import Path
from typing import TypeVar

from app import embedded
from app.db.database import Database
from app.db.migrate import migrate
from app.db.redis import require_redis
from app.db.servers import list_servers
from app.domain.errors import BadInput, NotFound
from app.domain.servers import Server
from app.settings import Settings, load_settings

T = TypeVar("T")


def data_dir(settings: Settings) -> Path:
    return (settings.data_dir or embedded.default_data_dir()).expanduser()


@contextmanager
def backends(settings: Settings, *, redis: bool) -> Iterator[Settings]:
    """Settings with the URLs filled in. Embedded servers run for as long as this is open."""
    with ExitStack() as stack:
        # What the user named is checked first, so that a wrong URL fails before any download.
        if redis and settings.redis_url:
            asyncio.run(require_redis(settings.redis_url))
        if not settings.database_url:
            settings.database_url = stack.enter_context(embedded.postgres(data_dir(settings)))
        with_database(settings, migrate)
        if redis and not settings.redis_url:
            settings.redis_url = stack.enter_context(embedded.valkey(data_dir(settings)))
        yield settings


def with_database(settings: Settings, work: Callable[[Database], Awaitable[T]]) -> T:
    async def run() -> T:
        async with aclosing(Database(settings.database_url, pool_size=6)) as db:
            return await work(db)

    return asyncio.run(run())


def run_command(work: Callable[[Database], Awaitable[T]]) -> T:
    with backends(load_settings(), redis=False) as settings:
        return with_database(settings, work)


async def server_named(db: Database, name: str | None) -> Server:
    """With no name, the only server."""
    servers = {server.name: server for server in await list_servers(db)}
    known = ", ".join(map(repr, servers)) or "none"
    if name is None:
        if len(servers) != 1:
            raise BadInput(f"Name a server with --server (there are: {known}).")
        (name,) = servers
    if name not in servers:
        raise NotFound(
            f"No server is named {name!r} (there are: {known}). "
            "Add one with `firstcall servers create NAME`."
        )
    return servers[name]
