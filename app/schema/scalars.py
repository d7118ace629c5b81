"""Date, DateTime and BigInt."""

from datetime import UTC, date, datetime
from functools import lru_cache
from typing import NewType

import strawberry
from strawberry.types.scalar import ScalarDefinition

from app.domain.clock import parse_instant
from app.domain.errors import BadInput

BigInt = NewType("BigInt", int)


def _keep_text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("DateTime must be a string.")
    return value


def instant_argument(value: datetime, field: str) -> datetime:
    """Read a DateTime input. It arrives as text, so that in a batch a bad one costs one item."""
    try:
        return parse_instant(str(value)).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise BadInput(f"{field} {error}.", field) from None


def row_id(value: strawberry.ID) -> int:
    """The row that an ID names. One that cannot name a row gives 0, which matches none."""
    return int(value) if value.isascii() and value.isdigit() and len(value) < 10 else 0


SCALARS: dict[object, ScalarDefinition] = {
    BigInt: strawberry.scalar(
        name="BigInt", description="A whole JSON number that may pass 2^31.", serialize=int
    ),
    date: strawberry.scalar(
        name="Date",
        description="A UTC day, as YYYY-MM-DD.",
        serialize=date.isoformat,
        parse_value=date.fromisoformat,
    ),
    datetime: strawberry.scalar(
        name="DateTime",
        description="An RFC 3339 instant. Input needs an offset or Z; output is in UTC.",
        # Sparklines repeat their instants for every tool, and formatting one is slow.
        serialize=lru_cache(maxsize=1_000)(datetime.isoformat),
        parse_value=_keep_text,
    ),
}
