"""Ranges of whole UTC days, and their steps."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from functools import lru_cache
from typing import Self

from app.domain.clock import DAY, HOUR, midnight
from app.domain.errors import BadInput

DEFAULT_DAYS = 30
MAX_DAYS = 731
MAX_HOURLY_DAYS = 31
_YEARS = range(1970, 3000)


class Step(StrEnum):
    HOUR = "HOUR"
    DAY = "DAY"


@dataclass(frozen=True)
class DayRange:
    """Both ends are included."""

    first: date
    last: date

    @classmethod
    def resolve(
        cls, first: date | None, last: date | None, last_days: int | None, today: date
    ) -> Self:
        if any(day and day.year not in _YEARS for day in (first, last)):
            raise BadInput(f"Dates must lie in the years {_YEARS[0]} to {_YEARS[-1]}.", "range")
        if first is None:
            days = DEFAULT_DAYS if last or last_days is None else last_days
            if not 1 <= days <= MAX_DAYS:
                raise BadInput(f"lastDays must be from 1 to {MAX_DAYS}.", "lastDays")
            first = (last or today) - (days - 1) * DAY
        resolved = cls(*sorted((first, last or today)))
        if resolved.length > MAX_DAYS:
            raise BadInput(
                f"The range spans {resolved.length} days; ask for at most {MAX_DAYS}.", "range"
            )
        return resolved

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def start(self) -> datetime:
        return midnight(self.first)

    @property
    def end(self) -> datetime:
        """The first instant after the range."""
        return midnight(self.last + DAY)

    @property
    def previous(self) -> "DayRange":
        return DayRange(self.first - self.length * DAY, self.first - DAY)

    def days(self) -> list[date]:
        return [self.first + offset * DAY for offset in range(self.length)]

    def resolve_step(self, step: Step | None) -> Step:
        if step is Step.HOUR and self.length > MAX_HOURLY_DAYS:
            raise BadInput(
                f"Hourly steps work for up to {MAX_HOURLY_DAYS} days; use DAY or a shorter range.",
                "step",
            )
        return step or (Step.HOUR if self.length == 1 else Step.DAY)

    # Each of a thousand tools asks for the same ones.
    @lru_cache(maxsize=16)  # noqa: B019
    def instants(self, step: Step) -> tuple[datetime, ...]:
        start, width = self.start, HOUR if step is Step.HOUR else DAY
        return tuple(start + index * width for index in range((self.end - start) // width))
