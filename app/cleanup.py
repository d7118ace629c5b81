"""Removing raw events past a server's retention, without changing a figure."""

import asyncio
import time
from collections.abc import Callable
from datetime import date, datetime

from app.db import cleanup as stored
from app.db.database import Connection, Database
from app.db.detection.hours import due_hours, next_hour_to_judge
from app.db.erasure import unfinished
from app.db.locks import lock_server
from app.db.nightly import due_days
from app.domain.clock import DAY, HOUR, midnight
from app.domain.errors import BadInput
from app.domain.ranges import DayRange, Step

# Resting three times as long as a step took leaves ingest most of the database.
_REST_FACTOR = 3


async def clean_server(db: Database, server_id: int, now: datetime) -> int:
    """Seal what may go, delete what is sealed, and say how many events went."""
    await stored.forget_old_denials(db, server_id, now.date())
    if await unfinished(db, server_id):
        # Sealing would fix for good whatever was counted from half-moved sessions.
        raise BadInput("An erasure was interrupted: run it again, and cleanup will go on.")
    await _seal_finished_days(db, server_id, now.date())
    deleted = 0
    for day in await stored.days_to_delete(db, server_id):
        # By the hour, so that a step does not wade through the rows that earlier ones deleted.
        for start in DayRange(day, day).instants(Step.HOUR):
            while True:
                began = time.monotonic()
                if not (count := await stored.delete_step(db, server_id, start, start + HOUR)):
                    break
                deleted += count
                await asyncio.sleep((time.monotonic() - began) * _REST_FACTOR)
        await stored.mark_cleaned(db, server_id, day)
    return deleted


async def _seal_finished_days(db: Database, server_id: int, today: date) -> None:
    async with db.transaction() as connection:
        # Ingest takes the same lock, so nothing can arrive between the check and the seal.
        await lock_server(connection, server_id)
        due = set(await due_days(connection, server_id, today))
        watched = await _days_still_watched(connection, server_id, today)
        finished: list[date] = []
        expired = await stored.expired_days(connection, server_id, today)
        for day in expired:
            # A day's pass reads the start of the next, which must stay until that day is sealed.
            before = day - DAY
            if watched(day):
                continue
            if (
                day not in due
                and before not in due
                and (before in finished or before not in expired)
            ):
                finished.append(day)
        if finished:
            await stored.seal(connection, server_id, finished)


async def _days_still_watched(
    connection: Connection, server_id: int, today: date
) -> Callable[[date], bool]:
    """Whether the identities job still needs a day. An hour also reads the one before."""
    due = await due_hours(connection, server_id, midnight(today))
    needed = {at.date() for hour in due for at in (hour, hour - HOUR)}
    unjudged = await next_hour_to_judge(connection, server_id)
    return lambda day: day in needed or bool(unjudged and (unjudged - HOUR).date() <= day)
