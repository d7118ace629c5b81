"""Which hours are due, their raw events, and the figures kept of them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import astuple
from sqlalchemy import (
    ARRAY,
    BigInteger,
    Exists,
    Select,
    any_,
    delete,
    func,
    literal,
    literal_column,
    select,
    union,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from app.db.binary_copy import INSTANT, RowFormat, copy_out
from app.db.counters import among
from app.db.database import Connection, Database, allow_large_sorts, driver, sql
from app.db.tables import (
    detection_progress,
    identities,
    identity_hours,
    model_calls,
    server_days,
    server_hours,
    sessions,
)
from app.domain.calls import Result
from app.domain.clock import HOUR
from app.domain.columns import Columns
from app.domain.evasion.hours import IdentityHour
from app.domain.jobs import Unit

_EVENTS = sql("hour_events").text
_EVENT_FORMAT = RowFormat(
    {"identity_id": "i4", "at": INSTANT}
    | dict.fromkeys(("session_key", "task_key", "args_key", "tokens"), "i8")
    | {"tool_id": "i4", "attempt": "i4", "result": "i2", "source": "i2"}
)
_FIELDS = IdentityHour.__struct_fields__
_due = server_hours.c.version != server_hours.c.covered_version


async def servers_to_watch(
    db: Database, until: datetime, *, only_behind: bool = False
) -> list[Unit]:
    """Servers with an hour before `until` that is due or not judged."""
    behind = select(detection_progress.c.server_id).where(detection_progress.c.next_hour < until)
    due = select(server_hours.c.server_id).where(_due, server_hours.c.hour < until)
    if only_behind:
        due = due.where(server_hours.c.server_id.not_in(select(detection_progress.c.server_id)))
    return [Unit(*row) for row in await db.rows(union(behind, due))]


async def due_hours(connection: Connection, server_id: int, until: datetime) -> list[datetime]:
    query = select(server_hours.c.hour).filter_by(server_id=server_id)
    query = query.where(_due, server_hours.c.hour < until).order_by(server_hours.c.hour)
    return list(await connection.scalars(query))


def _sealed(server_id: int, hour: datetime) -> Exists:
    day = select(server_days.c.day).filter_by(server_id=server_id, day=hour.date(), sealed=True)
    return day.exists()


async def is_sealed(connection: Connection, server_id: int, hour: datetime) -> bool:
    return bool(await connection.scalar(select(_sealed(server_id, hour))))


async def hour_state(connection: Connection, server_id: int, hour: datetime) -> tuple[int, bool]:
    """The hour's version, and whether its figures have to be assigned."""
    query = select(server_hours.c.version, _due & ~_sealed(server_id, hour))
    row = (await connection.execute(query.filter_by(server_id=server_id, hour=hour))).first()
    return (row[0], row[1]) if row else (0, False)


async def stream_events(
    connection: Connection,
    server_id: int,
    hour: datetime,
    lookback: timedelta,
    identity_ids: Sequence[int] | None,
    consume: Callable[[Columns], Awaitable[None]],
) -> None:
    await allow_large_sorts(connection)
    bounds = hour - lookback, hour, hour + HOUR
    await copy_out(
        connection,
        _EVENTS,
        server_id,
        *bounds,
        identity_ids,
        row_format=_EVENT_FORMAT,
        consume=consume,
    )


async def sessions_begun_before(
    connection: Connection, server_id: int, keys: list[int], hour: datetime
) -> list[int]:
    wanted = any_(literal(keys, ARRAY(BigInteger)))
    called = select(sessions.c.key).filter_by(server_id=server_id).where(sessions.c.key == wanted)
    # The addition keeps the planner off the index by time, which would read every older session.
    called = called.where(sessions.c.started_at + HOUR < hour + HOUR)
    # A failed model call begins a session too.
    model = model_calls.c
    failed = select(model.session_key).where(
        model.server_id == server_id,
        model.started_at + HOUR < hour + HOUR,
        model.result > literal_column(str(int(Result.EMPTY))),
        model.session_key == wanted,
    )
    return list(await connection.scalars(union(called, failed)))


