"""The statements of one ingest commit."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import asyncpg
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from app.db.binary_copy import copy_in
from app.db.database import Connection, arrays, sql
from app.db.locks import server_gone
from app.db.tables import calls as calls_table
from app.db.tables import ingest_notes, server_days
from app.domain.columns import Columns
from app.domain.counters import CALL_COUNTERS, count_calls
from app.domain.rollups import summarize_days, summarize_sessions

_ADDED = (*CALL_COUNTERS, "sessions", "one_call_sessions")
_WIDE = {"response_bytes": "bigint[]", "latency": "text[]"}
_BEGIN = sql("begin_ingest")
_STORED_CALLS = sql("stored_calls")
_COUNT_CALLS = sql(
    "count_calls",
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


async def begin_ingest(connection: Connection, server_id: int, count: int) -> Ledger:
    row = (await connection.execute(_BEGIN, {"server_id": server_id, "count": count})).first()
    if row is None:
        raise server_gone()
    return Ledger(row.first_arrival, row.last_sealed_day)


async def sealed_days(connection: Connection, server_id: int) -> list[date]:
    sealed = select(server_days.c.day).where(server_days.c.server_id == server_id)
    return list(await connection.scalars(sealed.where(server_days.c.sealed)))


async def find_stored(connection: Connection, server_id: int, calls: Columns) -> list[int]:
    """The positions of the calls that an earlier commit stored."""
    keys = arrays({name: calls[name] for name in ("started_at", "id_key")})
    return list(await connection.scalar(_STORED_CALLS, {"server_id": server_id, **keys}))


async def store_calls(connection: Connection, server_id: int, calls: Columns) -> None:
    try:
        await copy_in(connection, calls_table, calls)
    except asyncpg.UniqueViolationError:
        raise AlreadyStored from None
    await connection.execute(
        _COUNT_CALLS,
        {
            "server_id": server_id,
            **arrays(count_calls(calls)),
            **arrays(summarize_sessions(calls), "session_"),
            **arrays(summarize_days(calls), "day_"),
        },
    )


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
