"""Turning names into ids, and folding those past a server's cap into `(other)`."""

from collections import Counter
from itertools import repeat

import numpy as np

from app.db import tables
from app.db.database import Connection
from app.db.names import intern_names
from app.domain.calls import ABSENT, OTHER
from app.domain.columns import Array, Columns
from app.domain.notes import Note
from app.settings import Settings

_MAX_CACHED_NAMES = 100_000
_UNKNOWN = -1


class NameCache:
    """One server's ids. Drop it if a commit fails: it may hold ids that were rolled back."""

    def __init__(self, server_id: int, settings: Settings) -> None:
        self._server_id = server_id
        self._kinds = {
            "tool": (tables.tools, settings.max_tools, Note.FOLDED_TOOLS),
            "client": (tables.clients, settings.max_clients, Note.FOLDED_CLIENTS),
            "model": (tables.models, None, None),
            "identity": (tables.identities, None, None),
        }
        self._ids: dict[str, dict[str, int]] = {}
        self._epoch: int | None = None

    def keep_if_current(self, epoch: int) -> None:
        """An erasure or a restore changes the server's epoch, and with it what names mean."""
        if epoch != self._epoch:
            self._ids, self._epoch = {}, epoch

    async def resolve(self, connection: Connection, events: Columns, notes: Counter[str]) -> None:
        """Add an id column beside each column of names."""
        for kind, (table, cap, fold_note) in self._kinds.items():
            if kind not in events:
                continue
            if not 0 < len(self._ids.get(kind, ())) < _MAX_CACHED_NAMES:
                self._ids[kind] = {"": ABSENT}
            ids, names = self._ids[kind], events[kind].tolist()
            found = _ids_of(names, ids)
            if (missing := found == _UNKNOWN).any():
                unknown = list(dict.fromkeys(events[kind][missing].tolist()))
                ids |= await intern_names(connection, table, self._server_id, unknown, cap)
                # Folded names are not cached: registering one gives it an id of its own.
                if fold_note and any(name not in ids for name in unknown):
                    notes[fold_note] += sum(name not in ids for name in names)
                    names = [name if name in ids else OTHER for name in names]
                    events[kind] = np.array(names, object)
                    if OTHER not in ids:
                        ids |= await intern_names(connection, table, self._server_id, [OTHER], None)
                found[missing] = _ids_of(events[kind][missing].tolist(), ids)
            events[f"{kind}_id"] = found


def _ids_of(names: list[str], ids: dict[str, int]) -> Array:
    return np.fromiter(map(ids.get, names, repeat(_UNKNOWN)), np.int32, len(names))