async def assign_hour(
    connection: Connection, server_id: int, hour: datetime, figures: Collection[IdentityHour]
) -> None:
    await connection.execute(delete(identity_hours).filter_by(server_id=server_id, at=hour))
    await (await driver(connection)).copy_records_to_table(
        identity_hours.name,
        records=[(server_id, *astuple(one)) for one in figures],
        columns=["server_id", *_FIELDS],
    )
    seen = update(identities).filter_by(server_id=server_id)
    await connection.execute(
        seen.where(among(identities.c.id, [one.identity_id for one in figures])).values(
            first_seen_at=func.least(identities.c.first_seen_at, hour),
            last_seen_at=func.greatest(identities.c.last_seen_at, hour),
        )
    )
    rewind = insert(detection_progress).values(server_id=server_id, next_hour=hour)
    earlier = {"next_hour": func.least(detection_progress.c.next_hour, hour)}
    await connection.execute(
        rewind.on_conflict_do_update(index_elements=["server_id"], set_=earlier)
    )


async def cover_hour(connection: Connection, server_id: int, hour: datetime, version: int) -> None:
    chosen = update(server_hours).filter_by(server_id=server_id, hour=hour)
    await connection.execute(chosen.values(covered_version=version))


async def next_hour_to_judge(connection: Connection, server_id: int) -> datetime | None:
    query = select(detection_progress.c.next_hour).filter_by(server_id=server_id)
    hour: datetime | None = await connection.scalar(query)
    return hour


async def set_next_hour(connection: Connection, server_id: int, hour: datetime) -> None:
    chosen = update(detection_progress).filter_by(server_id=server_id)
    await connection.execute(chosen.values(next_hour=hour))


async def active_hours(connection: Connection, server_id: int, start: datetime) -> list[datetime]:
    query = select(server_hours.c.hour).filter_by(server_id=server_id)
    return sorted(await connection.scalars(query.where(server_hours.c.hour >= start)))


def _hours(server_id: int, start: datetime, end: datetime) -> Select[*tuple[Any, ...]]:
    query = select(*identity_hours.c[_FIELDS]).where(identity_hours.c.server_id == server_id)
    return query.where(identity_hours.c.at >= start, identity_hours.c.at < end)


async def read_hour(
    connection: Connection, server_id: int, hour: datetime
) -> tuple[dict[int, IdentityHour], dict[int, datetime]]:
    """By identity: its figures, and when it was first seen."""
    first_seen = select(identities.c.first_seen_at).filter_by(
        server_id=server_id, id=identity_hours.c.identity_id
    )
    query = _hours(server_id, hour, hour + HOUR).add_columns(first_seen.scalar_subquery())
    rows = (await connection.execute(query)).all()
    return {row[1]: IdentityHour(*row[:-1]) for row in rows}, {row[1]: row[-1] for row in rows}


async def hours_by_identity(
    connection: Connection,
    server_id: int,
    identity_ids: Collection[int],
    start: datetime,
    end: datetime,
) -> AsyncIterator[list[IdentityHour]]:
    """Each identity's hours, oldest first, holding few identities' at a time."""
    query = _hours(server_id, start, end).where(among(identity_hours.c.identity_id, identity_ids))
    own: list[IdentityHour] = []
    async with connection.stream(query.order_by(*identity_hours.c["identity_id", "at"])) as rows:
        async for part in rows.partitions(5_000):
            for row in part:
                if own and own[0].identity_id != row[1]:
                    yield own
                    own = []
                own.append(IdentityHour(*row))
    if own:
        yield own


async def hours_of(
    db: Database, server_id: int, identity_id: int, start: datetime, end: datetime
) -> list[IdentityHour]:
    query = _hours(server_id, start, end).filter_by(identity_id=identity_id)
    return [IdentityHour(*row) for row in await db.rows(query.order_by(identity_hours.c.at))]
