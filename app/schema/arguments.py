"""Ranges, filters and page sizes, as many fields take them."""

from datetime import date
from typing import Annotated, Any

import strawberry

from app.domain.errors import BadInput, LimitExceeded
from app.domain.metrics import Metric
from app.domain.ranges import DayRange, Step
from app.domain.text import storable
from app.schema.describe import arg, field

MAX_PAGE_SIZE = 1_000


@strawberry.input(
    description="Whole UTC days, both ends included, up to 731. The default is the last 30."
)
class RangeInput:
    first: date | None = field("The first day. Alone: until today.", name="from", default=None)
    last: date | None = field("The last day. Alone: 30 days.", name="to", default=None)
    last_days: int | None = field("This many days ending today. Dates win over it.", default=None)


@strawberry.type(description="Whole UTC days, both ends included.")
class DateRange:
    first: date = field("The first day.", name="from")
    last: date = field("The last day.", name="to")


@strawberry.input(description="Narrows every figure. An empty list is no filter.")
class MetricsFilter:
    tools: list[str] | None = field("Only these tools.", default=None)
    clients: list[str] | None = field("Only these clients.", default=None)


RangeArg = Annotated[RangeInput | None, arg("The days to cover; the last 30 by default.")]
MetricArg = Annotated[Metric, arg("The figure to draw.")]
StepArg = Annotated[
    Step | None, arg("HOUR for a single day and otherwise DAY, by default. HOUR: up to 31 days.")
]
FirstArg = Annotated[int, arg("How many at most, up to 1,000.")]
AfterArg = Annotated[str | None, arg("The `endCursor` of the page before.")]
IncludeSelfArg = Annotated[bool, arg("Also list a tool followed by itself.")]


def resolve_range(wanted: RangeInput | None, today: date) -> DayRange:
    wanted = wanted or RangeInput()
    return DayRange.resolve(wanted.first, wanted.last, wanted.last_days, today)


def names_filter(names: list[str] | None) -> tuple[str, ...]:
    """Spelled as ingest stores them, in one order so that equal filters share a statement."""
    return tuple(sorted(set(map(storable, names or ()))))


def page_size(first: int) -> int:
    if first < 0:
        raise BadInput("first must not be negative.", "first")
    if first > MAX_PAGE_SIZE:
        raise LimitExceeded(f"first is {first:,}; ask for at most {MAX_PAGE_SIZE:,} at a time.")
    return first


def given_fields(changes: object) -> dict[str, Any]:
    """The fields of an input that the caller set, to null or to a value."""
    return {name: value for name, value in vars(changes).items() if value is not strawberry.UNSET}
