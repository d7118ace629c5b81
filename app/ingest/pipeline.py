"""The one way in: screen, queue, commit, reply.

A server has at most one commit of each kind under way in a process. Requests that arrive meanwhile
share the next one, so commits grow with load and nothing ever waits on a timer.
"""

import asyncio
from collections import Counter, deque
from dataclasses import dataclass

from cachetools import LRUCache

from app.db.database import Database
from app.db.ingest import add_notes
from app.db.locks import lock_server
from app.db.names import register_tools
from app.domain.clock import utc_now
from app.domain.columns import length
from app.domain.errors import FirstcallError, Throttled
from app.feed.publisher import Publisher
from app.ingest.commit import Committer
from app.ingest.kinds import CALLS, EventKind
from app.ingest.records import screen_tools
from app.ingest.results import IngestResult, check_batch_size
from app.ingest.screen import Batch, Items
from app.settings import Settings

_MAX_COMMIT_EVENTS = 10_000
_Lane = tuple[EventKind, int]


@dataclass
class _Waiting:
    batch: Batch
    size: int
    reply: asyncio.Future[IngestResult]


class Pipeline:
    def __init__(
        self, db: Database, settings: Settings, publisher: Publisher | None = None
    ) -> None:
        self._publisher = publisher
        self._db = db
        self._settings = settings
        self._queues: dict[_Lane, deque[_Waiting]] = {}
        self._committers: LRUCache[_Lane, Committer] = LRUCache(1_000)
        self._drains: set[asyncio.Task[None]] = set()
        self.pending_events = 0

    async def ingest(self, kind: EventKind, server_id: int, items: Items) -> IngestResult:
        """Empties `items.records`, which would otherwise wait for the commit in every frame."""
        check_batch_size(len(items.records))
        if not (items.records or items.rejected):
            return IngestResult()
        batch = kind.screen(items, utc_now())
        items.records.clear()
        return await self._submit((kind, server_id), batch)

    async def register_tools(self, server_id: int, items: Items) -> IngestResult:
        check_batch_size(len(items.records))
        batch, now = screen_tools(items), utc_now()
        names, sizes = batch.columns["name"], batch.columns["schema_bytes"].astype(int)
        listed = dict(zip(names.tolist(), sizes.tolist(), strict=True))
        if listed:
            await register_tools(self._db, server_id, listed, now)
        if batch.rejected:
            async with self._db.transaction() as connection:
                await lock_server(connection, server_id)
                reasons = Counter[str](rejection.reason for rejection in batch.rejected)
                await add_notes(connection, server_id, now.date(), reasons)
        rejected = sorted(batch.rejected, key=lambda rejection: rejection.index)
        return IngestResult(len(listed), len(names) - len(listed), rejected)

    async def close(self) -> None:
        await asyncio.gather(*self._drains)

    async def _submit(self, lane: _Lane, batch: Batch) -> IngestResult:
        size = length(batch.columns) + len(batch.rejected)
        if self.pending_events and self.pending_events + size > self._settings.max_pending_events:
            raise Throttled("Events are arriving faster than they can be stored: send again soon.")
        waiting = _Waiting(batch, size, asyncio.get_running_loop().create_future())
        self.pending_events += size
        if lane not in self._queues:
            self._queues[lane] = deque()
            drain = asyncio.create_task(self._drain(lane))
            self._drains.add(drain)
            drain.add_done_callback(self._drains.discard)
        self._queues[lane].append(waiting)
        # A sender that goes away must not cancel a commit that others share.
        return await asyncio.shield(waiting.reply)

    async def _drain(self, lane: _Lane) -> None:
        if lane not in self._committers:
            kind, server_id = lane
            publisher = self._publisher if kind is CALLS else None
            self._committers[lane] = Committer(self._db, server_id, self._settings, publisher, kind)
        committer, queue = self._committers[lane], self._queues[lane]
        while queue:
            sharing, size = [], 0
            while queue and size < _MAX_COMMIT_EVENTS:
                sharing.append(queue.popleft())
                size += sharing[-1].size
            await _commit(committer, sharing)
            self.pending_events -= size
        del self._queues[lane]


async def _commit(committer: Committer, sharing: list[_Waiting]) -> None:
    try:
        results = await committer.commit([waiting.batch for waiting in sharing])
    except Exception as error:
        if isinstance(error, FirstcallError) or len(sharing) == 1:
            for waiting in sharing:
                waiting.reply.set_exception(error)
        else:
            # Something unforeseen in one request must not fail the others.
            for waiting in sharing:
                await _commit(committer, [waiting])
    else:
        for waiting, result in zip(sharing, results, strict=True):
            waiting.reply.set_result(result)
