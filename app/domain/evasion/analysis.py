"""An hour's events into each identity's figures and sessions."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

import numpy as np

from app.domain.calls import ABSENT, TASK_RESULTS, Result, TaskOutcome
from app.domain.clock import SECOND_US, to_micros
from app.domain.columns import Array, Columns, concatenate, take, totals
from app.domain.evasion.hours import MAX_PROMPTS, IdentityHour
from app.domain.sequences import RETRY_WINDOW_US


class Source(IntEnum):
    CALL = 0
    MODEL_CALL = 1
    TASK = 2


def _runs(*keys: Array) -> tuple[Array, Array]:
    """An order that groups rows with equal keys, still by time, and where each run starts."""
    order = np.lexsort(keys[::-1])
    starts = np.zeros(len(order), bool)
    starts[:1] = True
    for key in keys:
        ordered = key[order]
        starts[1:] |= ordered[1:] != ordered[:-1]
    return order, starts


def _distinct(rows: Array, *keys: Array) -> tuple[Array, Array, Array]:
    """For each distinct key among the chosen rows: its first row, its last, and how many."""
    chosen = np.flatnonzero(rows)
    order, starts = _runs(*(key[chosen] for key in keys))
    begins = np.flatnonzero(starts)
    counts = np.diff(begins, append=len(order))
    return chosen[order[begins]], chosen[order[begins + counts - 1]], counts


def _follows_failure(events: Columns, rows: Array, window_us: int, *names: str) -> Array:
    """Whether the identity's previous chosen row with the same keys failed within the window."""
    chosen = np.flatnonzero(rows)
    order, starts = _runs(*(events[name][chosen] for name in ("identity_id", *names)))
    earlier, later = chosen[order[:-1]], chosen[order[1:]]
    follows = np.zeros(len(rows), bool)
    soon = events["at"][later] - events["at"][earlier] <= window_us
    follows[later] = ~starts[1:] & soon & (events["result"][earlier] > Result.EMPTY)
    return follows


