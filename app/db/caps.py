"""Stored caps, tool restrictions and counts of denials."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert

from app.db.database import Database, sql
from app.db.tables.detection import caps, denials, tool_restrictions
from app.domain.caps import (
    EVERYONE,
    NO_CAPS,
    Caps,
    DenialCount,
    DenialKey,
    DenialReason,
    Policy,
    ToolRestriction,
    effective_caps,
)

_LIMITS = [caps.c[name] for name in Caps._fields]
_COUNT_DENIALS = sql("count_denials")


async def caps_by_identity(db: Database, server_id: int, *only: str) -> dict[str, Caps]:
    query = select(caps.c.identity, *_LIMITS).filter_by(server_id=server_id)
    if only:
        query = query.where(caps.c.identity.in_(only))
    return {row[0]: Caps(*row[1:]) for row in await db.rows(query)}


async def identity_caps(db: Database, server_id: int, identity: str) -> Caps:
    """The caps that bind an identity: its own, and the server's where it has none."""
    return effective_caps(await caps_by_identity(db, server_id, EVERYONE, identity), identity)


async def change_caps(
    db: Database, server_id: int, identity: str, changes: Mapping[str, int | None]
) -> Caps:
    key = {"server_id": server_id, "identity": identity}
    upsert = (
        insert(caps)
        .values(**key, **changes)
        .on_conflict_do_update(index_elements=list(key), set_={**key, **changes})
        .returning(*_LIMITS)
    )
    async with db.transaction() as connection:
        changed = Caps(*(await connection.execute(upsert)).one())
        if changed == NO_CAPS:
            await connection.execute(delete(caps).filter_by(**key))
    return changed


async def list_restrictions(db: Database, server_id: int) -> list[ToolRestriction]:
    columns = tool_restrictions.c
    query = select(columns.tool_name, columns.identities).filter_by(server_id=server_id)
    return [ToolRestriction(*row) for row in await db.rows(query.order_by(columns.tool_name))]


async def change_restriction(
    db: Database, server_id: int, tool_name: str, identities: list[str] | None
) -> None:
    key = {"server_id": server_id, "tool_name": tool_name}
    await db.rows(
        delete(tool_restrictions).filter_by(**key)
        if identities is None
        else insert(tool_restrictions)
        .values(**key, identities=identities)
        .on_conflict_do_update(index_elements=list(key), set_={"identities": identities})
    )


async def load_policy(db: Database, server_id: int) -> Policy:
    restrictions = await list_restrictions(db, server_id)
    return Policy(
        await caps_by_identity(db, server_id),
        {one.tool_name: frozenset(one.identities) for one in restrictions},
    )


async def add_denials(db: Database, counts: Mapping[DenialKey, int]) -> None:
    columns = dict(zip(DenialKey._fields, map(list, zip(*counts, strict=True)), strict=True))
    await db.rows(_COUNT_DENIALS, {**columns, "count": list(counts.values())})


async def denial_counts(
    db: Database, server_id: int, identity: str, start: datetime, end: datetime | None
) -> list[DenialCount]:
    """Denials in the hours that begin from `start` and before `end`, most frequent first."""
    total = func.sum(denials.c["count"])
    query = (
        select(denials.c.reason, total)
        .filter_by(server_id=server_id, identity=identity)
        .where(denials.c.hour >= start)
        .group_by(denials.c.reason)
        .order_by(total.desc(), denials.c.reason)
    )
    if end:
        query = query.where(denials.c.hour < end)
    return [DenialCount(DenialReason(reason), int(count)) for reason, count in await db.rows(query)]
