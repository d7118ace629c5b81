"""Following a server's stream. A reader holds only its position, however far behind it is."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from app.db.feed import Position, Streams
from app.db.redis import REDIS_FAILURES
from app.domain.errors import BadInput
from app.domain.raw import Call, CallFilter
from app.feed.entries import ENTRY_CALLS, decode
from app.feed.publisher import Publisher

_POLL_SECONDS = 0.05
_HEARTBEAT_SECONDS = 1
# While this process commits calls, its readers together get about a sixth of its time.
_PAUSE_PER_READ_SECONDS = 0.003
_PAUSE_PER_CALL_SECONDS = 0.000_025
_INGEST_IS_BUSY_SECONDS = 0.25
_MOST_CALLS_A_READ = 500
# A subscription keeps its last answer until the next, so a crowd gets smaller ones.
_CALLS_IN_LAST_EVENTS = 10_000
_LOST = Position(0, 0)


@dataclass(frozen=True)
class FeedEvent:
    calls: list[Call]
    skipped: int
    cursor: str


@dataclass
class _Watch:
    """One server's newest position, polled once for all of its readers here."""

    head: Position | None = None
    moved: asyncio.Event = field(default_factory=asyncio.Event)


class Feed:
    def __init__(self, streams: Streams, publisher: Publisher) -> None:
        self._streams = streams
        self._publisher = publisher
        self._watches: dict[int, tuple[_Watch, asyncio.Task[None]]] = {}
        self._readers: Counter[int] = Counter()
        self._turn = asyncio.Lock()
        self._next_turn_at = 0.0

    async def cursor(self, server_id: int) -> str | None:
        with suppress(*REDIS_FAILURES):
            return _cursor(await self._streams.head(server_id))
        return None

    async def follow(
        self, server_id: int, wanted: CallFilter, after: str | None
    ) -> AsyncGenerator[FeedEvent | None]:
        """Events, and None about every second in between."""
        start = after or await self.cursor(server_id)
        position = _position(start) if start else _LOST
        with self._watching(server_id) as watch:
            while True:
                seen = watch.head
                try:
                    reached, event = await self._read(server_id, position, wanted)
                except REDIS_FAILURES:
                    await asyncio.sleep(_HEARTBEAT_SECONDS)
                    yield None
                    continue
                yield event
                stalled, position = reached == position, reached
                while watch.head == position or (stalled and watch.head == seen):
                    try:
                        async with asyncio.timeout(_HEARTBEAT_SECONDS):
                            await watch.moved.wait()
                    except TimeoutError:
                        yield None

    async def _read(
        self, server_id: int, position: Position, wanted: CallFilter
    ) -> tuple[Position, FeedEvent | None]:
        await self._wait_for_turn()
        fair_share = _CALLS_IN_LAST_EVENTS // self._readers.total()
        about_calls = min(max(fair_share, ENTRY_CALLS), _MOST_CALLS_A_READ)
        stretch = await self._streams.read(server_id, position, about_calls)
        calls = [call for entry in stretch.entries for call in decode(server_id, entry)]
        kept, skipped = wanted.keep(calls), stretch.passed - len(calls)
        self._next_turn_at += (len(kept) + len(calls) / 4) * _PAUSE_PER_CALL_SECONDS
        event = FeedEvent(kept, skipped, _cursor(stretch.end)) if kept or skipped else None
        return stretch.end, event

    async def _wait_for_turn(self) -> None:
        async with self._turn:
            while (now := time.monotonic()) < self._next_turn_at:
                if now - self._publisher.last_commit_at > _INGEST_IS_BUSY_SECONDS:
                    break
                await asyncio.sleep(min(self._next_turn_at - now, _INGEST_IS_BUSY_SECONDS))
            self._next_turn_at = now + _PAUSE_PER_READ_SECONDS

    @contextmanager
    def _watching(self, server_id: int) -> Iterator[_Watch]:
        if server_id not in self._watches:
            watch = _Watch()
            self._watches[server_id] = watch, asyncio.create_task(self._poll(server_id, watch))
        self._readers[server_id] += 1
        try:
            yield self._watches[server_id][0]
        finally:
            self._readers[server_id] -= 1
            if not self._readers[server_id]:
                self._watches.pop(server_id)[1].cancel()

    async def _poll(self, server_id: int, watch: _Watch) -> None:
        while True:
            with suppress(*REDIS_FAILURES):
                if (head := await self._streams.head(server_id)) != watch.head:
                    watch.head = head
                    watch.moved.set()
                    watch.moved.clear()
            await asyncio.sleep(_POLL_SECONDS)


def _cursor(position: Position) -> str:
    return f"{position.epoch}-{position.calls}"


def _position(cursor: str) -> Position:
    if parts := re.fullmatch("([0-9]{1,18})-([0-9]{1,15})", cursor):
        return Position(*map(int, parts.groups()))
    raise BadInput("after is not a cursor from this feed.", "after")
