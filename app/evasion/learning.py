"""Learning baselines: each day for those still missing, and on request."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from app.db.database import Connection, Database
from app.db.detection import baselines as stored
from app.db.detection.hours import hours_by_identity, hours_of
from app.db.detection.incidents import incidents_since
from app.db.locks import DETECTION, claim
from app.domain.clock import DAY
from app.domain.evasion.baselines import Baseline, BaselineGap, Span, explain_gap, learn
from app.domain.evasion.hours import Ratio
from app.domain.evasion.identities import Identity
from app.domain.evasion.incidents import paged_spans
from app.domain.ranges import DayRange
from app.domain.servers import Server

Paged = Callable[[int], list[Span]]


def window_before(server: Server, at: datetime) -> DayRange:
    return DayRange(at.date() - server.detection.baseline_days * DAY, at.date() - DAY)


async def learn_missing(
    connection: Connection,
    server: Server,
    midnight: datetime,
    known: dict[int, list[Baseline]],
    paged: Paged,
    now: datetime,
) -> None:
    """Add to `known` what the days just ended give."""
    window = window_before(server, midnight)
    possible = await stored.learnable_ratios(
        connection, server.id, window, server.detection, window.start + DAY
    )
    missing = {
        key: sorted(set(ratios).difference(one.ratio for one in known.get(key, ())))
        for key, ratios in possible.items()
    }
    for key, learned in (await _learn(connection, server, window, missing, paged, now)).items():
        known[key] = [*known.get(key, ()), *learned]


async def rebaseline(
    db: Database, server: Server, window: DayRange, only: Identity | None, now: datetime
) -> list[int]:
    """Replace each baseline that the window gives one for, and list those identities."""
    async with db.transaction() as connection:
        await claim(connection, server.id, DETECTION)
        wanted = await stored.learnable_ratios(
            connection, server.id, window, server.detection, window.end
        )
        wanted = {only.id: wanted.get(only.id, [])} if only else wanted
        paged = await _paged(connection, server, window)
        return list(await _learn(connection, server, window, wanted, paged, now))


async def explain_gaps(
    db: Database, server: Server, identity: Identity, missing: Sequence[Ratio], now: datetime
) -> list[BaselineGap]:
    window = window_before(server, now + DAY)
    async with db.transaction() as connection:
        paged = (await _paged(connection, server, window))(identity.id)
    recent = await hours_of(db, server.id, identity.id, window.start, window.end)
    days_known = (now.date() - (identity.first_seen_at or now).date()).days
    return [explain_gap(ratio, recent, days_known, server.detection, paged) for ratio in missing]


async def _paged(connection: Connection, server: Server, window: DayRange) -> Paged:
    incidents = await incidents_since(connection, server.id, window.start)
    return lambda key: paged_spans(one for one in incidents if one.identity_id == key)


async def _learn(
    connection: Connection,
    server: Server,
    window: DayRange,
    wanted: Mapping[int, list[Ratio]],
    paged: Paged,
    now: datetime,
) -> dict[int, list[Baseline]]:
    learned = {}
    if ids := [key for key, ratios in wanted.items() if ratios]:
        async for hours in hours_by_identity(connection, server.id, ids, window.start, window.end):
            key = hours[0].identity_id
            if found := learn(hours, wanted[key], window, server.detection, paged(key), now):
                learned[key] = found
        await stored.save_baselines(connection, server.id, learned)
    return learned
