"""The jobs, their times and the record of their runs."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from app.domain.clock import DAY, HOUR


class JobName(StrEnum):
    NIGHTLY = "NIGHTLY"
    ALERTS = "ALERTS"
    CLEANUP = "CLEANUP"
    IDENTITIES = "IDENTITIES"


class Unit(NamedTuple):
    """What one worker takes on: a server, or one day of it."""

    server_id: int
    day: date | None = None


@dataclass(frozen=True)
class Timing:
    """A UTC time of day, or with no hour, a minute of every hour."""

    hour: int | None
    minute: int

    def __str__(self) -> str:
        if self.hour is None:
            return f"Hourly at :{self.minute:02}"
        return f"Daily at {self.hour:02}:{self.minute:02} UTC"

    @property
    def period(self) -> timedelta:
        return HOUR if self.hour is None else DAY

    def last(self, now: datetime) -> datetime:
        hour = now.hour if self.hour is None else self.hour
        tick = now.replace(hour=hour, minute=self.minute, second=0, microsecond=0)
        return tick if tick <= now else tick - self.period

    def next(self, now: datetime) -> datetime:
        return self.last(now) + self.period


@dataclass(frozen=True)
class JobRun:
    id: int
    server_id: int | None
    day: date | None
    started_at: datetime
    duration_ms: float
    items: int
    error: str | None
