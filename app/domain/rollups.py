"""What one commit's calls add to the rows kept per session and per day."""

import numpy as np

from app.domain.calls import ABSENT
from app.domain.clock import DAY_US, HOUR_US
from app.domain.columns import Array, Columns
from app.domain.sequences import RETRY_WINDOW_US


def summarize_sessions(calls: Columns) -> Columns:
    rows = np.flatnonzero(calls["session_key"] != ABSENT)
    # The sort is stable, so the earlier arrival wins a tie.
    rows = rows[np.lexsort((calls["started_at"][rows], calls["session_key"][rows]))]
    keys = calls["session_key"][rows]
    starts = np.flatnonzero(np.diff(keys, prepend=ABSENT))
    counts = np.diff(starts, append=len(rows))
    first, last = rows[starts], rows[starts + counts - 1]
    return {
        "key": keys[starts],
        "name": calls["session"][first],
        "calls": counts,
        "first_us": calls["started_at"][first],
        "last_us": calls["started_at"][last],
        **{name: calls[name][first] for name in ("tool_id", "client_id", "identity_id")},
    }


def summarize_days(calls: Columns) -> Columns:
    """The days that become due: each call's own, and one whose last calls it may retry."""
    day_of_call = calls["started_at"] // DAY_US
    days = np.union1d(day_of_call, (calls["started_at"] - RETRY_WINDOW_US) // DAY_US)
    places = days.searchsorted(day_of_call)
    identity = calls["identity_id"].astype(np.int64)
    highest = np.full(len(days), ABSENT)
    np.maximum.at(highest, places, identity)
    lowest = highest.copy()
    np.minimum.at(lowest, places, np.where(identity == ABSENT, highest[places], identity))
    return {
        "number": days,
        "calls": np.bincount(places, minlength=len(days)),
        "lowest_identity_id": lowest,
        "highest_identity_id": highest,
    }


def hours_made_due(instants: Array, identity_ids: Array) -> list[int]:
    """Each identified event's hour, and the next, whose first calls may repeat it."""
    hours = np.unique(instants[identity_ids != ABSENT] // HOUR_US)
    return list(np.union1d(hours, hours + 1).tolist())
