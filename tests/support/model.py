"""The documented rules as plain, slow Python, to hold the product against."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

WINDOW = timedelta(seconds=30)


@dataclass
class Call:
    arrival: int
    tool: str
    client: str
    at: datetime
    duration: float
    outcome: str
    empty: bool
    size: int | None
    session: str | None
    identity: str | None
    args: str | None
    opens_session: bool = False
    judged: bool = False
    retried: bool = False
    miss: str | None = None
    next_tool: str | None = None


def load(sent, covered_until):
    """Calls as sent, in arrival order, judged for every day up to `covered_until`."""
    calls = [
        Call(
            arrival,
            one["toolName"],
            one.get("clientName") or "unknown",
            datetime.fromisoformat(one["startedAt"]),
            one["durationMs"],
            one["outcome"],
            one["outcome"] == "OK" and bool(one.get("isEmpty")),
            one.get("responseBytes"),
            one.get("sessionId"),
            one.get("identity"),
            one.get("argsHash"),
        )
        for arrival, one in enumerate(sent)
    ]
    calls.sort(key=lambda call: (call.at, call.arrival))
    for session, first in {call.session: call for call in reversed(calls)}.items():
        first.opens_session = session is not None
    for day in {call.at.date() for call in calls if call.at.date() <= covered_until}:
        _judge_day(calls, day)
    return calls


def _judge_day(calls, day):
    read = [call for call in calls if day in (call.at.date(), (call.at - WINDOW).date())]
    sessions = {call.session for call in read if call.session and call.at.date() == day}
    in_sessions = sum(call.session in sessions for call in read)
    id_per_request = len(sessions) >= 20 and in_sessions == len(sessions)
    sequences = defaultdict(list)
    for call in read:
        if call.session and not id_per_request:
            sequences["session", call.session].append(call)
        elif call.identity:
            sequences["identity", call.identity].append(call)
    for sequence in sequences.values():
        for place, call in enumerate(sequence):
            if call.at.date() == day:
                _judge(call, sequence[place + 1 :])


def _judge(call, later):
    call.judged = True
    call.next_tool = later[0].tool if later else None
    again = next((other for other in later if other.tool == call.tool), None)
    if again and again.at - call.at <= WINDOW:
        call.retried = not (call.args and call.args == again.args)
    if call.outcome != "OK":
        call.miss = "BAD_ARGS" if call.outcome == "BAD_ARGS" else "FAILED"
    elif call.empty:
        call.miss = "EMPTY"
    elif call.retried:
        overlapped = again.at < call.at + timedelta(milliseconds=call.duration)
        call.miss = "PARALLEL" if overlapped else "ASKED_AGAIN"


def pairs(calls):
    return Counter((call.tool, call.next_tool) for call in calls if call.next_tool)


def percentile(calls, percent):
    durations = sorted(call.duration for call in calls)
    return durations[math.ceil(len(durations) * percent / 100) - 1] if calls else None


def figures(calls, per_tool=False):
    """Keyed as the API's Figures are."""
    count = len(calls)
    outcomes = Counter(call.outcome for call in calls)
    empties = sum(call.empty for call in calls)
    judged = [call for call in calls if call.judged]
    sizes = [call.size for call in calls if call.size is not None]
    size = sum(sizes) if sizes or not calls else None
    cost = None if size is None else size / 4 * 3 / 1e6
    sessions = None if per_tool else sum(call.opens_session for call in calls)
    unjudged = bool(calls) and not judged
    no_session = cost is None or sessions is None or (calls and not sessions)
    return {
        "calls": count,
        "ok": outcomes["OK"] - empties,
        "empties": empties,
        "badArgs": outcomes["BAD_ARGS"],
        "toolErrors": outcomes["TOOL_ERROR"],
        "crashes": outcomes["CRASHED"],
        "rateLimited": outcomes["RATE_LIMITED"],
        "errorRate": (count - outcomes["OK"]) / max(count, 1),
        "emptyRate": empties / max(count, 1),
        "judged": len(judged),
        "retries": None if unjudged else sum(call.retried for call in judged),
        "firstCallRate": None
        if unjudged
        else sum(not call.miss for call in judged) / max(len(judged), 1),
        "p50LatencyMs": percentile(calls, 50),
        "p95LatencyMs": percentile(calls, 95),
        "p99LatencyMs": percentile(calls, 99),
        "responseBytes": size,
        "avgResponseBytes": None if size is None else size / max(len(sizes), 1),
        "costUsd": cost,
        "sessions": sessions,
        "costPerSessionUsd": None if no_session else cost / max(sessions, 1),
    }


FIGURES = " ".join(figures([]))


def agrees(name, actual, expected):
    if actual is None or expected is None:
        return actual is expected
    if name.endswith("LatencyMs"):
        return abs(actual - expected) <= max(1, expected * 0.05)
    return math.isclose(actual, expected)


def assert_figures(actual, calls, per_tool=False):
    expected = figures(calls, per_tool)
    wrong = [name for name in expected if not agrees(name, actual[name], expected[name])]
    assert not wrong, {name: (actual[name], expected[name]) for name in wrong}


BREAKDOWNS = "latencyBands { calls } misses { reason calls }"


def assert_breakdowns(actual, calls):
    bands = Counter(sum(call.duration >= edge for edge in (100, 500, 2_000)) for call in calls)
    assert [band["calls"] for band in actual["latencyBands"]] == [bands[n] for n in range(4)]
    if calls and not any(call.judged for call in calls):
        assert actual["misses"] is None
        return
    misses = {miss["reason"]: miss["calls"] for miss in actual["misses"]}
    assert misses == Counter(call.miss for call in calls if call.miss)
    assert list(misses.values()) == sorted(misses.values(), reverse=True)