@dataclass
class HourAnalysis:
    """Takes chunks in order of identity, then time, starting a little before the hour.

    Memory follows the busiest identity's events and the number of sessions.
    """

    hour: datetime
    reopen_seconds: int
    figures: dict[int, IdentityHour] = field(default_factory=dict)
    _sessions: list[Columns] = field(default_factory=list)
    _unfinished: list[Columns] = field(default_factory=list)

    def add(self, chunk: Columns) -> None:
        last = int(chunk["identity_id"].searchsorted(chunk["identity_id"][-1]))
        if last:
            self._analyse(concatenate([*self._unfinished, take(chunk, slice(last))]))
            self._unfinished = []
        self._unfinished.append(take(chunk, slice(last, None)))

    def finish(self) -> Array:
        """The keys of sessions that look reopened, unless they began before the events read."""
        if self._unfinished:
            self._analyse(concatenate(self._unfinished))
        self._unfinished = []
        self._sessions = [concatenate(self._sessions)] if self._sessions else []
        return np.concatenate(
            [np.empty(0, np.int64), *(s["key"][s["reopened"]] for s in self._sessions)]
        )

    def settle(self, older_keys: list[int]) -> Columns | None:
        """Count the reopenings, and return the sessions by identity, then start."""
        for sessions in self._sessions:
            sessions["reopened"] &= ~np.isin(sessions["key"], older_keys)
            reopeners = np.unique(sessions["identity_id"][sessions["reopened"]], return_counts=True)
            for identity_id, count in zip(*(one.tolist() for one in reopeners), strict=True):
                self.figures[identity_id].reopened_sessions = count
            return sessions
        return None

    def _analyse(self, events: Columns) -> None:
        identity, source, result = events["identity_id"], events["source"], events["result"]
        in_hour = events["at"] >= to_micros(self.hour)
        in_session, failed = events["session_key"] != ABSENT, result > Result.EMPTY
        model = source == Source.MODEL_CALL
        attempt = (source == Source.CALL) | (model & in_session)
        call = attempt & (failed | ~model)
        task = source == Source.TASK

        retry = _follows_failure(events, attempt, RETRY_WINDOW_US, "tool_id")
        first = (events["attempt"] == 1) | ((events["attempt"] == ABSENT) & ~retry)
        limited = result == Result.RATE_LIMITED
        counted = {
            "tokens": events["tokens"],
            "calls": call,
            "attempts": attempt,
            "first_attempts": attempt & first,
            "rate_limited": call & limited,
            "tasks": task,
            "resolved_tasks": task & (result == TASK_RESULTS[TaskOutcome.RESOLVED]),
        }
        ids, places = np.unique(identity, return_inverse=True)
        sums = totals(places, {"events": in_hour} | {n: v * in_hour for n, v in counted.items()})

        def per_identity(rows: Array, weights: Array | None = None) -> Array:
            return np.bincount(places[rows], weights, len(ids)).astype(np.int64)

        last_unlimited = np.full(len(ids), -1)
        np.maximum.at(last_unlimited, places[call & ~limited], np.flatnonzero(call & ~limited))
        trailing = call & in_hour & (np.arange(len(places)) > last_unlimited[places])
        with_task = attempt & in_hour & (events["task_key"] != ABSENT)
        rows, sessions = self._sessions_of(events, attempt & in_session, call & in_session, in_hour)
        self._sessions.append(take(sessions, np.argsort(rows)))
        sums |= {
            "trailing_limited": per_identity(trailing),
            "task_ids": per_identity(_distinct(with_task, identity, events["task_key"])[0]),
            "sessions": per_identity(rows),
            "session_tools": per_identity(rows, sessions["tools"]),
            "ended_failed": per_identity(rows, sessions["last_result"] > Result.EMPTY),
            "ended_limited": per_identity(rows, sessions["last_result"] == Result.RATE_LIMITED),
        }

        tools = _tally(call & in_hour, identity, events["tool_id"])
        prompted = model & in_hour & (events["args_key"] != ABSENT)
        prompts = _tally(prompted, identity, events["args_key"])
        active = sums.pop("events") > 0
        columns = (values[active].tolist() for values in sums.values())
        for identity_id, *values in zip(ids[active].tolist(), *columns, strict=True):
            self.figures[identity_id] = IdentityHour(
                self.hour,
                identity_id,
                **dict(zip(sums, values, strict=True)),
                tool_ids=list(tools[identity_id]),
                tool_calls=list(tools[identity_id].values()),
                prompt_keys=list(prompts[identity_id])[:MAX_PROMPTS],
            )

    def _sessions_of(
        self, events: Columns, attempt: Array, call: Array, in_hour: Array
    ) -> tuple[Array, Columns]:
        """Each of the hour's sessions, with the row of its first attempt in the hour."""
        identity, key, result = events["identity_id"], events["session_key"], events["result"]
        order, starts = _runs(identity, key)
        number = np.empty(len(order), np.intp)
        number[order] = starts.cumsum() - 1
        count = int(starts.sum())

        # Calls outside any session can be the failure that a session repeats.
        anywhere = call | (events["source"] == Source.CALL)
        window_us = self.reopen_seconds * SECOND_US
        same_task = anywhere & (events["task_key"] != ABSENT)
        same_args = anywhere & (events["args_key"] != ABSENT)
        repeats = _follows_failure(events, same_task, window_us, "task_key")
        repeats |= _follows_failure(events, same_args, window_us, "tool_id", "args_key")
        opening, closing, _ = _distinct(call, number)
        reopened, last_result = np.zeros(count, bool), np.zeros(count, np.int16)
        reopened[number[opening]] = repeats[opening] & in_hour[opening]
        last_result[number[closing]] = result[closing] * in_hour[closing]

        def per_session(rows: Array) -> Array:
            return np.bincount(number[rows], minlength=count)

        rows = _distinct(attempt & in_hour, number)[0]
        by_number = {
            "reopened": reopened,
            "last_result": last_result,
            "calls": per_session(call & in_hour),
            "failures": per_session(call & in_hour & (result > Result.EMPTY)),
            "tools": per_session(_distinct(attempt & in_hour, number, events["tool_id"])[0]),
        }
        own = {"identity_id": identity[rows], "key": key[rows], "at": events["at"][rows]}
        return rows, own | take(by_number, number[rows])


def _tally(rows: Array, identity: Array, key: Array) -> dict[int, dict[int, int]]:
    """For each identity, how often each key occurs among the rows, commonest first."""
    first, _, counts = _distinct(rows, identity, key)
    order = np.argsort(-counts, kind="stable")
    tally: dict[int, dict[int, int]] = defaultdict(dict)
    found = identity[first][order], key[first][order], counts[order]
    for identity_id, value, count in zip(*(one.tolist() for one in found), strict=True):
        tally[identity_id][value] = count
    return tally
