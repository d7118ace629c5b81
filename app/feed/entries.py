"""Calls as the stream holds them: a list for each field, which is the cheapest to write."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

import numpy as np
from msgspec import msgpack

from app.domain.columns import Columns, length, take
from app.domain.raw import Call

ENTRY_CALLS = 125
# In the order of Call's fields.
_COLUMNS = {
    "arrival": np.int64,
    "started_at": np.int64,
    "tool": object,
    "client": object,
    "session": object,
    "identity": object,
    "duration_ms": np.float64,
    "result": np.int16,
    "response_bytes": np.int64,
    "attempt": np.int64,
    "args_key": np.int64,
}


def encode(calls: Columns) -> Iterator[tuple[int, bytes]]:
    wanted = {name: np.asarray(calls[name], kind) for name, kind in _COLUMNS.items()}
    for start in range(0, length(wanted), ENTRY_CALLS):
        part = take(wanted, slice(start, start + ENTRY_CALLS))
        yield length(part), msgpack.encode([values.tolist() for values in part.values()])


# Readers of one server are mostly at the same few entries, and each holds its last one.
@lru_cache(maxsize=128)
def decode(server_id: int, entry: bytes) -> tuple[Call, ...]:
    return tuple(map(Call, repeat(server_id), *msgpack.decode(entry)))
