"""The pipeline as one ingest key may use it."""

from app.access import ingest_server_id
from app.db.rate_limit import RateLimiter
from app.domain.servers import Key
from app.ingest.kinds import EventKind
from app.ingest.pipeline import Pipeline
from app.ingest.results import IngestResult, check_batch_size
from app.ingest.screen import Items


class Sender:
    def __init__(self, key: Key, pipeline: Pipeline, limiter: RateLimiter) -> None:
        self.server_id = ingest_server_id(key)
        self._key = key
        self._pipeline = pipeline
        self._limiter = limiter

    async def ingest(self, kind: EventKind, items: Items) -> IngestResult:
        check_batch_size(len(items.records))
        await self._limiter.spend(self._key, len(items.records) + len(items.rejected))
        return await self._pipeline.ingest(kind, self.server_id, items)

    async def register_tools(self, items: Items) -> IngestResult:
        return await self._pipeline.register_tools(self.server_id, items)
