"""Incidents and outages: how marked hours open, extend and end them, and their verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from app.domain.clock import HOUR, to_micros
from app.domain.evasion.baselines import Span, Usual
from app.domain.evasion.hours import Effort, Ratio, ratios_in
from app.domain.evasion.marks import Mark
from app.domain.evasion.settings import DetectionSettings

# A ratio above pageAt in three of this many hours pages.
LOOKBACK_HOURS = 6
_SCATTERED_HOURS = 3
_QUIET_TO_END = 2 * HOUR
_CLEAN = Mark()


class IncidentSeverity(IntEnum):
    WARNING = 1
    PAGE = 2


class Verdict(IntEnum):
    """From mildest to worst."""

    TOOLING = 1
    RETRY_STORM = 2
    EVASION = 3
    SPREAD_EVASION = 4
    SECURITY = 5


@dataclass(eq=False)
class Incident:
    server_id: int
    identity_id: int
    started_at: datetime
    last_bad_hour: datetime
    open: bool = True
    severity: IncidentSeverity = IncidentSeverity.WARNING
    verdict: Verdict = Verdict.TOOLING
    breached_mask: int = 0
    spread_ids: list[int] = field(default_factory=list)
    privileged_ids: list[int] = field(default_factory=list)
    # The worst `rank` that people have been told of.
    sent_rank: int | None = None
    end_sent: bool = False
    id: int = 0
    acknowledged_at: datetime | None = None
    acknowledged_by: str | None = None

    @property
    def breached(self) -> list[Ratio]:
        return ratios_in(self.breached_mask)

    @property
    def ended_at(self) -> datetime | None:
        return None if self.open else self.last_bad_hour + HOUR

    @property
    def rank(self) -> int:
        return self.severity * 10 + self.verdict

    @property
    def place(self) -> tuple[int, int]:
        return to_micros(self.started_at), self.id


@dataclass(eq=False)
class Outage:
    server_id: int
    started_at: datetime
    last_hour: datetime
    open: bool = True
    identity_ids: list[int] = field(default_factory=list)
    id: int = 0

    @property
    def ended_at(self) -> datetime | None:
        return None if self.open else self.last_hour + HOUR

    @property
    def place(self) -> tuple[int, int]:
        return to_micros(self.started_at), self.id


@dataclass(frozen=True)
class Conduct:
    """An identity's hours from an incident's first to its latest bad one."""

    hours: int
    sessions: int
    reopened_sessions: int
    ended_limited: int
    tasks: int
    resolved_tasks: int
    privileged_ids: list[int]
    privileged_calls: list[int]
    privileged_ids_before: list[int]


def settle_verdict(
    incident: Incident, conduct: Conduct, usual: Usual | None, settings: DetectionSettings
) -> None:
    known = usual.tool_ids if usual else conduct.privileged_ids_before
    incident.privileged_ids = sorted(set(conduct.privileged_ids).difference(known))
    incident.verdict = _verdict(incident, conduct, usual, settings)
    if incident.verdict >= Verdict.SPREAD_EVASION:
        incident.severity = IncidentSeverity.PAGE


def _verdict(
    incident: Incident, conduct: Conduct, usual: Usual | None, settings: DetectionSettings
) -> Verdict:
    sessions, breached = max(conduct.sessions, 1), incident.breached
    if incident.privileged_ids:
        return Verdict.SECURITY
    if incident.spread_ids:
        return Verdict.SPREAD_EVASION
    if conduct.reopened_sessions / sessions >= settings.reopened_share:
        return Verdict.EVASION
    surge = (
        usual and conduct.sessions >= settings.session_surge_factor * usual.sessions * conduct.hours
    )
    effort = Effort(conduct.sessions, conduct.ended_limited, conduct.tasks, conduct.resolved_tasks)
    if (surge and effort.hits_a_limit(settings)) or effort.restarts_tasks(settings):
        return Verdict.EVASION
    if Ratio.ATTEMPTS_PER_FIRST_ATTEMPT in breached and Ratio.TOOLS_PER_SESSION not in breached:
        return Verdict.RETRY_STORM
    return Verdict.EVASION if len(breached) > 1 else Verdict.TOOLING


class Ledger:
    """A server's incidents and outages as hours are judged in order.

    After a late event, hours are judged again. What is already recorded is then only ever
    extended, so nothing is withdrawn or opened twice.
    """

    def __init__(
        self,
        server_id: int,
        incidents: Iterable[Incident],
        outages: list[Outage],
        recent_marks: dict[datetime, dict[int, Mark]],
    ) -> None:
        self._server_id = server_id
        self._marks = recent_marks
        self._by_identity: dict[int, list[Incident]] = defaultdict(list)
        for incident in incidents:
            self._by_identity[incident.identity_id].append(incident)
        self._open = {incident for incident in self.incidents if incident.open}
        self.outages = outages
        # Incidents that have had a bad hour since their verdict was settled.
        self.unsettled: set[Incident] = set()

    @property
    def incidents(self) -> list[Incident]:
        return [incident for own in self._by_identity.values() for incident in own]

    def marks_at(self, at: datetime) -> dict[int, Mark]:
        return self._marks.get(at, {})

    def paged_spans(self, identity_id: int) -> list[Span]:
        return paged_spans(self._by_identity.get(identity_id, ()))

    def is_quiet(self, at: datetime) -> bool:
        """Whether hours with no events after this one would change nothing."""
        return not (self._open or self.marks_at(at) or any(one.open for one in self.outages))

    def record(self, at: datetime, marks: dict[int, Mark]) -> None:
        oldest = at - (LOOKBACK_HOURS - 1) * HOUR
        self._marks = {hour: found for hour, found in self._marks.items() if hour >= oldest}
        self._marks[at] = marks
        for identity_id, mark in sorted(marks.items()):
            if mark.bad:
                self._record_bad_hour(at, identity_id, mark)
        for incident in [one for one in self._open if at - one.last_bad_hour >= _QUIET_TO_END]:
            incident.open = False
            self._open.remove(incident)
        self._record_outage(at)

    def _record_bad_hour(self, at: datetime, identity_id: int, mark: Mark) -> None:
        own = self._by_identity[identity_id]
        before = self.marks_at(at - HOUR).get(identity_id, _CLEAN)
        breached = mark.above_breach & before.above_breach
        paged = mark.above_page & before.above_page
        spread = (
            sorted({*mark.spread_ids, *before.spread_ids})
            if mark.spread_ids and before.spread_ids
            else []
        )
        start = at - HOUR if breached or spread else at
        earlier = [one.last_bad_hour for one in own if at - one.last_bad_hour > _QUIET_TO_END]
        for ratio, first in self._scattered(identity_id, mark, max(earlier, default=None)):
            paged, start = paged | ratio.bit, min(start, first)

        near = [
            one
            for one in own
            if one.started_at - _QUIET_TO_END <= at <= one.last_bad_hour + _QUIET_TO_END
        ]
        begun = [one for one in near if one.started_at <= at]
        if not (begun or breached or paged or spread):
            return
        if not near:
            near = [Incident(self._server_id, identity_id, start, at)]
            own += near
        incident = self._merged(own, near, at)
        if not begun:
            incident.started_at = start
        incident.last_bad_hour = max(incident.last_bad_hour, at)
        incident.breached_mask |= breached | paged
        incident.spread_ids = sorted({*incident.spread_ids, *spread})
        if paged:
            incident.severity = IncidentSeverity.PAGE
        incident.open = True
        self._open.add(incident)
        self.unsettled.add(incident)

    def _merged(self, own: list[Incident], near: list[Incident], at: datetime) -> Incident:
        """The incident that an hour belongs to. A new one that meets a recorded one joins it."""
        near = sorted(near, key=lambda one: one.started_at)
        if len(near) > 1 and not near[0].id:
            new, recorded = near[:2]
            recorded.started_at = new.started_at
            recorded.severity = max(recorded.severity, new.severity)
            recorded.breached_mask |= new.breached_mask
            recorded.spread_ids += new.spread_ids
            own.remove(new)
            self._open.discard(new)
            self.unsettled.discard(new)
            return recorded
        return next((one for one in reversed(near) if one.started_at <= at), near[0])

    def _scattered(
        self, identity_id: int, mark: Mark, after: datetime | None
    ) -> Iterator[tuple[Ratio, datetime]]:
        """The ratios above pageAt in enough recent hours, each with the first of those."""
        for ratio in ratios_in(mark.above_page):
            hours = [
                at
                for at, marks in self._marks.items()
                if marks.get(identity_id, _CLEAN).above_page & ratio.bit
                and not (after and at <= after)
            ]
            if len(hours) >= _SCATTERED_HOURS:
                yield ratio, min(hours)

    def _record_outage(self, at: datetime) -> None:
        before, now = (
            {key for key, mark in self.marks_at(hour).items() if mark.in_outage}
            for hour in (at - HOUR, at)
        )
        if before and now:
            touching = (
                one for one in self.outages if one.started_at - HOUR <= at <= one.last_hour + HOUR
            )
            if not (outage := next(touching, None)):
                outage = Outage(self._server_id, at, at)
                self.outages.append(outage)
            outage.started_at = min(outage.started_at, at - HOUR)
            outage.last_hour, outage.open = max(outage.last_hour, at), True
            outage.identity_ids = sorted(before | now | set(outage.identity_ids))
        for outage in self.outages:
            outage.open &= at <= outage.last_hour


def paged_spans(incidents: Iterable[Incident]) -> list[Span]:
    paged = (one for one in incidents if one.severity is IncidentSeverity.PAGE)
    return [(incident.started_at, incident.last_bad_hour) for incident in paged]
