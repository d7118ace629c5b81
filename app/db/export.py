"""Streaming a server's raw events, with their names, in the order in which they happened."""

from collections.abc import AsyncIterator, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Table, select

from app.db.database import Connection, Database
from app.db.tables import (
    calls,
    clients,
    identities,
    model_sessions,
    models,
    server_days,
    sessions,
    tools,
)
from app.db.tables.events import time_column
from app.domain.ranges import DayRange


async def stream_events(
    connection: Connection, table: Table, server_id: int, days: DayRange
) -> AsyncIterator[Sequence[Any]]:
    """Rows with the table's own columns, and a name beside each id."""
    at, query = time_column(table), select(table).where(table.c.server_id == server_id)
    for label, names in (
        ("tool", tools),
        ("client", clients),
        ("identity", identities),
        ("model", models),
    ):
        if (column := table.c.get(f"{label}_id")) is not None:
            named = (names.c.server_id == server_id) & (names.c.id == column)
            query = query.outerjoin(names, named).add_columns(names.c.name.label(label))
    if "session_key" in table.c:
        names = sessions if table is calls else model_sessions
        name = select(names.c.name).filter_by(server_id=server_id, key=table.c.session_key)
        query = query.add_columns(name.scalar_subquery().label("session"))
    query = query.where(at >= days.start, at < days.end)
    async with connection.stream(
        query.order_by(at, table.c.get("arrival", table.c.id_key))
    ) as rows:
        async for part in rows.partitions(5_000):
            yield part


async def active_days(db: Database, server_id: int, days: DayRange) -> dict[date, bool]:
    """The days with calls, oldest first, and whether each one's raw events are gone."""
    day = server_days.c
    query = select(day.day, day.sealed).where(day.server_id == server_id, day.calls > 0)
    query = query.where(day.day.between(days.first, days.last))
    return {row.day: row.sealed for row in await db.rows(query.order_by(day.day))}
