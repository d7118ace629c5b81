"""The identities job for one server.

Judging reads only stored hours, in order, and can resume at any of them. So catching up on a week,
and going back for a late event, give what an hourly run would have.
"""

import asyncio
from bisect import bisect_right
from dataclasses import astuple, dataclass, field
from datetime import datetime

from app.db import outbox
from app.db.database import Connection, Database
from app.db.detection import hours as stored_hours
from app.db.detection import incidents as stored
from app.db.detection.baselines import read_baselines
from app.db.detection.identities import identities_by_id, save_deviations
from app.db.locks import DETECTION, claim
from app.db.names import tool_names
from app.db.servers import get_server
from app.domain.clock import DAY, HOUR, hour_of, midnight
from app.domain.evasion.baselines import Baseline, in_force, usual_of
from app.domain.evasion.incidents import LOOKBACK_HOURS, Conduct, Incident, Ledger, settle_verdict
from app.domain.evasion.marks import HourJudge
from app.domain.servers import Server
from app.evasion import news
from app.evasion.evidence import Gatherer
from app.evasion.figures import assign_due_hours
from app.evasion.learning import learn_missing, window_before


async def watch_identities(db: Database, server_id: int, as_of: datetime, now: datetime) -> int:
    """Assign and judge the hours that are over at `as_of`, and count them."""
    server, until = await get_server(db, server_id), hour_of(as_of)
    assigned = await assign_due_hours(db, server, until)
    async with db.transaction() as connection:
        await claim(connection, server_id, DETECTION)
        start = await stored_hours.next_hour_to_judge(connection, server_id)
        if start is None or start >= until:
            return assigned
        since = window_before(server, start).start - LOOKBACK_HOURS * HOUR
        ledger = Ledger(
            server_id,
            await stored.incidents_since(connection, server_id, since),
            await stored.outages_since(connection, server_id, since),
            await stored.rewind_marks(connection, server_id, start - LOOKBACK_HOURS * HOUR, start),
        )
        run = _Run(db, connection, server, ledger, await read_baselines(connection, server_id), now)
        judged = await run.judge(start, until)
        await run.conclude()
        await stored_hours.set_next_hour(connection, server_id, until)
    return max(assigned, judged)


@dataclass
class _Run:
    db: Database
    connection: Connection
    server: Server
    ledger: Ledger
    baselines: dict[int, list[Baseline]]
    now: datetime
    conduct: dict[Incident, Conduct] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._as_stored = {one: astuple(one) for one in self.ledger.incidents}

    async def judge(self, start: datetime, until: datetime) -> int:
        connection, server = self.connection, self.server
        learning = (server.detection.baseline_days + 1) * DAY
        active = await stored_hours.active_hours(connection, server.id, start - learning)
        at, judged = start, 0
        deviations: dict[int, float] = {}
        while at < until:
            hours, first_seen = await stored_hours.read_hour(connection, server.id, at)
            judge = HourJudge(at, hours, first_seen, self.baselines, server.detection)
            marks, latest = await asyncio.to_thread(judge.judge, self.ledger.marks_at(at - HOUR))
            await stored.save_marks(connection, server.id, at, marks)
            self.ledger.record(at, marks)
            deviations |= latest
            judged += 1

            # Skip hours with nothing in them, but no midnight at which a baseline may be learned.
            place = bisect_right(active, at)
            stops = [until, *active[place : place + 1]]
            if place and at - active[place - 1] < learning:
                stops.append(midnight(at.date() + DAY))
            at = min(stops) if self.ledger.is_quiet(at) else at + HOUR
            if not at.hour:
                await self._settle_verdicts()
                await learn_missing(
                    connection, server, at, self.baselines, self.ledger.paged_spans, self.now
                )
        await save_deviations(connection, server.id, deviations)
        return judged

    async def conclude(self) -> None:
        """Record what changed, with its evidence and its messages."""
        await self._settle_verdicts()
        connection, server, ledger, now = self.connection, self.server, self.ledger, self.now
        incidents = sorted(ledger.incidents, key=lambda one: (one.started_at, one.identity_id))
        new_outages = [outage for outage in ledger.outages if not outage.id]
        named = {key for one in incidents for key in (one.identity_id, *one.spread_ids)}
        named.update(*(outage.identity_ids for outage in new_outages))
        identities = await identities_by_id(self.db, server.id, named)

        told = news.take_news(server, incidents, identities, now)
        changed = [one for one in incidents if astuple(one) != self._as_stored.get(one)]
        await stored.save_incidents(connection, server.id, changed)
        await stored.save_outages(connection, ledger.outages)
        if conduct := {one: self.conduct[one] for one in incidents if one in self.conduct}:
            gatherer = Gatherer(
                server, self.baselines, identities, await tool_names(self.db, server.id)
            )
            await stored.save_evidence(connection, await gatherer.gather(connection, conduct))

        messages = news.outage_messages(server, new_outages, identities, now)
        messages += [news.incidents_message(server, told, identities, now)] if told else []
        await outbox.enqueue(
            connection, server.id, [(one, server.channel_ids) for one in messages], now
        )

    async def _settle_verdicts(self) -> None:
        unsettled = list(self.ledger.unsettled)
        self.ledger.unsettled.clear()
        found = await stored.conduct_of(self.connection, self.server, unsettled)
        for incident, conduct in zip(unsettled, found, strict=True):
            before = in_force(self.baselines.get(incident.identity_id, ()), incident.started_at)
            settle_verdict(incident, conduct, usual_of(before), self.server.detection)
            self.conduct[incident] = conduct
