"""Identities and their hours."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import strawberry

from app.db.caps import denial_counts, identity_caps
from app.db.detection import identities as stored
from app.db.detection.baselines import baselines_of
from app.db.detection.hours import hours_of
from app.domain.clock import hour_of
from app.domain.evasion import baselines as rules
from app.domain.evasion import evidence
from app.domain.evasion import hours as hourly
from app.domain.evasion import identities as domain
from app.domain.evasion.identities import IdentityOrder
from app.domain.servers import Server
from app.evasion.evidence import hour_sessions
from app.evasion.learning import explain_gaps
from app.schema.arguments import FirstArg, RangeArg, page_size, resolve_range
from app.schema.caps import Caps, DenialCount
from app.schema.context import Info
from app.schema.describe import arg, field, publish_enum, resolver
from app.schema.detection import Baseline, BaselineGap
from app.schema.evidence import HourSession
from app.schema.paging import connection
from app.schema.scalars import BigInt, instant_argument

publish_enum(
    IdentityOrder,
    "How identities are listed. Ties go by name.",
    DEVIATION="Furthest above a baseline first.",
    LAST_SEEN="Most recently active first.",
    NAME="By name.",
)


@strawberry.type(description="One UTC hour of one identity, as the identities job computed it.")
class IdentityHour:
    at: datetime = field("The hour's first instant.")
    calls: BigInt = field("Tool calls, and the failed model calls of sessions.")
    rate_limited: BigInt = field("Those that ended RATE_LIMITED.")
    sessions: BigInt = field("Distinct session ids among its calls.")
    reopened_sessions: BigInt = field("Sessions whose very first call repeated a recent failure.")
    tasks: BigInt = field("Tasks that ended.")
    resolved_tasks: BigInt = field("Those that ended RESOLVED.")
    success_rate: float | None = field("Their fraction; null if none ended.")
    tokens: BigInt = field("Input and output tokens of its model calls.")
    sessions_per_resolved_task: float | None = field("Null if none was resolved.")
    tools_per_session: float | None = field("Null with no sessions.")
    first_attempt_rate: float | None = field("First attempts as a fraction of calls.")

    @resolver("A ratio as it is compared with its thresholds, where nothing achieved counts as 1.")
    @staticmethod
    def ratio(
        hour: strawberry.Parent[hourly.IdentityHour],
        of: Annotated[hourly.Ratio, arg("Which ratio.")],
    ) -> float:
        return hour.value(of)


@strawberry.type(description="An identity's hours, summed over a range.")
class IdentityTotals:
    calls: BigInt = field("Tool calls, and the failed model calls of sessions.")
    tasks: BigInt = field("Tasks that ended.")
    resolved_tasks: BigInt = field("Those that ended RESOLVED.")
    tokens: BigInt = field("Input and output tokens.")
    tokens_per_resolved_task: float | None = field("Null if none was resolved.")


@strawberry.type(description="A user or agent that calls a server.")
class Identity:
    server: strawberry.Private[Server]
    number: strawberry.Private[int]
    record: strawberry.Private[domain.Identity]
    # The identities listed with it, whose reads share a statement.
    peers: strawberry.Private[frozenset[int]]
    place: strawberry.Private[object]
    id: strawberry.ID = field("Its id, unique across servers.")
    name: str = field("Its name as it was sent.")
    first_seen_at: datetime | None = field("Its first computed hour.")
    last_seen_at: datetime | None = field("Its latest computed hour.")
    deviation: float | None = field(
        "Its worst ratio as a multiple of breachAt, in its latest judged hour: over 1 is a breach."
    )
    muted_until: datetime | None = field("Its incidents are not sent before this.")

    @resolver("Its hours that have any event, oldest first.", graphql_type=list[IdentityHour])
    async def hours(self, info: Info, range: RangeArg = None) -> list[hourly.IdentityHour]:
        days = resolve_range(range, info.context.now.date())
        return await hours_of(info.context.db, self.server.id, self.number, days.start, days.end)

    @resolver("Its hours, summed.", graphql_type=IdentityTotals)
    async def totals(self, info: Info, range: RangeArg = None) -> domain.IdentityTotals:
        days = resolve_range(range, info.context.now.date())
        found = await info.context.loaders.once(
            stored.identity_totals, self.server.id, self.peers, days
        )
        return found.get(self.number, domain.IdentityTotals())

    @resolver("The baselines that it has.", graphql_type=list[Baseline])
    async def baselines(self, info: Info) -> list[rules.Thresholds]:
        settings, changed_at = self.server.detection, self.server.tools_changed_at
        return [rules.thresholds(one, settings, changed_at) for one in await self._learned(info)]

    @resolver("Why its other ratios have none.", graphql_type=list[BaselineGap])
    async def baseline_gaps(self, info: Info) -> list[rules.BaselineGap]:
        missing = sorted(
            set(hourly.Ratio).difference(one.ratio for one in await self._learned(info))
        )
        context = info.context
        return (
            await explain_gaps(context.db, self.server, self.record, missing, context.now)
            if missing
            else []
        )

    @resolver("Its sessions in one retained hour, in order.", graphql_type=list[HourSession])
    async def sessions(
        self,
        info: Info,
        hour: Annotated[datetime, arg("Any instant in the UTC hour.")],
        first: FirstArg = 200,
    ) -> list[evidence.HourSession]:
        at = hour_of(instant_argument(hour, "hour"))
        return await hour_sessions(info.context.db, self.server, self.number, at, page_size(first))

    @resolver("The caps that apply to it: its own, and otherwise the server's.", graphql_type=Caps)
    async def caps(self, info: Info) -> Any:
        return await identity_caps(info.context.db, self.server.id, self.name)

    @resolver("How often `admitCall` refused it.", graphql_type=list[DenialCount])
    async def denials(self, info: Info, range: RangeArg = None) -> Any:
        days = resolve_range(range, info.context.now.date())
        return await denial_counts(info.context.db, self.server.id, self.name, days.start, days.end)

    async def _learned(self, info: Info) -> list[rules.Baseline]:
        found = await info.context.loaders.once(baselines_of, self.server.id, self.peers)
        return found.get(self.number, [])


IdentityConnection = connection(Identity, "A page of identities.")


def as_identities(server: Server, records: Sequence[domain.Identity]) -> list[Identity]:
    peers = frozenset(record.id for record in records)
    return [
        Identity(
            server=server,
            number=record.id,
            record=record,
            peers=peers,
            place=None,
            id=strawberry.ID(f"{server.id}-{record.id}"),
            name=record.name,
            first_seen_at=record.first_seen_at,
            last_seen_at=record.last_seen_at,
            deviation=record.deviation,
            muted_until=record.muted_until,
        )
        for record in records
    ]
