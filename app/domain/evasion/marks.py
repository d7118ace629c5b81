"""Judging one hour of a whole server: what is out of the ordinary, and for whom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from app.domain.clock import HOUR
from app.domain.evasion.baselines import Baseline, Usual, can_judge, in_force, usual_of
from app.domain.evasion.hours import IdentityHour, Ratio
from app.domain.evasion.settings import DetectionSettings
from app.domain.evasion.spread import Newcomers

_MAX_DOWN = 24 * HOUR


class Mark(Struct, omit_defaults=True):
    # Masks of ratios. An outage clears the second.
    above_breach: int = 0
    above_page: int = 0
    in_outage: bool = False
    down_since: datetime | None = None
    last_fell: datetime | None = None
    spread_ids: list[int] = []

    @property
    def bad(self) -> bool:
        return bool(self.above_breach or self.spread_ids)


@dataclass(frozen=True)
class HourJudge:
    at: datetime
    hours: Mapping[int, IdentityHour]
    first_seen: Mapping[int, datetime]
    baselines: Mapping[int, Sequence[Baseline]]
    settings: DetectionSettings

    def judge(self, before: Mapping[int, Mark]) -> tuple[dict[int, Mark], dict[int, float]]:
        """Marks for the identities that have any, and each judged one's worst value / breachAt."""
        marks, deviations, judged = {}, {}, 0
        spreads: dict[datetime, Newcomers] = {}
        for identity_id in self.hours.keys() | before.keys():
            hour = self.hours.get(identity_id) or IdentityHour(self.at, identity_id)
            baselines = in_force(self.baselines.get(identity_id, ()), self.at)
            usual = usual_of(baselines)
            mark, deviation = self._compare(hour, baselines, usual)
            judged += deviation is not None or bool(mark.above_page)
            if deviation is not None:
                deviations[identity_id] = deviation
            if usual:
                self._follow_down(mark, hour, usual, before.get(identity_id))
                if since := mark.down_since:
                    if since not in spreads:
                        spreads[since] = Newcomers(self._active_since(since - HOUR), self.settings)
                    mark.spread_ids = spreads[since].standing_in_for(hour, usual)
            if mark.bad or mark.down_since:
                marks[identity_id] = mark
        self._excuse_outage(marks, judged)
        return marks, deviations

    def _compare(
        self, hour: IdentityHour, baselines: list[Baseline], usual: Usual | None
    ) -> tuple[Mark, float | None]:
        settings, mark, deviation = self.settings, Mark(), None
        for baseline in baselines:
            ratio = baseline.ratio
            if can_judge(hour, ratio, settings, usual):
                value, breach_at = hour.value(ratio), baseline.breach_at(settings)
                deviation = max(deviation or 0, value / breach_at)
                if value > breach_at:
                    mark.above_breach |= ratio.bit
                    mark.above_page |= ratio.bit * (value > baseline.page_at(settings))
        first = Ratio.SESSIONS_PER_RESOLVED_TASK
        if (
            hour.sessions >= settings.floor
            and hour.reopened_sessions / hour.sessions >= settings.unbaselined_reopened_share
            and all(baseline.ratio is not first for baseline in baselines)
        ):
            mark.above_breach |= first.bit
            mark.above_page |= first.bit
        return mark, deviation

    def _follow_down(
        self, mark: Mark, hour: IdentityHour, usual: Usual, before: Mark | None
    ) -> None:
        settings = self.settings
        failing = (
            hour.tasks >= settings.down_tasks and (hour.success_rate or 0) < usual.success_rate / 2
        )
        refused = hour.sessions >= settings.down_tasks and hour.effort.hits_a_limit(settings)
        if failing or refused or hour.trailing_limited >= settings.down_limited_calls:
            mark.down_since, mark.last_fell = (before and before.down_since) or self.at, self.at
        elif (
            before
            and before.last_fell
            and not hour.resolved_tasks
            and self.at - before.last_fell <= _MAX_DOWN
        ):
            mark.down_since, mark.last_fell = before.down_since, before.last_fell

    def _active_since(self, since: datetime) -> list[IdentityHour]:
        return [hour for key, hour in sorted(self.hours.items()) if self.first_seen[key] >= since]

    def _excuse_outage(self, marks: dict[int, Mark], judged: int) -> None:
        excusable = {key: mark for key, mark in marks.items() if not self._works_round_a_limit(key)}
        hit = {key for key, mark in excusable.items() if self._is_hit(key, mark)}
        settings = self.settings
        if len(hit) >= settings.outage_identities and len(hit) / judged >= settings.outage_share:
            for key, mark in excusable.items():
                mark.in_outage, mark.above_page, mark.spread_ids = key in hit, 0, []

    def _is_hit(self, identity_id: int, mark: Mark) -> bool:
        """A partial outage pushes few identities past pageAt, but fails everyone's sessions."""
        if mark.above_page or not mark.above_breach:
            return bool(mark.above_page)
        hour = self.hours[identity_id]
        failed = (hour.ended_failed - hour.ended_limited) / max(hour.sessions, 1)
        return failed >= self.settings.outage_failed_share

    def _works_round_a_limit(self, identity_id: int) -> bool:
        hour = self.hours.get(identity_id)
        return bool(
            hour
            and hour.effort.hits_a_limit(self.settings)
            and hour.reopened_sessions / hour.sessions >= self.settings.reopened_share
        )
