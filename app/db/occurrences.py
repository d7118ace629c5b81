"""Counting how often each event has come up in one import, on disk so that memory stays flat."""

import sqlite3

import msgspec

from app.domain.columns import Array

_COUNT = """
INSERT INTO seen SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), 1
FROM json_each(?) WHERE true
ON CONFLICT DO UPDATE SET times = times + 1
RETURNING digest, times
"""


class Occurrences:
    def __init__(self) -> None:
        # With no name, SQLite makes a temporary file.
        self._db = sqlite3.connect("", check_same_thread=False)
        # Time comes first in the key, so a file in time order writes only at the end.
        self._db.execute(
            "CREATE TABLE seen (at, digest, times, PRIMARY KEY (at, digest)) WITHOUT ROWID"
        )

    def count(self, instants: Array, digests: Array) -> list[tuple[int, int]]:
        """Each digest with the times that it has now been seen, in no set order."""
        pairs = list(zip(instants.tolist(), digests.tolist(), strict=True))
        with self._db:
            return self._db.execute(_COUNT, [msgspec.json.encode(pairs).decode()]).fetchall()

    def close(self) -> None:
        self._db.close()
