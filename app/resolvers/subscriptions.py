"""What every subscription shares: a slot of its key's, and an end when that key is revoked."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import TypeVar

from app.domain.clock import utc_now
from app.domain.errors import LimitExceeded, Unavailable
from app.resolvers.loaders import OperationLoaders
from app.schema.context import Context

T = TypeVar("T")
_POLL_SECONDS = 0.5


async def guarded(context: Context, source: AsyncGenerator[T | None]) -> AsyncGenerator[T]:
    """The source's events. It must give None at least every second while it has none."""
    services, key_id = context.services, context.key.id
    limit = services.settings.max_subscriptions_per_key
    if services.subscriptions_by_key[key_id] >= limit:
        raise LimitExceeded(f"This key has {limit} subscriptions open: close one first.")
    services.subscriptions_by_key[key_id] += 1
    try:
        async with aclosing(source):
            async for event in source:
                if services.stopping.is_set():
                    raise Unavailable("This process is stopping: subscribe again.")
                try:
                    await context.reauthenticate()
                except Unavailable:
                    if event is not None:
                        raise
                if event is not None:
                    # What an earlier event read may have changed since.
                    context.loaders, context.now = OperationLoaders(services.db), utc_now()
                    yield event
    finally:
        services.subscriptions_by_key[key_id] -= 1


async def polled(
    since: Callable[[int | None], Awaitable[tuple[list[T], int]]],
) -> AsyncGenerator[T | None]:
    """Rare events straight from PostgreSQL, so that none is lost with Redis."""
    _, place = await since(None)
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        events: list[T] = []
        with suppress(Unavailable):
            events, place = await since(place)
        for event in (*events, None):
            yield event
