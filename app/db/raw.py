"""Pages of raw calls and sessions. A place is (start in microseconds, tie-breaker)."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Select,
    Subquery,
    cast,
    func,
    literal_column,
    or_,
    select,
    true,
)

from app.db.database import Database
from app.db.names import name_of, named, one_of
from app.db.tables import (
    calls,
    clients,
    identities,
    identity_hours,
    server_hours,
    sessions,
    tool_hours,
    tools,
)
from app.domain.calls import ABSENT, Result
from app.domain.clock import HOUR, from_micros
from app.domain.ranges import DayRange
from app.domain.raw import Call, CallFilter, Session
from app.domain.sequences import RETRY_WINDOW
from app.domain.text import key_of

Place = tuple[int, ...]
_COUNTER_OF = dict(
    zip(
        Result, ("ok", "empties", "bad_args", "tool_errors", "crashes", "rate_limited"), strict=True
    )
)


def micros(instant: ColumnElement[Any]) -> ColumnElement[int]:
    return cast(func.extract("epoch", instant) * 1_000_000, BigInteger)


def _before(
    start: ColumnElement[Any], tie: ColumnElement[int], place: Place
) -> ColumnElement[bool]:
    at = from_micros(place[0])
    return (start <= at) & ((start < at) | (tie < cast(place[1], BigInteger)))


def _named(rows: Any, server_id: int, wanted: CallFilter) -> list[ColumnElement[bool]]:
    """The filter's conditions on whichever name columns the rows have."""
    return [
        named(rows.c[column], table, server_id, names)
        for column, table, names in (
            ("tool_id", tools, wanted.tools),
            ("client_id", clients, wanted.clients),
            ("identity_id", identities, (wanted.identity,) if wanted.identity else ()),
        )
        if names and column in rows.c
    ]


def _of_session(server_id: int, key: int) -> Subquery:
    # The offset keeps the planner on the session index, whatever order is asked for.
    own = select(calls).filter_by(server_id=server_id, session_key=key)
    return own.where(calls.c.session_key != literal_column(str(ABSENT))).offset(0).subquery()


async def _read_calls(db: Database, server_id: int, page: Select[Any]) -> list[Call]:
    row = page.subquery().c
    session = select(sessions.c.name).filter_by(server_id=server_id, key=row.session_key)
    query = select(
        row.server_id,
        row.arrival,
        micros(row.started_at),
        name_of(tools, server_id, row.tool_id),
        name_of(clients, server_id, row.client_id),
        session.scalar_subquery(),
        name_of(identities, server_id, row.identity_id),
        *row["duration_ms", "result", "response_bytes", "attempt", "args_key"],
    )
    return sorted((Call(*found) for found in await db.rows(query)), key=lambda call: call.place)


async def newest_calls(
    db: Database, server_id: int, wanted: CallFilter, before: Place | None, limit: int
) -> list[Call]:
    rows = _of_session(server_id, key_of(wanted.session_id)) if wanted.session_id else calls
    page = select(rows).where(rows.c.server_id == server_id, *_named(rows, server_id, wanted))
    if wanted.outcomes:
        page = page.where(rows.c.result.in_(list(map(int, wanted.results))))
    if before:
        page = page.where(_before(rows.c.started_at, rows.c.arrival, before))
    page = page.order_by(rows.c.started_at.desc(), rows.c.arrival.desc()).limit(limit)
    if not wanted.session_id and wanted != CallFilter():
        # The counters say which hours hold a match, so a rare one does not cost a scan of all.
        hours = _matching_hours(server_id, wanted, before)
        in_hour = calls.c.started_at >= hours.c.hour, calls.c.started_at < hours.c.hour + HOUR
        hourly = page.where(*in_hour).lateral()
        page = select(hourly).select_from(hours.join(hourly, true())).limit(limit)
        page = page.order_by(
            hours.c.hour.desc(), hourly.c.started_at.desc(), hourly.c.arrival.desc()
        )
    return (await _read_calls(db, server_id, page))[::-1]


