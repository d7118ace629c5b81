"""The statements of one ingest commit."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import asyncpg
import numpy as np
from sqlalchemy import Table, select
from sqlalchemy.dialects.postgresql import insert

from app.db.binary_copy import copy_in
from app.db.database import Connection, arrays, sql
from app.db.locks import server_gone
from app.db.tables import calls as calls_table
from app.db.tables import ingest_notes, model_calls, server_days, tasks
from app.db.tables.events import time_column
from app.domain.calls import ABSENT
from app.domain.clock import DAY_US
from app.domain.columns import Columns
from app.domain.counters import CALL_COUNTERS, count_calls
from app.domain.rollups import hours_made_due, summarize_days, summarize_sessions

_ADDED = (*CALL_COUNTERS, "sessions", "one_call_sessions")
_WIDE = {"response_bytes": "bigint[]", "latency": "text[]"}
_BEGIN = sql("begin_ingest")
_RAISE_HOURS = sql("raise_hours").text
_SAME_START = "AND started_at = timestamptz 'epoch' + micros * interval '1 microsecond'"
_STORED = {
    table: sql(
        "stored_events", table=table.name, same_start=_SAME_START if table is not tasks else ""
    )
    for table in (calls_table, model_calls, tasks)
}
_COUNT_EVENTS = {
    table: sql("count_events", counter=table.name, raise_hours=_RAISE_HOURS)
    for table in (model_calls, tasks)
}
_COUNT_CALLS = sql(
    "count_calls",
    raise_hours=_RAISE_HOURS,
    sent=", ".join(CALL_COUNTERS),
    arrays=", ".join(f"CAST(:{name} AS {_WIDE.get(name, 'int[]')})" for name in CALL_COUNTERS),
    or_zero=", ".join(
        f"coalesce({'CAST(latency AS numeric)' if name == 'latency' else name}, 0) AS {name}"
        for name in _ADDED
    ),
    counters=", ".join(_ADDED),
    sums=", ".join(f"sum({name})" for name in _ADDED),
    additions=", ".join(f"{name} = stored.{name} + excluded.{name}" for name in _ADDED),
)


class AlreadyStored(Exception):
    """An event of this commit was stored before, and the transaction is void."""


@dataclass(frozen=True)
class Ledger:
    first_arrival: int
    last_sealed_day: date | None
    names_epoch: int


async def begin_ingest(connection: Connection, server_id: int, count: int) -> Ledger:
    row = (await connection.execute(_BEGIN, {"server_id": server_id, "count": count})).first()
    if row is None:
        raise server_gone()
    return Ledger(row.first_arrival, row.last_sealed_day, row.names_epoch)


async def sealed_days(connection: Connection, server_id: int) -> list[date]:
    sealed = select(server_days.c.day).where(server_days.c.server_id == server_id)
    return list(await connection.scalars(sealed.where(server_days.c.sealed)))


async def find_stored(
    connection: Connection, table: Table, server_id: int, events: Columns
) -> list[int]:
    """The positions of the events that an earlier commit stored."""
    keys = arrays({"instants": events[time_column(table).name], "id_keys": events["id_key"]})
    return list(await connection.scalar(_STORED[table], {"server_id": server_id, **keys}))


async def store_events(
    connection: Connection, table: Table, server_id: int, events: Columns
) -> None:
    try:
        await copy_in(connection, table, events)
    except asyncpg.UniqueViolationError:
        raise AlreadyStored from None
    instants = events[time_column(table).name]
    common = {"server_id": server_id, "due_hours": hours_made_due(instants, events["identity_id"])}
    if table is calls_table:
        counted = {
            **arrays(count_calls(events)),
            **arrays(summarize_sessions(events), "session_"),
            **arrays(summarize_days(events), "day_"),
        }
        await connection.execute(_COUNT_CALLS, common | counted)
    else:
        days, counts = np.unique(instants // DAY_US, return_counts=True)
        counted = arrays({"days": days, "counts": counts} | _session_names(events))
        await connection.execute(_COUNT_EVENTS[table], common | counted)


def _session_names(events: Columns) -> Columns:
    none = np.empty(0, np.int64)
    keys, rows = np.unique(events.get("session_key", none), return_index=True)
    present = keys != ABSENT
    return {
        "session_keys": keys[present],
        "session_names": events.get("session", none)[rows[present]],
    }


async def add_notes(
    connection: Connection, server_id: int, day: date, notes: Mapping[str, int]
) -> None:
    rows = [{"server_id": server_id, "day": day, "note": n, "count": c} for n, c in notes.items()]
    add = insert(ingest_notes).values(rows)
    await connection.execute(
        add.on_conflict_do_update(
            constraint=ingest_notes.primary_key,
            set_={"count": ingest_notes.c.count + add.excluded.count},
        )
    )
