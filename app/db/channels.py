"""Stored channels."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import any_, delete, func, insert, literal, select, update

from app.db.database import Connection, Database, columns_for
from app.db.tables import alert_rules, channels, servers
from app.domain.delivery import Channel
from app.domain.errors import BadInput, NotFound

_COLUMNS = columns_for(Channel, channels)
_UNKNOWN = "No channel has this id: the `channels` query lists them."


async def insert_channel(db: Database, values: Mapping[str, Any]) -> Channel:
    return Channel(*(await db.rows(insert(channels).values(**values).returning(*_COLUMNS)))[0])


async def list_channels(db: Database) -> list[Channel]:
    return [Channel(*row) for row in await db.rows(select(*_COLUMNS).order_by(channels.c.id))]


async def get_channel(db: Database, channel_id: int) -> Channel:
    rows = await db.rows(select(*_COLUMNS).filter_by(id=channel_id))
    if not rows:
        raise NotFound(_UNKNOWN)
    return Channel(*rows[0])


async def lock_channel(connection: Connection, channel_id: int) -> Channel | None:
    """Take turns at a channel's queue, without holding up those who add to it."""
    query = select(*_COLUMNS).filter_by(id=channel_id).with_for_update(key_share=True)
    row = (await connection.execute(query)).first()
    return Channel(*row) if row else None


async def require_channels(db: Database, ids: list[int], field: str) -> None:
    if ids and not {row.id for row in await db.rows(select(channels.c.id))}.issuperset(ids):
        raise BadInput(f"{field} names an unknown channel: the `channels` query lists them.", field)


async def change_channel(db: Database, channel_id: int, changes: Mapping[str, Any]) -> Channel:
    if changes:
        await db.rows(update(channels).filter_by(id=channel_id).values(**changes))
    return await get_channel(db, channel_id)


async def delete_channel(db: Database, channel_id: int) -> None:
    async with db.transaction() as connection:
        # The channel goes last: judging a rule also locks the rule first and the channel after.
        for table in (servers, alert_rules):
            named = table.c.channel_ids
            await connection.execute(
                update(table)
                .where(literal(channel_id) == any_(named))
                .values(channel_ids=func.array_remove(named, channel_id))
            )
        if not (await connection.execute(delete(channels).filter_by(id=channel_id))).rowcount:
            raise NotFound(_UNKNOWN)
