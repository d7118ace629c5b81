"""Many events at once, as one array per field."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]


def length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def take(columns: Columns, rows: Array | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def concatenate(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def group(keys: Columns) -> tuple[Columns, Array]:
    """The distinct rows of small-integer `keys`, in order, and each row's place among them."""
    if not length(keys):
        return dict(keys), np.empty(0, np.intp)
    lows = {name: int(values.min()) for name, values in keys.items()}
    shape = [int(values.max()) - lows[name] + 1 for name, values in keys.items()]
    flat = np.ravel_multi_index([values - lows[name] for name, values in keys.items()], shape)
    distinct, places = np.unique(flat, return_inverse=True)
    offsets = np.unravel_index(distinct, shape)
    return {name: offset + lows[name] for name, offset in zip(keys, offsets, strict=True)}, places


def totals(places: Array, values: Mapping[str, Array]) -> Columns:
    """Each column summed per place. Exact below 2**53."""
    return {name: np.bincount(places, column).astype(np.int64) for name, column in values.items()}


def sum_by(columns: Columns, keys: Sequence[str]) -> Columns:
    groups, places = group({name: columns[name] for name in keys})
    return groups | totals(places, {n: v for n, v in columns.items() if n not in keys})
