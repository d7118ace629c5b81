"""What ingest noted about a range of days."""

from collections.abc import Mapping
from datetime import date

from sqlalchemy import func, select

from app.db.database import Database, sql
from app.db.tables import ingest_notes, server_days
from app.domain.quality import DayFacts
from app.domain.ranges import DayRange

_COUNT_NOTES = sql("count_notes")


async def day_facts(db: Database, server_id: int, days: DayRange) -> DayFacts:
    query = select(
        func.max(server_days.c.longest_session_seconds),
        func.max(server_days.c.largest_session_calls),
        func.min(server_days.c.lowest_identity_id),
        func.max(server_days.c.highest_identity_id),
        func.sum(server_days.c.tasks),
    ).where(server_days.c.server_id == server_id, server_days.c.day.between(days.first, days.last))
    return DayFacts(*(int(value or 0) for value in (await db.rows(query))[0]))


async def note_counts(db: Database, server_id: int, days: DayRange) -> dict[str, int]:
    query = select(ingest_notes.c.note, func.sum(ingest_notes.c.count)).where(
        ingest_notes.c.server_id == server_id, ingest_notes.c.day.between(days.first, days.last)
    )
    return {note: int(count) for note, count in await db.rows(query.group_by(ingest_notes.c.note))}


async def count_notes(db: Database, server_id: int, day: date, notes: Mapping[str, int]) -> None:
    counted = {"notes": list(notes), "counts": list(notes.values())}
    await db.rows(_COUNT_NOTES, {"server_id": server_id, "day": day} | counted)
