"""How much memory the requests in flight may hold between them."""

import asyncio
import ctypes
import gc
import sys
from dataclasses import dataclass
from typing import Self

from app.domain.errors import Throttled

_SMALL_BYTES = 2**20
_NOTABLE_BYTES = 2**18
_COLLECT_AFTER_BYTES = 12 * 2**20


def _give_memory_back() -> None:
    gc.collect()
    # glibc keeps freed memory for each thread, so one peak would add to the next.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@dataclass
class Room:
    size: int
    # The part that only small requests may fill, so that large ones cannot shut them out.
    kept_for_small: int = 0
    used: int = 0
    _uncollected: int = 0

    def note_ended(self, size: int) -> None:
        """An error can keep its request in a cycle, and Python collects by count, not by size."""
        self._uncollected += size
        if self._uncollected > _COLLECT_AFTER_BYTES:
            self._uncollected = 0
            asyncio.get_running_loop().call_soon(_give_memory_back)


class Share:
    """One request's part of a room. Leaving the `with` block gives it back."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self.size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.size > _NOTABLE_BYTES:
            self._room.note_ended(self.size)
        self.resize(0)

    def resize(self, size: int) -> None:
        room = self._room
        # However heavy a request is, it fits beside a few small ones.
        size = min(size, room.size - room.kept_for_small - 4 * _SMALL_BYTES)
        limit = room.size - (room.kept_for_small if size > _SMALL_BYTES else 0)
        if size > self.size and room.used + size - self.size > limit:
            raise Throttled("Too much data is arriving at once: send again soon.")
        room.used += size - self.size
        self.size = size
