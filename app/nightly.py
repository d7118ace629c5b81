"""The nightly pass over one server's day: retries, first-call success and tool pairs."""

import asyncio
from datetime import date, datetime

from app.db import nightly as stored
from app.db.database import Connection, Database
from app.db.locks import claim, lock_server
from app.domain.clock import DAY
from app.domain.columns import Columns
from app.domain.errors import BadInput
from app.domain.sequences import RETRY_WINDOW, DayWalk


def last_finished_day(now: datetime) -> date:
    """A day's last call can be retried until 30 s past midnight."""
    return (now - RETRY_WINDOW).date() - DAY


def require_finished(day: date, now: datetime) -> None:
    if day > last_finished_day(now):
        raise BadInput(f"{day} is not over: a day can be walked from 30 s after it ends.", "to")


async def walk_day(
    db: Database, server_id: int, day: date, now: datetime, *, again: bool = False
) -> bool:
    """Cover the day if it is due, or in any case with `again`. True if it was walked."""
    require_finished(day, now)
    async with db.transaction() as connection:
        await claim(connection, server_id, day.toordinal())
        # Read before the calls: one that commits in between leaves the day due, never lost.
        state = await stored.day_state(connection, server_id, day)
        if not (state.due or again):
            return False
        _refuse_if_sealed(state, day)
        walk = await _walk(connection, server_id, day, trust_sessions=True)
        if id_per_request := walk.has_id_per_request:
            walk = await _walk(connection, server_id, day, trust_sessions=False)

        await lock_server(connection, server_id)
        _refuse_if_sealed(await stored.day_state(connection, server_id, day), day)
        await stored.save_day(
            connection, server_id, day, walk, version=state.version, id_per_request=id_per_request
        )
    return True


def _refuse_if_sealed(state: stored.DayState, day: date) -> None:
    if state.sealed:
        raise BadInput(f"{day} is sealed: cleanup has removed the calls to walk.", "from")


async def _walk(
    connection: Connection, server_id: int, day: date, *, trust_sessions: bool
) -> DayWalk:
    walk = DayWalk(day)

    async def consume(chunk: Columns) -> None:
        # In a thread, because the worker may share its event loop with the API.
        await asyncio.to_thread(walk.add, chunk)

    await stored.stream_day(connection, server_id, day, consume, trust_sessions=trust_sessions)
    walk.finish()
    return walk
