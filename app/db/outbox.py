"""Queueing messages in the transaction that records what they tell."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from sqlalchemy import insert, select

from app.db.database import Connection
from app.db.tables import channels, deliveries
from app.domain.delivery import Message, new_message_id


async def enqueue(
    connection: Connection,
    server_id: int,
    messages: Sequence[tuple[Message, Sequence[int]]],
    now: datetime,
) -> None:
    """A delivery for each message and each of its channel ids that still exists."""
    wanted = {channel_id for _, channel_ids in messages for channel_id in channel_ids}
    if not wanted:
        return
    present = select(channels.c.id).where(channels.c.id.in_(wanted))
    existing = set(await connection.scalars(present.with_for_update(read=True, key_share=True)))
    rows = [
        {
            "server_id": server_id,
            "channel_id": channel_id,
            "message_id": new_message_id(),
            "message": msgspec.to_builtins(message),
            "created_at": now,
            "next_attempt_at": now,
        }
        for message, channel_ids in messages
        for channel_id in sorted(existing.intersection(channel_ids))
    ]
    if rows:
        await connection.execute(insert(deliveries), rows)
