"""What is usual for an identity, and the thresholds that follow from it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

import numpy as np
from msgspec import Struct

from app.domain.clock import hour_of
from app.domain.evasion.hours import MAX_PROMPTS, IdentityHour, Ratio
from app.domain.evasion.settings import DetectionSettings
from app.domain.ranges import DayRange

Span = tuple[datetime, datetime]


class Usual(Struct, gc=False):
    """Medians of an hour, the 95th percentiles that caps allow for, and what the window held."""

    sessions: float
    resolved_tasks: float
    success_rate: float
    tokens: float
    calls: float
    busy_sessions: float
    busy_calls: float
    tool_ids: list[int]
    prompt_keys: list[int]


class Baseline(Struct, gc=False):
    ratio: Ratio
    median: float
    p95: float
    hours: int
    first: date
    last: date
    judges_from: datetime
    learned_at: datetime
    usual: Usual

    def breach_at(self, settings: DetectionSettings) -> float:
        return max(self.p95, settings.breach_median_factor * self.median)

    def page_at(self, settings: DetectionSettings) -> float:
        page = max(settings.page_p95_factor * self.p95, settings.page_median_factor * self.median)
        return max(page, self.breach_at(settings))


class Thresholds(Struct):
    ratio: Ratio
    median: float
    p95: float
    warn_at: float
    breach_at: float
    page_at: float
    floor: int
    hours: int
    first: date
    last: date
    stale: bool


def thresholds(
    baseline: Baseline, settings: DetectionSettings, tools_changed_at: datetime | None
) -> Thresholds:
    return Thresholds(
        baseline.ratio,
        baseline.median,
        baseline.p95,
        baseline.p95,
        baseline.breach_at(settings),
        baseline.page_at(settings),
        settings.floor,
        baseline.hours,
        baseline.first,
        baseline.last,
        stale=tools_changed_at is not None and tools_changed_at > baseline.judges_from,
    )


def in_force(baselines: Iterable[Baseline], at: datetime) -> list[Baseline]:
    return [baseline for baseline in baselines if baseline.judges_from <= at]


def usual_of(baselines: Collection[Baseline]) -> Usual | None:
    """Each ratio that is learned renews the medians. Of those learned together, the first wins."""
    if not baselines:
        return None
    return max(baselines, key=lambda one: (one.learned_at, one.judges_from, -one.ratio)).usual


def can_judge(
    hour: IdentityHour, ratio: Ratio, settings: DetectionSettings, usual: Usual | None
) -> bool:
    if ratio is Ratio.ATTEMPTS_PER_FIRST_ATTEMPT:
        return hour.attempts >= settings.floor
    if ratio is Ratio.TOOLS_PER_SESSION:
        return hour.sessions >= settings.floor
    if not hour.sessions or max(hour.sessions, hour.resolved_tasks) < settings.floor:
        return False
    # Tasks that are slow, or whose feed is late, would otherwise look like tasks that failed.
    expected = hour.task_ids or (usual.resolved_tasks if usual else 0)
    unreported = hour.tasks < expected / 2 if expected else not hour.tasks
    return not unreported or hour.ended_failed / hour.sessions >= settings.unreported_failed_share


def usable_hours(
    hours: Sequence[IdentityHour], ratio: Ratio, settings: DetectionSettings, paged: Sequence[Span]
) -> list[IdentityHour]:
    if ratio is Ratio.SESSIONS_PER_RESOLVED_TASK and not any(one.resolved_tasks for one in hours):
        return []
    return [
        hour
        for hour in hours
        if can_judge(hour, ratio, settings, None)
        and hour.rate_limited / max(hour.calls, 1) <= settings.quiet_limited_share
        and not any(first <= hour.at <= last for first, last in paged)
    ]


def learn(
    hours: Sequence[IdentityHour],
    ratios: Iterable[Ratio],
    window: DayRange,
    settings: DetectionSettings,
    paged: Sequence[Span],
    now: datetime,
) -> list[Baseline]:
    """A baseline for each ratio that one identity's hours in the window give one for."""
    learned = []
    judges_from = min(window.end, hour_of(now))
    for ratio in ratios:
        usable = usable_hours(hours, ratio, settings, paged)
        if len(usable) >= settings.baseline_hours:
            median, p95 = np.percentile([hour.value(ratio) for hour in usable], (50, 95)).tolist()
            days, usual = (window.first, window.last), _usual(usable, hours)
            learned.append(
                Baseline(ratio, median, p95, len(usable), *days, judges_from, now, usual)
            )
    return learned


def _usual(usable: Sequence[IdentityHour], window: Sequence[IdentityHour]) -> Usual:
    volumes = [(one.sessions, one.calls, one.resolved_tasks, one.tokens) for one in usable]
    (sessions, calls, resolved, tokens), busy = np.percentile(volumes, (50, 95), axis=0).tolist()
    rates = [one.resolved_tasks / one.tasks for one in usable if one.tasks]
    prompts = Counter(key for hour in window for key in hour.prompt_keys)
    return Usual(
        sessions,
        resolved,
        float(np.median(rates or [0])),
        tokens,
        calls,
        busy_sessions=busy[0],
        busy_calls=busy[1],
        tool_ids=sorted({tool_id for hour in window for tool_id in hour.tool_ids}),
        prompt_keys=[key for key, _ in prompts.most_common(MAX_PROMPTS)],
    )


class GapReason(StrEnum):
    STILL_LEARNING = "STILL_LEARNING"
    NO_RESOLVED_TASKS = "NO_RESOLVED_TASKS"
    TOO_FEW_HOURS = "TOO_FEW_HOURS"


@dataclass(frozen=True)
class BaselineGap:
    ratio: Ratio
    reason: GapReason
    usable_hours: int
    message: str


def explain_gap(
    ratio: Ratio,
    recent: Sequence[IdentityHour],
    days_known: int,
    settings: DetectionSettings,
    paged: Sequence[Span],
) -> BaselineGap:
    usable, days = len(usable_hours(recent, ratio, settings, paged)), settings.baseline_days
    progress = f"{usable} of the {settings.baseline_hours} hours that it needs are usable."
    if ratio is Ratio.SESSIONS_PER_RESOLVED_TASK and not any(one.resolved_tasks for one in recent):
        reason = GapReason.NO_RESOLVED_TASKS
        message = f"It resolved no task in the last {days} days. Send tasks with ingestTasks."
    elif days_known < days or usable >= settings.baseline_hours:
        reason = GapReason.STILL_LEARNING
        message = f"It is learned once {days} whole UTC days are over. {progress}"
    else:
        reason = GapReason.TOO_FEW_HOURS
        message = f"{progress} An hour must reach the floor of {settings.floor} and hit no limit."
    return BaselineGap(ratio, reason, usable, message)
