"""Gathering incidents' evidence, and listing an identity's sessions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from app.db.database import Connection, Database
from app.db.detection.hours import is_sealed
from app.db.detection.identities import session_names
from app.domain.calls import Result
from app.domain.clock import from_micros, to_micros
from app.domain.columns import Columns, concatenate, length, take
from app.domain.evasion import evidence as rules
from app.domain.evasion.analysis import Source
from app.domain.evasion.baselines import Baseline, in_force, thresholds, usual_of
from app.domain.evasion.evidence import Evidence, HourSession, WorstSession
from app.domain.evasion.hours import MODEL_TOOL, IdentityHour, Ratio
from app.domain.evasion.identities import Identity
from app.domain.evasion.incidents import Conduct, Incident
from app.domain.servers import Server
from app.evasion.figures import analyse_hour


def _own(rows: Columns, identity_id: int) -> Columns:
    return take(rows, slice(*rows["identity_id"].searchsorted([identity_id, identity_id + 1])))


def _listed(sessions: Columns, names: Mapping[int, str], limit: int) -> list[HourSession]:
    fields = "key", "at", "calls", "failures", "tools", "last_result", "reopened"
    return [
        HourSession(
            names.get(key, ""),
            from_micros(at),
            calls,
            failures,
            tools,
            Result(last).outcome,
            reopened,
        )
        for key, at, calls, failures, tools, last, reopened in zip(
            *(sessions[name][:limit].tolist() for name in fields), strict=True
        )
    ]


async def hour_sessions(
    db: Database, server: Server, identity_id: int, hour: datetime, limit: int
) -> list[HourSession]:
    async with db.transaction() as connection:
        sessions = (await analyse_hour(connection, server, hour, [identity_id])).sessions
        if sessions is None:
            return []
        names = await session_names(connection, server.id, sessions["key"][:limit].tolist())
    return _listed(sessions, names, limit)


@dataclass(frozen=True)
class Gatherer:
    server: Server
    baselines: Mapping[int, Sequence[Baseline]]
    identities: Mapping[int, Identity]
    tool_names: Mapping[int, str]

    async def gather(
        self, connection: Connection, conduct: Mapping[Incident, Conduct]
    ) -> dict[int, Evidence]:
        """By incident id. An hour is read once for all the incidents whose last it is."""
        by_hour = defaultdict(list)
        for incident in conduct:
            by_hour[incident.last_bad_hour].append(incident)
        found = {}
        for at, incidents in by_hour.items():
            # Its raw events are going or gone, so the evidence already kept must stay.
            if await is_sealed(connection, self.server.id, at):
                continue
            hour = await analyse_hour(
                connection, self.server, at, [one.identity_id for one in incidents]
            )
            sessions = hour.sessions
            events = concatenate(hour.events) if hour.events else {}
            keys = sessions["key"].tolist() if sessions else []
            names = await session_names(connection, self.server.id, keys)
            for incident in incidents:
                key = incident.identity_id
                # An identity may be silent while others carry on for it.
                evidence = self._summary(
                    incident, conduct[incident], hour.figures.get(key) or IdentityHour(at, key)
                )
                if sessions and length(own := _own(sessions, key)):
                    evidence.sessions = _listed(own, names, rules.MAX_SESSIONS)
                    evidence.worst_session = self._worst(at, own, _own(events, key), names)
                found[incident.id] = evidence
        return found

    def _summary(self, incident: Incident, conduct: Conduct, hour: IdentityHour) -> Evidence:
        server = self.server
        baselines = in_force(self.baselines.get(incident.identity_id, ()), hour.at)
        lines = {
            one.ratio: thresholds(one, server.detection, server.tools_changed_at)
            for one in baselines
        }
        privileged = zip(conduct.privileged_ids, conduct.privileged_calls, strict=True)
        return Evidence(
            hour=hour.at,
            session_count=hour.sessions,
            reopened_sessions=hour.reopened_sessions,
            sessions=[],
            ratios=[
                rules.RatioEvidence(
                    ratio, hour.value(ratio), ratio in incident.breached, lines.get(ratio)
                )
                for ratio in Ratio
            ],
            new_identities=[
                self.identities[key].name for key in incident.spread_ids if key in self.identities
            ],
            worst_session=None,
            privileged_calls=[
                rules.PrivilegedCalls(self.tool_names[key], calls)
                for key, calls in privileged
                if key in incident.privileged_ids
            ],
            suggested_caps=rules.suggest_caps(usual_of(baselines), hour),
        )

    def _worst(
        self, hour: datetime, sessions: Columns, events: Columns, names: Mapping[int, str]
    ) -> WorstSession | None:
        """The session with the most failures, and of those, the most calls."""
        key = int(sessions["key"][np.lexsort((-sessions["calls"], -sessions["failures"]))[0]])
        counts = (events["source"] == Source.CALL) | (events["result"] > Result.EMPTY)
        calls = take(
            events, counts & (events["session_key"] == key) & (events["at"] >= to_micros(hour))
        )
        steps = [
            rules.SessionStep(
                self.tool_names.get(tool_id, MODEL_TOOL), from_micros(at), Result(result).outcome
            )
            for tool_id, at, result in zip(
                *(calls[name].tolist() for name in ("tool_id", "at", "result")), strict=True
            )
        ]
        return (
            rules.describe_session(names.get(key, ""), steps, calls["args_key"].tolist())
            if steps
            else None
        )
