"""Works through each channel's queue: one message at a time, and all channels side by side."""

import asyncio
import logging
import time

from app.db import deliveries as stored
from app.db.database import Database
from app.domain.clock import HOUR, utc_now
from app.domain.delivery import KEPT_FOR, Attempt, Channel, Message, Reply, new_message_id
from app.domain.errors import Unavailable
from app.settings import Settings

logger = logging.getLogger(__name__)

_POLL_SECONDS = 1


async def run_courier(db: Database, settings: Settings) -> None:
    busy: dict[int, asyncio.Task[None]] = {}
    prune_at, reachable = utc_now(), True
    async with asyncio.TaskGroup() as group:
        while True:
            try:
                due = await stored.due_channels(db, utc_now())
                busy = {channel_id: task for channel_id, task in busy.items() if not task.done()}
                for channel_id in set(due) - busy.keys():
                    busy[channel_id] = group.create_task(_drain_or_log(db, settings, channel_id))
                if prune_at <= utc_now():
                    prune_at = utc_now() + HOUR
                    await stored.prune(db, utc_now() - KEPT_FOR)
                reachable = True
            except Unavailable as error:
                if reachable:
                    logger.warning("Deliveries are waiting. %s", error)
                reachable = False
            except Exception:
                logger.exception("Looking for due deliveries failed")
            await asyncio.sleep(_POLL_SECONDS)


async def deliver_due(db: Database, settings: Settings) -> None:
    """Send what is due now. What fails stays queued for a later round."""
    due = await stored.due_channels(db, utc_now())
    await asyncio.gather(*(_drain(db, settings, channel_id) for channel_id in due))
    await stored.prune(db, utc_now() - KEPT_FOR)


async def send_test(db: Database, settings: Settings, channel: Channel) -> Attempt:
    message_id = new_message_id()
    message = Message(
        type="channel.test",
        at=utc_now(),
        title="A test from Firstcall",
        lines=[f"The channel {channel.name} works."],
        path="/graphql",
        data={"channelId": str(channel.id)},
    )
    attempt, _ = await _attempt(settings, channel, message_id, message, 1)
    await stored.record_test(db, channel.id, message_id, message, attempt)
    if not attempt.error:
        await stored.retry_now(db, channel.id, utc_now())
    return attempt


async def _drain_or_log(db: Database, settings: Settings, channel_id: int) -> None:
    try:
        await _drain(db, settings, channel_id)
    except Unavailable as error:
        logger.warning("Channel %d is waiting. %s", channel_id, error)
    except Exception:
        logger.exception("Delivering to channel %d failed", channel_id)


async def _drain(db: Database, settings: Settings, channel_id: int) -> None:
    while claimed := await stored.claim(db, channel_id, utc_now()):
        channel, delivery = claimed
        attempt, reply = await _attempt(
            settings, channel, delivery.message_id, delivery.message, delivery.attempt_count
        )
        await stored.settle(db, channel, delivery, attempt, reply, utc_now())
        if reply.error:
            logger.warning("Channel %d missed %s. %s", channel_id, delivery.message_id, reply.error)


async def _attempt(
    settings: Settings, channel: Channel, message_id: str, message: Message, number: int
) -> tuple[Attempt, Reply]:
    # The HTTP and SMTP clients are slow to import, and most processes never send.
    from app.delivery.sending import send

    at, started = utc_now(), time.perf_counter()
    reply = await send(settings, channel, message_id, message)
    duration_ms = (time.perf_counter() - started) * 1_000
    return Attempt(number, at, duration_ms, reply.status, reply.error), reply
