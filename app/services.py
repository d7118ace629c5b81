"""The long-lived resources of one process."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from arq import ArqRedis

from app.access import Authenticator
from app.caps.gate import Gate
from app.db.admission import Ledger
from app.db.database import Database
from app.db.feed import Streams
from app.db.rate_limit import RateLimiter
from app.db.redis import close_redis, connect_redis
from app.domain.servers import Key
from app.feed.publisher import Publisher
from app.feed.reader import Feed
from app.ingest.pipeline import Pipeline
from app.ingest.sender import Sender
from app.settings import Settings

# For queries, ingest, keys and caps. Apart, so that heavy queries cannot starve the others.
POOL_SIZES = (6, 4, 1, 2)


@dataclass(frozen=True)
class Services:
    settings: Settings
    db: Database
    redis: ArqRedis
    authenticator: Authenticator
    pipeline: Pipeline
    limiter: RateLimiter
    feed: Feed
    gate: Gate
    # Set when the process begins to stop, which open streams would otherwise hold up.
    stopping: asyncio.Event
    subscriptions_by_key: Counter[int] = field(default_factory=Counter)

    def sender(self, key: Key) -> Sender:
        return Sender(key, self.pipeline, self.limiter)


@asynccontextmanager
async def open_services(settings: Settings, stopping: asyncio.Event) -> AsyncIterator[Services]:
    async with AsyncExitStack() as stack:
        timeout = settings.statement_timeout_seconds
        pools = [Database(settings.database_url, size, timeout) for size in POOL_SIZES]
        queries, ingest, keys, caps = pools
        for db in pools:
            stack.push_async_callback(db.aclose)
        redis = connect_redis(settings.redis_url)
        stack.push_async_callback(close_redis, redis)
        streams = Streams(redis, settings.feed_calls)
        publisher = Publisher(streams)
        stack.push_async_callback(publisher.close)
        pipeline = Pipeline(ingest, settings, publisher)
        stack.push_async_callback(pipeline.close)
        gate = Gate(caps, Ledger(redis))
        stack.push_async_callback(gate.close)
        yield Services(
            settings,
            queries,
            redis,
            Authenticator(keys),
            pipeline,
            RateLimiter(redis),
            Feed(streams, publisher),
            gate,
            stopping,
        )
