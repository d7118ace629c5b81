"""Finding, listing and muting identities."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Double,
    Integer,
    any_,
    cast,
    func,
    literal,
    select,
    tuple_,
    union_all,
    update,
)

from app.db.counters import among
from app.db.database import Connection, Database, columns_for
from app.db.tables import identities, identity_hours, model_sessions, sessions
from app.domain.evasion.identities import Identity, IdentityOrder, IdentityTotals
from app.domain.ranges import DayRange

_COLUMNS = columns_for(Identity, identities)
# Ascending, then by name. Those with no value come last.
_SORT_KEYS = {
    IdentityOrder.DEVIATION: -identities.c.deviation,
    IdentityOrder.LAST_SEEN: -func.extract("epoch", identities.c.last_seen_at),
    IdentityOrder.NAME: literal(0),
}


async def find_identity(db: Database, server_id: int, name: str) -> Identity | None:
    rows = await db.rows(select(*_COLUMNS).filter_by(server_id=server_id, name=name))
    return Identity(*rows[0]) if rows else None


async def identities_by_id(
    db: Database, server_id: int, ids: Collection[int]
) -> dict[int, Identity]:
    rows = await db.rows(
        select(*_COLUMNS).filter_by(server_id=server_id).where(among(identities.c.id, ids))
    )
    return {row.id: Identity(*row) for row in rows}


async def list_identities(
    db: Database,
    server_id: int,
    search: str,
    order: IdentityOrder,
    after: tuple[float, str] | None,
    limit: int,
) -> list[tuple[Identity, tuple[float, str]]]:
    """Each with its place in the order."""
    place = func.coalesce(cast(_SORT_KEYS[order], Double), 1.0), identities.c.name.collate("C")
    query = select(*_COLUMNS, place[0]).where(identities.c.server_id == server_id)
    if search:
        query = query.where(identities.c.name.icontains(search, autoescape=True))
    if after:
        query = query.where(tuple_(*place) > after)
    rows = await db.rows(query.order_by(*place).limit(limit))
    return [(Identity(*row[:-1]), (row[-1], row.name)) for row in rows]


async def identity_totals(
    db: Database, server_id: int, ids: Collection[int], days: DayRange
) -> dict[int, IdentityTotals]:
    hour = identity_hours.c
    sums = [
        cast(func.sum(column), BigInteger) for column in columns_for(IdentityTotals, identity_hours)
    ]
    query = select(hour.identity_id, *sums).where(
        hour.server_id == server_id,
        among(hour.identity_id, ids),
        hour.at >= days.start,
        hour.at < days.end,
    )
    return {
        row[0]: IdentityTotals(*row[1:]) for row in await db.rows(query.group_by(hour.identity_id))
    }


async def mute(db: Database, identity: Identity, until: datetime | None) -> None:
    chosen = update(identities).filter_by(server_id=identity.server_id, id=identity.id)
    await db.rows(chosen.values(muted_until=until))


async def save_deviations(
    connection: Connection, server_id: int, deviations: Mapping[int, float]
) -> None:
    arrays = (
        literal(list(deviations), ARRAY(Integer)),
        literal([*deviations.values()], ARRAY(Double)),
    )
    sent = func.unnest(*arrays).table_valued("id", "deviation").render_derived()
    chosen = update(identities).where(
        identities.c.server_id == server_id, identities.c.id == sent.c.id
    )
    await connection.execute(chosen.values(deviation=sent.c.deviation))


async def session_names(connection: Connection, server_id: int, keys: list[int]) -> dict[int, str]:
    wanted: Any = any_(literal(keys, ARRAY(BigInteger)))
    parts = (
        select(table.c.key, table.c.name).where(
            table.c.server_id == server_id, table.c.key == wanted
        )
        for table in (sessions, model_sessions)
    )
    return {row[0]: row[1] for row in await connection.execute(union_all(*parts))}
