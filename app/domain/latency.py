"""Latency histograms, each packed into one decimal number.

Bucket 0 holds durations under 1 ms, and bucket n those from 1.1**(n-1) ms up to 1.1**n. Each
bucket's count takes 12 digits, so PostgreSQL merges histograms exactly with `+` and `sum()`.
"""

from itertools import pairwise

import numpy as np

from app.domain.columns import Array, group

GROWTH = 1.1
DIGITS = 12
MAX_DURATION_MS = 86_400_000

_EDGES = GROWTH ** np.arange(np.ceil(np.log(MAX_DURATION_MS) / np.log(GROWTH)) + 1)
# The harmonic mean of a bucket's edges is within 4.8% of everything in it.
_TYPICAL_MS = np.round(np.append(0.5, _EDGES * 2 * GROWTH / (1 + GROWTH)), 3)
_PLACE_VALUES = 10 ** np.arange(DIGITS, dtype=np.int64)


def pack(places: Array, durations_ms: Array) -> list[str]:
    """One histogram for each place, as a numeric literal."""
    buckets = np.searchsorted(_EDGES, durations_ms, side="right")
    cells, cell_of_call = group({"place": places, "falling": -buckets})
    starts = np.flatnonzero(np.diff(cells["place"], prepend=-1))
    widths = np.diff(cells["falling"], prepend=0) * DIGITS
    widths[starts] = 0
    counts = map(str, np.bincount(cell_of_call).tolist())
    pieces = list(map(str.zfill, counts, widths.tolist()))
    exponents = (cells["falling"] * -DIGITS).tolist()
    return [
        f"{''.join(pieces[start:end])}e{exponents[end - 1]}"
        for start, end in pairwise([*starts.tolist(), len(pieces)])
    ]


class Histogram:
    def __init__(self, packed: str) -> None:
        padded = packed.zfill(-(-len(packed) // DIGITS) * DIGITS)
        digits = np.frombuffer(padded.encode(), np.uint8)[::-1] - ord("0")
        self._running_counts = (digits.reshape(-1, DIGITS) @ _PLACE_VALUES).cumsum()

    def percentile(self, percent: int) -> float | None:
        """The nearest-rank percentile, or None when the histogram is empty."""
        rank = -(-int(self._running_counts[-1]) * percent // 100)
        return float(_TYPICAL_MS[self._running_counts.searchsorted(rank)]) if rank else None