def _matching_hours(server_id: int, wanted: CallFilter, before: Place | None) -> Subquery:
    hours = select(tool_hours.c.hour).distinct().where(tool_hours.c.server_id == server_id)
    hours = hours.where(*_named(tool_hours, server_id, wanted))
    if wanted.outcomes:
        hours = hours.where(or_(*(tool_hours.c[_COUNTER_OF[one]] > 0 for one in wanted.results)))
    if wanted.identity:
        known = select(identities.c.id).filter_by(server_id=server_id, name=wanted.identity)
        seen = select(identity_hours.c.at).filter_by(
            server_id=server_id, identity_id=known.scalar_subquery()
        )
        unread = select(server_hours.c.hour).filter_by(server_id=server_id)
        unread = unread.where(server_hours.c.version != server_hours.c.covered_version)
        hours = hours.where(known.exists(), tool_hours.c.hour.in_(seen.union(unread)))
    if before:
        hours = hours.where(tool_hours.c.hour <= from_micros(before[0]))
    return hours.order_by(tool_hours.c.hour.desc()).subquery()


async def session_calls(
    db: Database, session: Session, after: Place | None, limit: int
) -> list[Call]:
    """Oldest first."""
    page = _later_in_session(session, after)
    return await _read_calls(db, session.server_id, page.limit(limit))


async def possible_retries(db: Database, session: Session, last: Call) -> list[Call]:
    """Each tool's next call after `last`, as far as it could retry a call up to there."""
    later = _later_in_session(session, last.place).subquery()
    nth = func.row_number().over(
        partition_by=later.c.tool_id, order_by=(later.c.started_at, later.c.arrival)
    )
    soon = select(later, nth.label("nth")).where(
        later.c.started_at <= last.started_at + RETRY_WINDOW
    )
    return await _read_calls(db, session.server_id, select(soon.subquery()).filter_by(nth=1))


def _later_in_session(session: Session, after: Place | None) -> Select[Any]:
    rows = _of_session(session.server_id, session.key)
    page = select(rows).order_by(rows.c.started_at, rows.c.arrival)
    if after:
        page = page.where(~_before(rows.c.started_at, rows.c.arrival, (after[0], after[1] + 1)))
    return page


def _sessions(server_id: int) -> Select[*tuple[Any, ...]]:
    return select(
        sessions.c.server_id,
        sessions.c.key,
        micros(sessions.c.started_at),
        sessions.c.name,
        sessions.c.last_call_at,
        sessions.c.calls,
        name_of(clients, server_id, sessions.c.client_id),
        name_of(identities, server_id, sessions.c.identity_id),
    ).where(sessions.c.server_id == server_id)


async def find_session(db: Database, server_id: int, name: str) -> Session | None:
    rows = await db.rows(_sessions(server_id).where(sessions.c.key == key_of(name)))
    return Session(*rows[0]) if rows else None


async def newest_sessions(
    db: Database,
    server_id: int,
    wanted: CallFilter,
    days: DayRange | None,
    before: Place | None,
    limit: int,
) -> list[Session]:
    query = _sessions(server_id).where(*_named(sessions, server_id, wanted))
    if wanted.identity:
        query = query.where(sessions.c.identity_id != literal_column(str(ABSENT)))
    if wanted.clients:
        known = select(clients).filter_by(server_id=server_id)
        query = query.where(known.where(clients.c.name == one_of(wanted.clients)).exists())
    if days:
        query = query.where(sessions.c.started_at >= days.start, sessions.c.started_at < days.end)
    if before:
        query = query.where(_before(sessions.c.started_at, sessions.c.key, before))
    query = query.order_by(sessions.c.started_at.desc(), sessions.c.key.desc()).limit(limit)
    return [Session(*row) for row in await db.rows(query)]
