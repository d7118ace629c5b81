"""Putting committed calls on the stream without ever making ingest wait."""

import asyncio
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from app.db.feed import Streams
from app.db.redis import REDIS_FAILURES
from app.domain.columns import Columns
from app.feed.entries import encode

_MAX_WAITING_CALLS = 20_000
_RETRY_SECONDS = 0.5


@dataclass
class _Backlog:
    entries: deque[tuple[int, bytes]] = field(default_factory=deque)
    calls: int = 0
    # Calls that never reached the stream. Readers are told of them as skipped.
    dropped: int = 0


class Publisher:
    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._backlogs: dict[int, _Backlog] = defaultdict(_Backlog)
        self._sending: asyncio.Task[None] | None = None
        self.last_commit_at = 0.0

    def publish(self, server_id: int, calls: Columns) -> None:
        self.last_commit_at = time.monotonic()
        backlog = self._backlogs[server_id]
        for entry in encode(calls):
            backlog.entries.append(entry)
            backlog.calls += entry[0]
        while backlog.calls > _MAX_WAITING_CALLS:
            size = backlog.entries.popleft()[0]
            backlog.calls -= size
            backlog.dropped += size
        if not self._sending or self._sending.done():
            self._sending = asyncio.create_task(self._send())

    async def close(self) -> None:
        if self._sending:
            await asyncio.wait([self._sending], timeout=_RETRY_SECONDS)
            self._sending.cancel()

    async def _send(self) -> None:
        while self._backlogs:
            server_id = next(iter(self._backlogs))
            backlog = self._backlogs.pop(server_id)
            try:
                await self._streams.append(server_id, backlog.dropped, list(backlog.entries))
            except REDIS_FAILURES:
                # Not sent again: Redis may have taken them before it stopped answering.
                self._backlogs[server_id].dropped += backlog.dropped + backlog.calls
                await asyncio.sleep(_RETRY_SECONDS)
