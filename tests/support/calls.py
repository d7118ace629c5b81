"""Calls as a sender writes them."""

from datetime import UTC, datetime, time, timedelta


def day(days_ago):
    return datetime.now(UTC).date() - timedelta(days=days_ago)


def instant(days_ago, seconds=43_200):
    return datetime.combine(day(days_ago), time(), UTC) + timedelta(seconds=seconds)


def days(first_ago, last_ago=None):
    """A RangeInput."""
    return {
        "from": str(day(first_ago)),
        "to": str(day(first_ago if last_ago is None else last_ago)),
    }


def call(tool="search", at=None, **fields):
    started_at = (at or instant(2)).isoformat()
    return {"toolName": tool, "startedAt": started_at, "durationMs": 10, "outcome": "OK"} | fields
