"""Seeded tool calls, shaped like a busy server's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.domain.calls import Outcome
from app.domain.clock import DAY_US, SECOND_US, midnight, to_micros, utc_now
from app.domain.columns import Array, Columns, length, take
from app.ingest.records import CallRecord

_OUTCOME_SHARES = {
    Outcome.OK: 0.9,
    Outcome.BAD_ARGS: 0.04,
    Outcome.TOOL_ERROR: 0.04,
    Outcome.CRASHED: 0.01,
    Outcome.RATE_LIMITED: 0.01,
}
_OUTCOMES = np.array([outcome.value for outcome in _OUTCOME_SHARES], object)
# Mean lengths, and the share of sessions that has each: a glance, a chat, a long agent run.
_SESSION_SHARES = {1: 0.3, 8: 0.6, 60: 0.1}
_MEAN_GAP_US = 8 * SECOND_US
_SAME_TOOL_SHARE = 0.15
_EMPTY_SHARE = 0.05
_DISTINCT_ARGUMENTS = 50_000
# Multiplying by an odd number scatters 64-bit integers, and keeps distinct ones distinct.
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Traffic:
    """Calls in time order, over the `days` whole UTC days that end with yesterday.

    They are held as numbers, 80 bytes a call, and become text only a batch at a time.
    """

    columns: Columns

    @classmethod
    def generate(
        cls,
        count: int,
        *,
        seed: int,
        days: int = 1,
        tools: int = 30,
        clients: int = 5,
        identities: int = 1_000,
    ) -> "Traffic":
        random = np.random.default_rng(seed)
        session = _sessions(random, count)
        sessions = int(session[-1]) + 1
        opens = np.diff(session, prepend=-1) > 0

        clock = random.exponential(_MEAN_GAP_US, count).astype(np.int64).cumsum()
        span = days * DAY_US
        offsets = random.integers(span, size=sessions)[session] + clock - clock[opens][session]

        changes_tool = opens | (random.random(count) > _SAME_TOOL_SHARE)
        tool = _skewed(random, tools, count)[changes_tool.cumsum() - 1]
        typical_ms = random.lognormal(np.log(120), 1, tools)
        identity = _skewed(random, identities, sessions)
        salt = random.integers(2**62)
        columns = {
            "started_at": to_micros(midnight(utc_now().date())) - span + offsets % span,
            "id": np.arange(count) + salt,
            "session": session + salt,
            "tool": tool,
            "client": _skewed(random, clients, sessions)[session],
            "identity": identity[session],
            "outcome": random.choice(len(_OUTCOMES), count, p=list(_OUTCOME_SHARES.values())),
            "duration_ms": (typical_ms[tool] * random.lognormal(0, 0.7, count)).round(1),
            "response_bytes": random.lognormal(7, 1.3, count).astype(np.int32),
            "is_empty": random.random(count) < _EMPTY_SHARE,
            "arguments": _skewed(random, _DISTINCT_ARGUMENTS, count) + salt,
        }
        return cls(take(columns, columns["started_at"].argsort()))

    def __len__(self) -> int:
        return length(self.columns)

    def split(self, size: int) -> Iterator["Traffic"]:
        for start in range(0, len(self), size):
            yield Traffic(take(self.columns, slice(start, start + size)))

    def records(self) -> list[CallRecord]:
        columns = self.columns
        instants = columns["started_at"].astype("M8[us]")
        return list(
            map(
                CallRecord,
                _names("tool", columns["tool"]),
                np.datetime_as_string(instants, timezone="UTC").tolist(),
                columns["duration_ms"].tolist(),
                _OUTCOMES[columns["outcome"]].tolist(),
                _hex(columns["id"], 16),
                _hex(columns["session"], 16),
                _names("client", columns["client"]),
                columns["response_bytes"].tolist(),
                columns["is_empty"].tolist(),
                _hex(columns["arguments"], 12),
                _names("user", columns["identity"]),
            )
        )


def _sessions(random: np.random.Generator, count: int) -> Array:
    """Each call's session number, in rising order."""
    means = random.choice(list(_SESSION_SHARES), count, p=list(_SESSION_SHARES.values()))
    return random.geometric(1 / means).cumsum().searchsorted(np.arange(count), side="right")


def _skewed(random: np.random.Generator, choices: int, count: int) -> Array:
    """Zipf's law: the nth choice is drawn 1/n as often as the first."""
    weights = 1 / np.arange(1, choices + 1)
    return random.choice(choices, count, p=weights / weights.sum())


def _names(prefix: str, numbers: Array) -> list[str]:
    return [f"{prefix}_{number}" for number in numbers.tolist()]


def _hex(numbers: Array, digits: int) -> list[str]:
    scattered = (numbers.astype(np.uint64) * _SCATTER).astype(">u8")
    return [text[:digits] for text in scattered.tobytes().hex(" ", 8).split()]
