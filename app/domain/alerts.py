"""Alert rules, and how one judges a day."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import StrEnum

from app.domain.errors import BadInput, check_range
from app.domain.figures import Figures
from app.domain.metrics import CATALOGUE, Metric, Unit
from app.domain.text import checked_name, checked_scope

MAX_RULES_PER_SERVER = 1_000


class Comparator(StrEnum):
    ABOVE = "ABOVE"
    BELOW = "BELOW"

    def past(self, value: float, line: float) -> bool:
        return value > line if self is Comparator.ABOVE else value < line


class AlertState(StrEnum):
    FIRING = "FIRING"
    RESOLVED = "RESOLVED"


@dataclass(frozen=True)
class Condition:
    metric: Metric
    comparator: Comparator
    threshold: float
    recover_at: float | None = None
    tool_name: str | None = None
    client_name: str | None = None
    min_calls: int = 20

    @property
    def subject(self) -> tuple[object, ...]:
        """What a firing state is about. The thresholds may move without changing it."""
        return self.metric, self.comparator, self.tool_name, self.client_name

    @property
    def recovery_line(self) -> float:
        return self.threshold if self.recover_at is None else self.recover_at


@dataclass(frozen=True)
class RuleDraft:
    name: str
    condition: Condition
    channel_ids: list[int]


@dataclass
class Rule:
    id: int
    server_id: int
    name: str
    channel_ids: list[int]
    paused: bool
    created_at: datetime
    next_day: date
    firing: bool
    # The FIRING alert that was too old to send when it was recorded.
    unsent_alert_id: int | None
    condition: Condition

    def __getattr__(self, name: str) -> object:
        return getattr(self.condition, name)


@dataclass(frozen=True)
class Alert:
    id: int
    server_id: int
    rule_id: int | None
    rule_name: str
    state: AlertState
    day: date
    value: float
    calls: int
    created_at: datetime
    condition: Condition

    def __getattr__(self, name: str) -> object:
        return getattr(self.condition, name)

    @property
    def place(self) -> tuple[date, int]:
        return self.day, self.id


@dataclass(frozen=True)
class JudgedDay:
    day: date
    value: float | None
    calls: int
    skipped: bool
    firing: bool
    # The alert that the day records, if it changes the state.
    alert: AlertState | None


def judge_days(
    condition: Condition, firing: bool, days: Iterable[tuple[date, Figures]]
) -> Iterator[JudgedDay]:
    metric, comparator = condition.metric, condition.comparator
    silence_counts = metric is Metric.CALLS and comparator is Comparator.BELOW
    for day, figures in days:
        value = metric.of(figures)
        calls = figures.judged if CATALOGUE[metric].nightly else figures.calls
        if value is None or (calls < condition.min_calls and not silence_counts):
            yield JudgedDay(day, value, calls, True, firing, None)
            continue
        was_firing = firing
        firing = comparator.past(value, condition.recovery_line if firing else condition.threshold)
        state = AlertState.FIRING if firing else AlertState.RESOLVED
        yield JudgedDay(day, value, calls, False, firing, state if firing != was_firing else None)


def checked_draft(draft: RuleDraft) -> RuleDraft:
    """Refuse a rule that could never fire, or never recover."""
    condition = replace(
        draft.condition,
        tool_name=checked_scope(draft.condition.tool_name, "toolName"),
        client_name=checked_scope(draft.condition.client_name, "clientName"),
    )
    info, above = CATALOGUE[condition.metric], condition.comparator is Comparator.ABOVE
    is_rate = info.unit is Unit.FRACTION
    for field, line in (("threshold", condition.threshold), ("recoverAt", condition.recover_at)):
        if is_rate and line is not None and line > 1:
            hint = f": did you mean {line / 100:g}?" if line <= 100 else "."
            raise BadInput(
                f"{condition.metric} is a fraction, so {field} is at most 1{hint}", field
            )
        check_range(line, field, 0, 10**15)
    if condition.threshold == (1 if above else 0) and (is_rate or not above):
        problem = f"is never {condition.comparator.lower()} {condition.threshold:g}"
        raise BadInput(f"{condition.metric} {problem}, so the rule could never fire.", "threshold")
    if condition.comparator.past(condition.recovery_line, condition.threshold):
        side = "at or below" if above else "at or above"
        raise BadInput(f"recoverAt must be {side} the threshold, on the healthy side.", "recoverAt")
    if condition.tool_name and not info.per_tool:
        raise BadInput(
            f"A session has no tool, so {condition.metric} cannot be narrowed to one.", "toolName"
        )
    check_range(condition.min_calls, "minCalls", 0, 1_000_000_000)
    return RuleDraft(checked_name(draft.name), condition, draft.channel_ids)


STARTER_RULES = [
    RuleDraft(name, condition, [])
    for name, condition in {
        "First-call success is low": Condition(
            Metric.FIRST_CALL_RATE, Comparator.BELOW, 0.6, 0.7, min_calls=100
        ),
        "Many calls fail": Condition(Metric.ERROR_RATE, Comparator.ABOVE, 0.2, 0.1, min_calls=100),
        "Calls are slow": Condition(
            Metric.P95_LATENCY_MS, Comparator.ABOVE, 10_000, 5_000, min_calls=100
        ),
    }.items()
]
