"""Assigning an hour's figures from its raw events."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from app.db.database import Connection, Database
from app.db.detection import hours as stored
from app.db.locks import DETECTION, claim
from app.domain.columns import Columns
from app.domain.evasion.analysis import HourAnalysis
from app.domain.evasion.hours import IdentityHour
from app.domain.sequences import RETRY_WINDOW
from app.domain.servers import Server


@dataclass(frozen=True)
class AnalysedHour:
    figures: dict[int, IdentityHour]
    sessions: Columns | None
    # Kept only when some identities were asked for.
    events: list[Columns]


async def analyse_hour(
    connection: Connection,
    server: Server,
    hour: datetime,
    identity_ids: Sequence[int] | None = None,
) -> AnalysedHour:
    seconds = server.detection.reopen_seconds
    analysis, events = HourAnalysis(hour, seconds), []

    async def consume(chunk: Columns) -> None:
        if identity_ids:
            events.append(chunk)
        # In a thread, because the worker may share its event loop with the API.
        await asyncio.to_thread(analysis.add, chunk)

    lookback = max(timedelta(seconds=seconds), RETRY_WINDOW)
    await stored.stream_events(connection, server.id, hour, lookback, identity_ids, consume)
    keys = (await asyncio.to_thread(analysis.finish)).tolist()
    older = await stored.sessions_begun_before(connection, server.id, keys, hour) if keys else []
    return AnalysedHour(analysis.figures, analysis.settle(older), events)


async def assign_due_hours(db: Database, server: Server, until: datetime) -> int:
    async with db.transaction() as connection:
        due = await stored.due_hours(connection, server.id, until)
    for hour in due:
        async with db.transaction() as connection:
            await claim(connection, server.id, DETECTION)
            # Read before the events: one that commits in between leaves the hour due.
            version, needed = await stored.hour_state(connection, server.id, hour)
            if needed:
                figures = (await analyse_hour(connection, server, hour)).figures
                await stored.assign_hour(connection, server.id, hour, figures.values())
            await stored.cover_hour(connection, server.id, hour, version)
    return len(due)
