"""Retries, first-call success and tool pairs: the rules that need calls in order."""

from datetime import date, timedelta
from enum import IntEnum

import numpy as np

from app.domain.calls import ABSENT, Result
from app.domain.clock import DAY_US, HOUR_US, SECOND_US, midnight, to_micros
from app.domain.columns import Array, Columns, concatenate, group, sum_by, take, totals

RETRY_WINDOW = timedelta(seconds=30)
RETRY_WINDOW_US = RETRY_WINDOW.seconds * SECOND_US
MIN_SESSIONS_FOR_ID_PER_REQUEST = 20

_COUNTER_KEY = ("hour", "tool_id", "client_id")
_PAIR_KEY = ("client_id", "from_tool_id", "to_tool_id")


class Miss(IntEnum):
    """Why a call was not a first-call success. The first that fits is the reason."""

    BAD_ARGS = 1
    FAILED = 2
    EMPTY = 3
    PARALLEL = 4
    ASKED_AGAIN = 5

    @property
    def counter(self) -> str:
        return f"missed_{self.name.lower()}"


def judge(calls: Columns) -> tuple[Array, Array]:
    """Whether each call was retried, and its Miss (0 for a first-call success).

    Calls are ordered by sequence, then start, then arrival.
    """
    sequence, tool, result = calls["sequence"], calls["tool_id"], calls["result"]
    run = np.cumsum(np.diff(sequence, prepend=sequence[:1]) != 0)
    run_and_tool = run << 32 | tool
    order = np.argsort(run_and_tool, kind="stable")
    same_tool = np.diff(run_and_tool[order]) == 0
    call, following = order[:-1][same_tool], order[1:][same_tool]

    gap = calls["started_at"][following] - calls["started_at"][call]
    args = calls["args_key"][call]
    same_args = (args != ABSENT) & (args == calls["args_key"][following])
    retried = np.zeros(len(sequence), bool)
    retried[call] = (gap <= RETRY_WINDOW_US) & ~same_args
    overlapped = np.zeros(len(sequence), bool)
    overlapped[call] = gap / 1_000 < calls["duration_ms"][call]

    fits = [
        result == Result.BAD_ARGS,
        result > Result.BAD_ARGS,
        result == Result.EMPTY,
        retried & overlapped,
        retried,
    ]
    return retried, np.select(fits, list(map(int, Miss)))


class DayWalk:
    """Judges one day from a stream of chunks, in memory that does not grow with the day.

    Chunks hold the day's calls and the next day's first 30 s, in the order that `judge` needs.
    A sequence is a session's key (negative), an identity's id (positive) or ABSENT.
    """

    def __init__(self, day: date) -> None:
        self._day_end = to_micros(midnight(day)) + DAY_US
        self._unsettled: list[Columns] = []
        self._counters: list[Columns] = []
        self._pairs: list[Columns] = []
        self._session_calls = 0
        self._a_session_continued = False

    def add(self, chunk: Columns) -> None:
        calls = concatenate([*self._unsettled, chunk])
        sequence, started_at = calls["sequence"], calls["started_at"]
        # The next chunk may hold the retry of a call in the last 30 s of the last sequence.
        unsettled = (sequence == sequence[-1]) & (sequence != ABSENT)
        unsettled &= started_at >= started_at[-1] - RETRY_WINDOW_US
        self._unsettled = [take(calls, unsettled)]
        self._credit(calls, ~unsettled)

    def finish(self) -> None:
        for calls in self._unsettled:
            self._credit(calls, np.ones(len(calls["sequence"]), bool))
        self._unsettled = []

    @property
    def counters(self) -> Columns | None:
        """NIGHTLY_COUNTERS per hour, tool and client; None if there were no calls."""
        return self._counters[0] if self._counters else None

    @property
    def pairs(self) -> Columns | None:
        return self._pairs[0] if self._pairs else None

    @property
    def has_id_per_request(self) -> bool:
        """Stateless servers give each request a session id, which then links nothing."""
        many = self._session_calls >= MIN_SESSIONS_FOR_ID_PER_REQUEST
        return many and not self._a_session_continued

    def _credit(self, calls: Columns, settled: Array) -> None:
        credited = settled & (calls["started_at"] < self._day_end)
        if not credited.any():
            return
        sequence, tool, client = calls["sequence"], calls["tool_id"], calls["client_id"]
        judged = credited & (sequence != ABSENT)
        retried, miss = judge(calls)
        counted = {
            "walked": credited,
            "judged": judged,
            "retries": judged & retried,
            "first_call_ok": judged & (miss == 0),
            **{reason.counter: judged & (miss == reason) for reason in Miss},
        }
        hour = calls["started_at"] // HOUR_US
        groups, places = group({"hour": hour, "tool_id": tool, "client_id": client})
        counters = groups | totals(places, counted)
        counters = take(counters, counters["walked"] > 0)
        self._counters = [sum_by(concatenate([*self._counters, counters]), _COUNTER_KEY)]

        first = np.flatnonzero(judged[:-1] & (sequence[:-1] == sequence[1:]))
        pairs = {
            "client_id": client[first],
            "from_tool_id": tool[first],
            "to_tool_id": tool[first + 1],
            "count": np.ones(len(first), np.int64),
        }
        self._pairs = [sum_by(concatenate([*self._pairs, pairs]), _PAIR_KEY)]

        self._session_calls += int(np.count_nonzero(credited & (sequence < 0)))
        self._a_session_continued |= bool((sequence[first] < 0).any())
