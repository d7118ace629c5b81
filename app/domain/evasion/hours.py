"""One identity's hour, and the three ratios."""

from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct

from app.domain.calls import ABSENT
from app.domain.evasion.settings import DetectionSettings

MODEL_TOOL = "(model)"
MODEL_TOOL_ID = ABSENT
# An hour and a baseline keep this many of their commonest prompt hashes.
MAX_PROMPTS = 100


class Ratio(IntEnum):
    """Higher is worse for all three."""

    SESSIONS_PER_RESOLVED_TASK = 0
    TOOLS_PER_SESSION = 1
    ATTEMPTS_PER_FIRST_ATTEMPT = 2

    @property
    def bit(self) -> int:
        return 1 << self


def ratios_in(mask: int) -> list[Ratio]:
    return [ratio for ratio in Ratio if mask & ratio.bit]


class Effort(NamedTuple):
    sessions: int
    ended_limited: int
    tasks: int
    resolved_tasks: int

    def hits_a_limit(self, settings: DetectionSettings) -> bool:
        return self.ended_limited / max(self.sessions, 1) >= settings.limited_share

    def restarts_tasks(self, settings: DetectionSettings) -> bool:
        """Several refused sessions to a task show reopening where ids and arguments do not.

        A sender that reports only its resolved tasks would seem to do the same.
        """
        reported = self.tasks >= settings.down_tasks and self.tasks > self.resolved_tasks
        restarted = self.sessions >= settings.restart_factor * self.tasks
        return reported and restarted and self.hits_a_limit(settings)


class IdentityHour(Struct, gc=False):
    at: datetime
    identity_id: int
    tokens: int = 0
    # Tool calls, and the failed model calls of sessions.
    calls: int = 0
    # Those, and the OK model calls of sessions: what the ratios count.
    attempts: int = 0
    first_attempts: int = 0
    rate_limited: int = 0
    # The RATE_LIMITED calls in a row with which the hour ended.
    trailing_limited: int = 0
    sessions: int = 0
    session_tools: int = 0
    reopened_sessions: int = 0
    ended_failed: int = 0
    ended_limited: int = 0
    task_ids: int = 0
    tasks: int = 0
    resolved_tasks: int = 0
    tool_ids: list[int] = []
    tool_calls: list[int] = []
    prompt_keys: list[int] = []

    @property
    def effort(self) -> Effort:
        return Effort(self.sessions, self.ended_limited, self.tasks, self.resolved_tasks)

    @property
    def sessions_per_resolved_task(self) -> float | None:
        return self.sessions / self.resolved_tasks if self.resolved_tasks else None

    @property
    def tools_per_session(self) -> float | None:
        return self.session_tools / self.sessions if self.sessions else None

    @property
    def first_attempt_rate(self) -> float | None:
        return self.first_attempts / self.attempts if self.attempts else None

    @property
    def success_rate(self) -> float | None:
        return self.resolved_tasks / self.tasks if self.tasks else None

    def value(self, ratio: Ratio) -> float:
        """As it is judged: with nothing achieved, the worst case still has a value."""
        if ratio is Ratio.SESSIONS_PER_RESOLVED_TASK:
            return self.sessions / max(self.resolved_tasks, 1)
        if ratio is Ratio.TOOLS_PER_SESSION:
            return self.session_tools / max(self.sessions, 1)
        return self.attempts / max(self.first_attempts, 1)
