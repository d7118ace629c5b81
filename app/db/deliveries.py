"""Each channel's queue of deliveries, and the record of their attempts."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Select, delete, exists, insert, select, update

from app.db.channels import lock_channel
from app.db.database import Database, columns_for
from app.db.tables import channels, deliveries
from app.db.tables import delivery_attempts as attempts
from app.domain.delivery import (
    LEASE,
    Attempt,
    Channel,
    Delivery,
    DeliveryState,
    Message,
    Reply,
    next_step,
)

_COLUMNS = columns_for(Delivery, deliveries)
_PENDING = deliveries.c.state == DeliveryState.PENDING


def _delivery(row: Any) -> Delivery:
    return Delivery(**row._asdict() | {"message": msgspec.convert(row.message, Message)})


def _head(column: Any, channel_id: Any) -> Select[Any]:
    """The oldest pending delivery. One that has begun stays ahead of any that commits late."""
    waiting = select(column).where(_PENDING, deliveries.c.channel_id == channel_id)
    return waiting.order_by(deliveries.c.attempt_count == 0, deliveries.c.id).limit(1)


async def due_channels(db: Database, now: datetime) -> list[int]:
    due_at = _head(deliveries.c.next_attempt_at, channels.c.id).scalar_subquery()
    return [row.id for row in await db.rows(select(channels.c.id).where(due_at <= now))]


async def claim(db: Database, channel_id: int, now: datetime) -> tuple[Channel, Delivery] | None:
    """Begin an attempt at the channel's next delivery, if it is due, and lease it."""
    async with db.transaction() as connection:
        channel = await lock_channel(connection, channel_id)
        head = await connection.scalar(_head(deliveries.c.id, channel_id))
        leased = await connection.execute(
            update(deliveries)
            .where(deliveries.c.id == head, deliveries.c.next_attempt_at <= now)
            .values(attempt_count=deliveries.c.attempt_count + 1, next_attempt_at=now + LEASE)
            .returning(*_COLUMNS)
        )
        row = leased.first()
        return (channel, _delivery(row)) if channel and row else None


async def settle(
    db: Database,
    channel: Channel,
    delivery: Delivery,
    attempt: Attempt,
    reply: Reply,
    now: datetime,
) -> None:
    state, due_at = next_step(delivery, reply, now)
    async with db.transaction() as connection:
        current = await lock_channel(connection, channel.id)
        this = select(deliveries.c.id).filter_by(id=delivery.id).with_for_update()
        if not await connection.scalar(this):
            return
        await connection.execute(
            insert(attempts).values(delivery_id=delivery.id, **asdict(attempt))
        )
        # If the lease ran out and another worker took over, the next step is that worker's.
        await connection.execute(
            update(deliveries)
            .filter_by(id=delivery.id, attempt_count=attempt.number)
            .values(state=state, next_attempt_at=due_at if current == channel else now)
        )


async def record_test(
    db: Database, channel_id: int, message_id: str, message: Message, attempt: Attempt
) -> None:
    """A test is finished from the start, so it is never retried."""
    finished = insert(deliveries).values(
        channel_id=channel_id,
        message_id=message_id,
        message=msgspec.to_builtins(message),
        state=DeliveryState.FAILED if attempt.error else DeliveryState.DELIVERED,
        attempt_count=attempt.number,
        created_at=attempt.at,
        next_attempt_at=attempt.at,
    )
    async with db.transaction() as connection:
        if await lock_channel(connection, channel_id):
            row_id = await connection.scalar(finished.returning(deliveries.c.id))
            await connection.execute(insert(attempts).values(delivery_id=row_id, **asdict(attempt)))


async def retry_now(db: Database, channel_id: int, now: datetime) -> None:
    """End a backoff. An attempt with no record yet is in flight, and keeps its lease."""
    recorded = exists().where(
        attempts.c.delivery_id == deliveries.c.id, attempts.c.number == deliveries.c.attempt_count
    )
    waiting = update(deliveries).where(_PENDING, deliveries.c.channel_id == channel_id, recorded)
    await db.rows(waiting.values(next_attempt_at=now))


async def prune(db: Database, before: datetime) -> None:
    await db.rows(delete(deliveries).where(~_PENDING, deliveries.c.created_at < before))


async def newest_deliveries(
    db: Database, channel_id: int, state: DeliveryState | None, place: int | None, limit: int
) -> list[Delivery]:
    query = select(*_COLUMNS).filter_by(channel_id=channel_id)
    if state:
        query = query.filter_by(state=state)
    if place is not None:
        query = query.where(deliveries.c.id < place)
    return [
        _delivery(row) for row in await db.rows(query.order_by(deliveries.c.id.desc()).limit(limit))
    ]


async def attempts_of(db: Database, delivery_ids: tuple[int, ...]) -> dict[int, list[Attempt]]:
    query = select(attempts.c.delivery_id, *columns_for(Attempt, attempts))
    query = query.where(attempts.c.delivery_id.in_(delivery_ids)).order_by(attempts.c.number)
    found: dict[int, list[Attempt]] = {delivery_id: [] for delivery_id in delivery_ids}
    for delivery_id, *attempt in await db.rows(query):
        found[delivery_id].append(Attempt(*attempt))
    return found
