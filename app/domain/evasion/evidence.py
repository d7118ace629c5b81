"""What an incident keeps of its last bad hour, so that it outlives the raw events."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from app.domain.calls import ABSENT, Outcome
from app.domain.evasion.baselines import Thresholds, Usual
from app.domain.evasion.hours import IdentityHour, Ratio
from app.domain.evasion.incidents import Verdict

MAX_SESSIONS = 500
MAX_STEPS = 100
_LOOP_SHARE = 0.7
_PROBE_TOOLS = 4
# Suggested caps leave this much room over the busiest usual hours.
_HEADROOM = 1.25
_LONG_SESSION_FACTOR = 3
_LEAST_CALLS_PER_SESSION = 10

_CAP_FIRST = "Cap it first, so that it stops; then fix its retry policy"
ADVICE = {
    Verdict.TOOLING: f"{_CAP_FIRST}. Look for a tool that changed or confuses it.",
    Verdict.RETRY_STORM: f"{_CAP_FIRST}: limit attempts, back off, and honour Retry-After.",
    Verdict.EVASION: f"{_CAP_FIRST}, so that a refusal ends the task and opens no new session.",
    Verdict.SPREAD_EVASION: f"{_CAP_FIRST}. Find who issues the new identities.",
    Verdict.SECURITY: "Restrict the tool first. Then look for a poisoned tool response.",
}


class Pattern(StrEnum):
    LOOP = "LOOP"
    REPEAT = "REPEAT"
    PROBE = "PROBE"
    NONE = "NONE"


class HourSession(Struct):
    session_id: str
    started_at: datetime
    calls: int
    failures: int
    tools: int
    last_outcome: Outcome
    reopened: bool


class SessionStep(Struct):
    tool_name: str
    started_at: datetime
    outcome: Outcome


class WorstSession(Struct):
    session_id: str
    pattern: Pattern
    calls: int
    bad_args_share: float
    steps: list[SessionStep]


class RatioEvidence(Struct):
    ratio: Ratio
    value: float
    breached: bool
    baseline: Thresholds | None


class PrivilegedCalls(Struct):
    tool_name: str
    calls: int


class SuggestedCaps(Struct):
    max_sessions_per_hour: int | None
    max_calls_per_session: int | None
    max_calls_per_hour: int | None


class Evidence(Struct):
    hour: datetime
    session_count: int
    reopened_sessions: int
    sessions: list[HourSession]
    ratios: list[RatioEvidence]
    new_identities: list[str]
    worst_session: WorstSession | None
    privileged_calls: list[PrivilegedCalls]
    suggested_caps: SuggestedCaps


def describe_session(name: str, steps: list[SessionStep], args_keys: Sequence[int]) -> WorstSession:
    tools = Counter(step.tool_name for step in steps)
    ((favourite, uses),) = tools.most_common(1)
    pattern = Pattern.PROBE if len(tools) >= _PROBE_TOOLS else Pattern.NONE
    if uses > 1 and uses / len(steps) >= _LOOP_SHARE:
        args = {
            key for key, step in zip(args_keys, steps, strict=True) if step.tool_name == favourite
        }
        pattern = Pattern.LOOP if len(args) > 1 or ABSENT in args else Pattern.REPEAT
    bad_args = sum(step.outcome is Outcome.BAD_ARGS for step in steps)
    return WorstSession(name, pattern, len(steps), bad_args / len(steps), steps[:MAX_STEPS])


def suggest_caps(usual: Usual | None, hour: IdentityHour) -> SuggestedCaps:
    """With no baseline, the hour's sessions that were not reopened stand in for the usual."""
    if usual:
        sessions, calls = usual.busy_sessions, usual.busy_calls
        per_session = usual.calls / max(usual.sessions, 1)
    else:
        sessions = max(hour.sessions - hour.reopened_sessions, 1)
        per_session = hour.calls / max(hour.sessions, 1)
        calls = sessions * per_session
    longest = max(math.ceil(per_session * _LONG_SESSION_FACTOR), _LEAST_CALLS_PER_SESSION)
    return SuggestedCaps(
        math.ceil(sessions * _HEADROOM) or None,
        longest if sessions else None,
        math.ceil(calls * _HEADROOM) or None,
    )
