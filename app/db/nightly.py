"""What the nightly pass reads and writes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date

from sqlalchemy import delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from app.db.binary_copy import INSTANT, RowFormat, copy_out
from app.db.database import Connection, Database, allow_large_sorts, arrays, columns_for, sql
from app.db.locks import lock_server
from app.db.tables import server_days, tool_pairs
from app.domain.clock import DAY, midnight
from app.domain.columns import Columns
from app.domain.counters import NIGHTLY_COUNTERS
from app.domain.jobs import Unit
from app.domain.ranges import DayRange
from app.domain.sequences import RETRY_WINDOW, DayWalk

_PASS_DAYS = sql("pass_days")
_INSERT_PAIRS = sql("insert_pairs")
_ASSIGN = sql(
    "assign_nightly",
    counters=", ".join(NIGHTLY_COUNTERS),
    arrays=", ".join(f"CAST(:{name} AS bigint[])" for name in NIGHTLY_COUNTERS),
    sums=", ".join(f"sum({name})" for name in NIGHTLY_COUNTERS),
    assignments=", ".join(f"{name} = excluded.{name}" for name in NIGHTLY_COUNTERS),
)
_WALKED = RowFormat(
    {
        "sequence": "i8",
        "started_at": INSTANT,
        "args_key": "i8",
        "duration_ms": "f8",
        "tool_id": "i4",
        "client_id": "i4",
        "result": "i2",
    }
)


@dataclass(frozen=True)
class DayState:
    version: int = 0
    covered_version: int | None = None
    sealed: bool = False

    @property
    def due(self) -> bool:
        return not self.sealed and self.covered_version != self.version


async def pass_days(
    db: Database, first: date | None, last: date, *, only_due: bool, server_id: int | None = None
) -> list[tuple[int, date]]:
    """(server id, day) for each day that the pass may cover, oldest first."""
    bounds = {"first": first, "last": last, "only_due": only_due, "server_id": server_id}
    return [(row.server_id, row.day) for row in await db.rows(_PASS_DAYS, bounds)]


async def due_days(connection: Connection, server_id: int, last: date) -> list[date]:
    bounds = {"first": None, "last": last, "only_due": True, "server_id": server_id}
    return [row.day for row in await connection.execute(_PASS_DAYS, bounds)]


async def uncovered_days(db: Database, last: date) -> list[Unit]:
    """The due days that the pass has never reached, as against those that a late call reopened."""
    bounds = {"first": None, "last": last, "only_due": True, "server_id": None}
    return [Unit(*row[:2]) for row in await db.rows(_PASS_DAYS, bounds) if not row.covered]


async def make_due(db: Database, server_id: int, days: DayRange) -> list[date]:
    """Make the range's unsealed days due again, and list them."""
    async with db.transaction() as connection:
        await lock_server(connection, server_id)
        raised = update(server_days).values(version=server_days.c.version + 1)
        in_range = server_days.c.day.between(days.first, days.last)
        await connection.execute(
            raised.filter_by(server_id=server_id, sealed=False).where(in_range)
        )
        return [
            day for day in await due_days(connection, server_id, days.last) if day >= days.first
        ]


async def earliest_day(connection: Connection, server_id: int) -> date | None:
    """The day of the server's earliest call."""
    earliest = select(func.min(server_days.c.day)).filter_by(server_id=server_id)
    day: date | None = await connection.scalar(earliest.where(server_days.c.calls > 0))
    return day


async def day_state(connection: Connection, server_id: int, day: date) -> DayState:
    query = select(*columns_for(DayState, server_days)).filter_by(server_id=server_id, day=day)
    return DayState(*(await connection.execute(query)).first() or ())


async def stream_day(
    connection: Connection,
    server_id: int,
    day: date,
    consume: Callable[[Columns], Awaitable[None]],
    *,
    trust_sessions: bool,
) -> None:
    """The day's calls and the next day's first 30 s, in sequence order."""
    sequence = "coalesce(nullif(session_key, 0), identity_id)" if trust_sessions else "identity_id"
    await allow_large_sorts(connection)
    await copy_out(
        connection,
        f"SELECT CAST({sequence} AS bigint), {', '.join(_WALKED.names[1:])} FROM calls"
        " WHERE server_id = $1 AND started_at >= $2 AND started_at < $3"
        " ORDER BY 1, started_at, arrival",
        server_id,
        midnight(day),
        midnight(day + DAY) + RETRY_WINDOW,
        row_format=_WALKED,
        consume=consume,
    )


async def save_day(
    connection: Connection,
    server_id: int,
    day: date,
    walk: DayWalk,
    *,
    version: int,
    id_per_request: bool,
) -> None:
    key = {"server_id": server_id, "day": day}
    await connection.execute(delete(tool_pairs).filter_by(**key))
    for statement, columns in ((_ASSIGN, walk.counters), (_INSERT_PAIRS, walk.pairs)):
        if columns:
            await connection.execute(statement, key | arrays(columns))
    covered = {"covered_version": version, "id_per_request": id_per_request}
    cover = insert(server_days).values(key | covered)
    await connection.execute(
        cover.on_conflict_do_update(constraint=server_days.primary_key, set_=covered)
    )
