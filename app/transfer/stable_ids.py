"""Ids for lines that have none, so that an import can be run again.

An id is the event's content and the number of identical events before it. So identical lines all
count, and correcting or removing other lines between two runs changes no id.
"""

import numpy as np
from xxhash import xxh3_64_intdigest

from app.db.occurrences import Occurrences
from app.domain.calls import ABSENT
from app.domain.columns import Columns, take
from app.domain.text import keys_of


def add_stable_ids(events: Columns, seen: Occurrences) -> None:
    rows = np.flatnonzero(events["id_key"] == ABSENT)
    if not len(rows):
        return
    content = [
        keys_of(values.tolist())
        if values.dtype == object
        else values.astype(np.result_type(values, np.int64)).view(np.int64)
        for name, values in sorted(take(events, rows).items())
        if name != "index"
    ]
    whole_rows = np.column_stack(content).view(f"V{8 * len(content)}").ravel().tolist()
    digests = (np.array(list(map(xxh3_64_intdigest, whole_rows)), np.uint64) >> 1).astype(np.int64)
    counted = sorted(seen.count(events["started_at"][rows], digests))
    ids = keys_of([f"{digest}/{times}" for digest, times in counted])
    events["id_key"][rows[np.argsort(digests, kind="stable")]] = ids
