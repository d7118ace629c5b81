"""UTC instants and days. Arrays hold instants as microseconds since 1970."""

from datetime import UTC, date, datetime, time, timedelta

SECOND_US = 1_000_000
HOUR_US = 3_600 * SECOND_US
DAY_US = 24 * HOUR_US
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def utc_now() -> datetime:
    return datetime.now(UTC)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def hour_of(instant: datetime) -> datetime:
    return instant.replace(minute=0, second=0, microsecond=0)


def to_micros(instant: datetime) -> int:
    return (instant - EPOCH) // timedelta(microseconds=1)


def from_micros(micros: int) -> datetime:
    return EPOCH + timedelta(microseconds=micros)


def parse_instant(text: str) -> datetime:
    """Read an RFC 3339 timestamp, cut to the microsecond. ValueError says what is wrong."""
    try:
        instant = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise ValueError("is not an RFC 3339 timestamp such as 2027-01-31T09:30:00Z") from None
    if instant.tzinfo is None:
        raise ValueError("has no UTC offset, so it is ambiguous: end it with Z or one like +02:00")
    return instant
