"""Connections to PostgreSQL. Every way of losing it surfaces as `Unavailable`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from dataclasses import fields
from functools import partial
from importlib.resources import files
from typing import Any, TypeAlias
from urllib.parse import parse_qsl, quote, urlencode

import asyncpg
from sqlalchemy import Column, Executable, Row, Table, TextClause, event, exc, func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from app.domain.columns import Columns
from app.domain.errors import SetupError, Unavailable

Connection: TypeAlias = AsyncConnection

# SQLSTATE classes: connection, authorization, no such database, resources, operator, system.
# Then: read-only, and closed to connections.
_OUTAGE_STATES = ("08", "28", "3D", "53", "57", "58", "25006", "55000")
_CONNECT_SECONDS = 5
_STATEMENT_TIMED_OUT = "it did not answer in time"
# Providers put these in URLs for other drivers; asyncpg would pass them on as server settings.
_FOREIGN_OPTIONS = {"channel_binding", "connect_timeout", "pgbouncer", "schema", "supa"}


def sql(name: str, **fragments: str) -> TextClause:
    """The statement in app/db/sql/<name>.sql, with its {fragments} filled in."""
    return text(files("app.db").joinpath(f"sql/{name}.sql").read_text().format(**fragments))


def columns_for(record: type, table: Table) -> list[Column[Any]]:
    """The columns that fill a dataclass, in the order of its fields."""
    return [table.c[field.name] for field in fields(record)]


def arrays(columns: Columns, prefix: str = "") -> dict[str, list[Any]]:
    """Columns as array parameters: a statement takes only 32,767 single ones."""
    return {prefix + name: values.tolist() for name, values in columns.items()}


async def driver(connection: Connection) -> "asyncpg.Connection[Any]":
    """For COPY, which joins the transaction only once another statement has begun it."""
    raw: asyncpg.Connection[Any] = (await connection.get_raw_connection()).driver_connection  # type: ignore[assignment]
    return raw


async def allow_large_sorts(connection: Connection) -> None:
    """Until the transaction ends."""
    await connection.execute(select(func.set_config("work_mem", "128MB", True)))


class Database:
    def __init__(self, url: str, pool_size: int, timeout: float | None = None) -> None:
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=_Connector(plain_url(url), timeout).connect,
            pool_size=pool_size,
            max_overflow=0,
            pool_timeout=timeout or 3_600,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        self._autocommit = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        event.listen(self._engine.sync_engine, "checkout", _discard_if_closed)

    def transaction(self) -> AbstractAsyncContextManager[Connection]:
        return _connected(self._engine)

    async def rows(
        self, statement: Executable, parameters: Mapping[str, Any] | None = None
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        """Run one statement by itself, in one round trip."""
        async with _connected(self._autocommit) as connection:
            result = await connection.execute(statement, parameters)
            return result.all() if result.returns_rows else []

    async def aclose(self) -> None:
        await self._engine.dispose()


class _Connector:
    """Keeps statements prepared on the server, unless a pooler such as PgBouncer is in between."""

    def __init__(self, url: str, timeout: float | None) -> None:
        self._open = partial(
            asyncpg.connect, url, timeout=_CONNECT_SECONDS, command_timeout=timeout
        )
        self._pooled = False

    async def connect(self) -> "asyncpg.Connection[Any]":
        if not self._pooled:
            with ExitStack() as stack:
                connection = await self._open()
                stack.callback(connection.terminate)
                if await _is_direct(connection):
                    stack.pop_all()
                    return connection
            self._pooled = True
        # Each statement is then sent whole, so any of the pooler's connections can run it.
        return await self._open(statement_cache_size=0)


async def _is_direct(connection: "asyncpg.Connection[Any]") -> bool:
    # A pooler greets its clients with a process id of its own making.
    same_process = f"SELECT WHERE pg_backend_pid() = {connection.get_server_pid()}"
    return await connection.execute(same_process, timeout=_CONNECT_SECONDS) == "SELECT 1"


async def connection_limit(db: Database) -> int | None:
    """How many connections PostgreSQL takes, or None where a pooler shares them out."""
    async with db.transaction() as connection:
        if not await _is_direct(await driver(connection)):
            return None
        return int(await connection.scalar(text("SHOW max_connections")))


def plain_url(url: str) -> str:
    scheme, _, rest = url.strip().partition("://")
    if scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise SetupError("FIRSTCALL_DATABASE_URL must start with postgresql:// or postgres://.")
    address, _, query = rest.partition("?")
    options = [option for option in parse_qsl(query) if option[0] not in _FOREIGN_OPTIONS]
    return f"postgresql://{address}?{urlencode(options, quote_via=quote)}".rstrip("?")


def _discard_if_closed(connection: Any, *_: object) -> None:
    # After a restart of PostgreSQL, this spares the next request on each connection an error.
    if connection.driver_connection.is_closed():
        raise exc.DisconnectionError


@asynccontextmanager
async def _connected(engine: AsyncEngine) -> AsyncIterator[Connection]:
    try:
        async with engine.begin() as connection:
            yield connection
    except Exception as error:
        if cause := _outage(error):
            raise Unavailable(f"PostgreSQL is unavailable: {cause}.") from error
        raise


def _outage(error: BaseException | None) -> str | None:
    """What took the database away, or None if the error is of another kind."""
    if isinstance(error, TimeoutError | exc.TimeoutError):
        return _STATEMENT_TIMED_OUT
    if isinstance(error, OSError):
        return "it cannot be reached"
    if isinstance(error, asyncpg.PostgresError):
        return str(error.args[0]) if str(error.sqlstate).startswith(_OUTAGE_STATES) else None
    if isinstance(error, asyncpg.InterfaceError | asyncpg.InternalClientError):
        return None if isinstance(error, ValueError) else "the connection was lost"
    return _outage(error.__cause__) if error else None
