"""The counters that every figure comes from, and what calls add to them."""

import numpy as np
from msgspec import Struct

from app.domain import latency
from app.domain.calls import ABSENT, NO_SIZE, Result
from app.domain.clock import HOUR_US
from app.domain.columns import Columns, group, totals

LATENCY_BAND_EDGES_MS = (100, 500, 2_000)


class Counts(Struct, gc=False):
    """One row of counters, or the sum of many."""

    # Added to by ingest.
    calls: int = 0
    ok: int = 0
    empties: int = 0
    bad_args: int = 0
    tool_errors: int = 0
    crashes: int = 0
    rate_limited: int = 0
    under_100_ms: int = 0
    under_500_ms: int = 0
    under_2000_ms: int = 0
    slow: int = 0
    response_bytes: int = 0
    with_size: int = 0
    with_session: int = 0
    with_hash: int = 0
    with_identity: int = 0
    latency: str = "0"

    # A session counts in the row of its earliest call, and moves if an earlier one arrives.
    sessions: int = 0
    one_call_sessions: int = 0

    # Assigned by the nightly pass.
    walked: int = 0
    judged: int = 0
    retries: int = 0
    first_call_ok: int = 0
    missed_bad_args: int = 0
    missed_failed: int = 0
    missed_empty: int = 0
    missed_parallel: int = 0
    missed_asked_again: int = 0


COUNTERS = Counts.__struct_fields__
CALL_COUNTERS = COUNTERS[: COUNTERS.index("sessions")]
NIGHTLY_COUNTERS = COUNTERS[COUNTERS.index("walked") :]


def count_calls(calls: Columns) -> Columns:
    """CALL_COUNTERS per hour, tool and client."""
    hours = calls["started_at"] // HOUR_US
    groups, places = group(
        {"hour": hours, "tool_id": calls["tool_id"], "client_id": calls["client_id"]}
    )
    result, size = calls["result"], calls["response_bytes"]
    band = np.searchsorted(LATENCY_BAND_EDGES_MS, calls["duration_ms"], side="right")
    added = {
        "calls": np.ones(len(places)),
        "ok": result == Result.OK,
        "empties": result == Result.EMPTY,
        "bad_args": result == Result.BAD_ARGS,
        "tool_errors": result == Result.TOOL_ERROR,
        "crashes": result == Result.CRASHED,
        "rate_limited": result == Result.RATE_LIMITED,
        "under_100_ms": band == 0,
        "under_500_ms": band == 1,
        "under_2000_ms": band == 2,
        "slow": band == 3,
        "response_bytes": size.clip(0),
        "with_size": size != NO_SIZE,
        "with_session": calls["session_key"] != ABSENT,
        "with_hash": calls["args_key"] != ABSENT,
        "with_identity": calls["identity_id"] != ABSENT,
    }
    histograms = np.array(latency.pack(places, calls["duration_ms"]), object)
    return groups | totals(places, added) | {"latency": histograms}
