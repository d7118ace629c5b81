"""The long-lived resources of one process."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from arq import ArqRedis

from app.access import Authenticator
from app.db.database import Database
from app.db.redis import close_redis, connect_redis
from app.ingest.pipeline import Pipeline
from app.settings import Settings

STATEMENT_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Services:
    settings: Settings
    db: Database
    redis: ArqRedis
    authenticator: Authenticator
    pipeline: Pipeline


@asynccontextmanager
async def open_services(settings: Settings) -> AsyncIterator[Services]:
    async with AsyncExitStack() as stack:
        # Separate pools, so that heavy queries cannot starve ingest of connections.
        queries, ingest, keys = (
            Database(settings.database_url, size, STATEMENT_TIMEOUT_SECONDS) for size in (6, 4, 1)
        )
        for db in (queries, ingest, keys):
            stack.push_async_callback(db.aclose)
        redis = connect_redis(settings.redis_url)
        stack.push_async_callback(close_redis, redis)
        pipeline = Pipeline(ingest, settings)
        stack.push_async_callback(pipeline.close)
        yield Services(settings, queries, redis, Authenticator(keys), pipeline)
