"""Checking a batch one field at a time.

Each check looks at a whole column in C, and walks it in Python only when something is wrong.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from operator import attrgetter
from typing import Any

import numpy as np

from app.domain.clock import HOUR_US, SECOND_US, midnight, parse_instant, to_micros
from app.domain.columns import Array, Columns, take
from app.domain.notes import RejectionReason
from app.domain.text import MAX_TEXT_LENGTH, is_storable, keys_of, storable
from app.ingest.results import Rejection

MAX_INT = 2**31 - 1
EARLIEST_DAY = date(2020, 1, 1)
_EARLIEST_US = to_micros(midnight(EARLIEST_DAY))


def camel_case(field: str) -> str:
    first, *rest = field.split("_")
    return first + "".join(map(str.capitalize, rest))


@dataclass
class Items:
    """What an adapter hands over: records, and how to speak of them to their sender."""

    records: list[Any]
    # Each record's place in the request, where that differs from its place here.
    indexes: Sequence[int] | None = None
    # Items that the adapter could not turn into records.
    rejected: Sequence[Rejection] = ()
    spell: Callable[[str], str] = camel_case
    keys_of: Callable[[Sequence[str | None]], Array] = keys_of


@dataclass
class Batch:
    """The items that passed, with their places in the request under "index"."""

    columns: Columns
    rejected: list[Rejection]
    spell: Callable[[str], str]


class Screen:
    def __init__(self, items: Items) -> None:
        self._items = items
        self._indexes = np.array(items.indexes or np.arange(len(items.records)), np.int64)
        self._rejections: dict[int, Rejection] = {}

    def values(self, field: str) -> list[Any]:
        return list(map(attrgetter(field), self._items.records))

    def text(self, field: str, *, required: bool = False) -> list[Any]:
        texts = self.values(field)
        present = texts if all(texts) else list(filter(None, texts))
        if required and len(present) < len(texts):
            empty = [not text for text in texts]
            self._reject(empty, field, RejectionReason.EMPTY_TEXT, "must not be empty")
        if max(map(len, present), default=0) > MAX_TEXT_LENGTH:
            long = [len(text or "") > MAX_TEXT_LENGTH for text in texts]
            problem = f"is longer than {MAX_TEXT_LENGTH} characters"
            self._reject(long, field, RejectionReason.TEXT_TOO_LONG, problem)
            # So that a text of megabytes is copied no further.
            texts = [text and text[:MAX_TEXT_LENGTH] for text in texts]
            present = list(filter(None, texts))
        if not is_storable("".join(present)):
            return [text and storable(text) for text in texts]
        return texts

    def key(self, field: str, *, required: bool = False) -> Array:
        return self._items.keys_of(self.text(field, required=required))

    def name(self, field: str, *, required: bool = False, default: str = "") -> Array:
        texts = self.text(field, required=required)
        return np.array(texts if all(texts) else [text or default for text in texts], object)

    def number(self, field: str, low: int, high: int = MAX_INT, absent: int = 0) -> Array:
        values = self.values(field)
        # None becomes NaN.
        numbers = np.array(values, np.float64)
        wrong = ~((numbers >= low) & (numbers <= high))
        if wrong.any():
            missing = np.array([value is None for value in values])
            numbers[missing], wrong[missing] = absent, False
        problem = f"must be from {low:,} to {high:,}"
        self._reject(wrong, field, RejectionReason.OUT_OF_RANGE, problem)
        return numbers

    def choice(self, field: str, codes: Mapping[Any, int]) -> Array:
        values = self.values(field)
        try:
            return np.array(list(map(codes.__getitem__, values)), np.int16)
        except KeyError:
            found = np.array([codes.get(value and value.strip().upper(), -1) for value in values])
            problem = f"must be one of {', '.join(filter(None, codes))}"
            self._reject(found < 0, field, RejectionReason.MALFORMED, problem)
            return found.astype(np.int16)

    def instant(self, field: str, now: datetime) -> Array:
        """Microseconds since 1970, from RFC 3339 text or from those microseconds themselves."""
        values = self.values(field)
        micros = (
            np.array(values, np.int64)
            if values and isinstance(values[0], int)
            else self._parse_instants(field, values)
        )
        ahead = micros > to_micros(now) + HOUR_US
        problem = "is more than 1 hour ahead: check the sender's clock and UTC offset"
        self._reject(ahead, field, RejectionReason.IN_THE_FUTURE, problem)
        problem = f"is before {EARLIEST_DAY.year}"
        self._reject(micros < _EARLIEST_US, field, RejectionReason.TOO_OLD, problem)
        return micros

    def batch(self, columns: Columns) -> Batch:
        columns["index"] = self._indexes
        if self._rejections:
            columns = take(columns, np.delete(np.arange(len(self._indexes)), [*self._rejections]))
        rejected = [*self._items.rejected, *self._rejections.values()]
        return Batch(columns, rejected, self._items.spell)

    def _parse_instants(self, field: str, texts: list[str]) -> Array:
        try:
            instants = list(map(datetime.fromisoformat, texts))
            if all(map(attrgetter("tzinfo"), instants)):
                # A double holds seconds to within an eighth of a microsecond until 2106.
                seconds = np.array(list(map(datetime.timestamp, instants)))
                return np.asarray(np.rint(seconds * SECOND_US), np.int64)
        except ValueError:
            pass
        micros = np.zeros(len(texts), np.int64)
        for row, text in enumerate(texts):
            try:
                micros[row] = to_micros(parse_instant(text))
            except ValueError as error:
                self._reject_row(row, field, RejectionReason.BAD_TIMESTAMP, str(error))
        return micros

    def _reject(
        self, wrong: Array | list[bool], field: str, reason: RejectionReason, problem: str
    ) -> None:
        for row in np.asarray(wrong).nonzero()[0].tolist():
            self._reject_row(row, field, reason, problem)

    def _reject_row(self, row: int, field: str, reason: RejectionReason, problem: str) -> None:
        name = self._items.spell(field)
        rejection = Rejection(int(self._indexes[row]), name, reason, f"{name} {problem}.")
        self._rejections.setdefault(row, rejection)
