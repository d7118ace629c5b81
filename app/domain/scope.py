"""Which counters a reader wants, and how they are split."""

from dataclasses import dataclass
from typing import Literal

from app.domain.ranges import DayRange, Step

Dimension = Literal["tool", "client"]


@dataclass(frozen=True)
class Scope:
    """A range and a filter. An empty list of names is no filter."""

    days: DayRange
    tools: tuple[str, ...] = ()
    clients: tuple[str, ...] = ()


@dataclass(frozen=True)
class Breakdown:
    scope: Scope
    by: tuple[Dimension, ...] = ()
    step: Step | None = None
