"""Sealing days past retention, and deleting their raw events."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from sqlalchemy import ColumnElement, Date, Select, func, literal, select, union, update

from app.db.database import Connection, Database
from app.db.servers import delete_some
from app.db.tables import calls, denials, model_calls, server_days, servers, tasks
from app.db.tables.events import time_column
from app.domain.clock import midnight

_days = server_days.c
_RAW_EVENTS = [(table, time_column(table)) for table in (calls, model_calls, tasks)]
_LEFT_TO_DELETE = _days.sealed & ~_days.cleaned
_DENIALS_KEPT_FOR = timedelta(days=90)


def _expired(today: date) -> ColumnElement[bool]:
    past_retention = _days.day < literal(today, Date) - servers.c.retention_days
    held = func.coalesce(servers.c.sealing_held_through >= today, False)
    return (
        past_retention & ~held & (_days.calls + _days.tasks + _days.model_calls > 0) & ~_days.sealed
    )


def _old_denials(today: date) -> ColumnElement[bool]:
    return denials.c.hour < midnight(today) - _DENIALS_KEPT_FOR


def _days_where(server_id: int, condition: ColumnElement[bool]) -> Select[date]:
    query = select(_days.day).join(servers).where(servers.c.id == server_id, condition)
    return query.order_by(_days.day)


async def hold_sealing(db: Database, server_id: int, through: date | None) -> None:
    await db.rows(update(servers).filter_by(id=server_id).values(sealing_held_through=through))


async def servers_to_clean(db: Database, today: date) -> list[int]:
    query = select(_days.server_id).distinct().join(servers)
    with_old_denials = select(denials.c.server_id).where(_old_denials(today))
    either = union(query.where(_expired(today) | _LEFT_TO_DELETE), with_old_denials)
    return sorted(row[0] for row in await db.rows(either))


async def forget_old_denials(db: Database, server_id: int, today: date) -> None:
    while await delete_some(db, denials, denials.c.server_id == server_id, _old_denials(today)):
        pass


async def expired_days(connection: Connection, server_id: int, today: date) -> list[date]:
    return list(await connection.scalars(_days_where(server_id, _expired(today))))


async def seal(connection: Connection, server_id: int, days: Sequence[date]) -> None:
    chosen = update(server_days).filter_by(server_id=server_id).where(_days.day.in_(days))
    await connection.execute(chosen.values(sealed=True))
    latest = func.greatest(servers.c.last_sealed_day, max(days))
    await connection.execute(update(servers).filter_by(id=server_id).values(last_sealed_day=latest))


async def days_to_delete(db: Database, server_id: int) -> list[date]:
    return [row[0] for row in await db.rows(_days_where(server_id, _LEFT_TO_DELETE))]


async def delete_step(db: Database, server_id: int, start: datetime, end: datetime) -> int:
    return sum(
        [
            await delete_some(db, table, table.c.server_id == server_id, at >= start, at < end)
            for table, at in _RAW_EVENTS
        ]
    )


async def mark_cleaned(db: Database, server_id: int, day: date) -> None:
    await db.rows(update(server_days).filter_by(server_id=server_id, day=day).values(cleaned=True))
