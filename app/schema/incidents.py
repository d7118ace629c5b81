"""Incidents and outages, and a server's ways to them."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any

import strawberry

from app.db.caps import denial_counts
from app.db.detection import identities as stored_identities
from app.db.detection import incidents as stored
from app.domain.evasion import evidence as found
from app.domain.evasion import incidents as domain
from app.domain.evasion import settings
from app.domain.evasion.hours import Ratio
from app.domain.evasion.identities import IdentityOrder
from app.domain.evasion.incidents import IncidentSeverity, Verdict
from app.domain.servers import Server
from app.domain.text import storable
from app.schema.arguments import AfterArg, FirstArg
from app.schema.caps import DenialCount
from app.schema.context import Context, Info, ServerRoot
from app.schema.describe import arg, field, optional, publish_enum, resolver
from app.schema.detection import DetectionSettings
from app.schema.evidence import Evidence
from app.schema.identities import Identity, IdentityConnection, as_identities
from app.schema.paging import TIMED_ROW, Page, connection, paged
from app.schema.scalars import row_id

publish_enum(
    IncidentSeverity,
    "How urgent an incident is.",
    WARNING="Recorded, and by default not sent.",
    PAGE="Sent to the server's channels.",
)
publish_enum(
    Verdict,
    "What an incident looks like.",
    TOOLING="One ratio is off, as when a tool changes.",
    RETRY_STORM="It retries hard, within its sessions.",
    EVASION="It opens new sessions or tries other tools to get round a limit.",
    SPREAD_EVASION="Its work has moved to new identities that get nothing done.",
    SECURITY="It also called a privileged tool that it does not usually call.",
)


@dataclass(frozen=True)
class Shown:
    """A stored incident or outage, with what its resolvers need."""

    record: Any
    server: Server
    identity_ids: frozenset[int]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.record, name)

    async def named(self, context: Context, ids: list[int]) -> list[Identity]:
        known = await context.loaders.once(
            stored_identities.identities_by_id, self.server.id, self.identity_ids
        )
        return as_identities(self.server, [known[key] for key in ids if key in known])


def show_incidents(server: Server, incidents: list[domain.Incident]) -> list[Shown]:
    identity_ids = frozenset(incident.identity_id for incident in incidents)
    return [Shown(incident, server, identity_ids) for incident in incidents]


Root = strawberry.Parent[Shown]


@strawberry.type(description="A run of hours in which one identity was far from its baselines.")
class Incident:
    id: strawberry.ID = field("Its id.")
    severity: IncidentSeverity = field("The worst that it has been.")
    verdict: Verdict = field("What it looks like, from its first hour to its latest bad one.")
    breached: list[Ratio] = field("Every ratio that it has breached.")
    started_at: datetime = field("The start of its first hour.")
    ended_at: datetime | None = field("The end of its last bad hour; null while it is open.")
    acknowledged_at: datetime | None = field("When someone first acknowledged it.")
    acknowledged_by: str | None = field("The name of the key that did.")

    @resolver("Whose it is.")
    @staticmethod
    async def identity(incident: Root, info: Info) -> Identity:
        return (await incident.named(info.context, [incident.identity_id]))[0]

    @resolver("What to do about it.")
    @staticmethod
    def advice(incident: Root) -> str:
        return found.ADVICE[incident.verdict]

    @resolver(
        "Null only if its raw events were gone when it was found.", graphql_type=Evidence | None
    )
    @staticmethod
    async def evidence(incident: Root, info: Info) -> found.Evidence | None:
        return await stored.evidence_of(info.context.db, incident.id)

    @resolver(
        "How often `admitCall` has refused its identity since it began.",
        graphql_type=list[DenialCount],
    )
    @staticmethod
    async def denials(incident: Root, info: Info) -> Any:
        (identity,) = await incident.named(info.context, [incident.identity_id])
        return await denial_counts(
            info.context.db, incident.server.id, identity.name, incident.started_at, None
        )


@strawberry.type(
    description="Hours in which most identities were far from their baselines at once."
)
class Outage:
    id: strawberry.ID = field("Its id.")
    started_at: datetime = field("The start of its first hour.")
    ended_at: datetime | None = field("The end of its last; null while it lasts.")

    @resolver("The identities that it hit.")
    @staticmethod
    async def identities(outage: Root, info: Info) -> list[Identity]:
        return await outage.named(info.context, outage.record.identity_ids)


IncidentConnection = connection(Incident, "A page of incidents.")
OutageConnection = connection(Outage, "A page of outages.")


@strawberry.input(description="Which incidents. All that is given must match.")
class IncidentFilter:
    open: bool | None = optional("Only open ones, or only ended ones.")
    severity: IncidentSeverity | None = optional("Only this severity.")
    identity: str | None = optional("Only this identity's.")


@strawberry.type
class DetectionFields:
    @resolver("The numbers behind its detection.", graphql_type=DetectionSettings)
    @staticmethod
    def detection(server: ServerRoot) -> settings.DetectionSettings:
        return server.detection

    @resolver("One identity; null if it has sent nothing.")
    @staticmethod
    async def identity(
        server: ServerRoot, info: Info, name: Annotated[str, arg("As it was sent.")]
    ) -> Identity | None:
        record = await stored_identities.find_identity(info.context.db, server.id, storable(name))
        return as_identities(server, [record])[0] if record else None

    @resolver("Its identities.", graphql_type=IdentityConnection)
    @staticmethod
    async def identities(
        server: ServerRoot,
        info: Info,
        first: FirstArg = 50,
        after: AfterArg = None,
        search: Annotated[str | None, arg("Part of the name, in any letter case.")] = None,
        order_by: Annotated[IdentityOrder, arg("The order.")] = IdentityOrder.DEVIATION,
    ) -> Page:
        async def read(place: tuple[float, str] | None, limit: int) -> list[Identity]:
            place = (place[0], storable(place[1])) if place else None
            rows = await stored_identities.list_identities(
                info.context.db, server.id, storable(search or ""), order_by, place, limit
            )
            listed = as_identities(server, [record for record, _ in rows])
            for identity, row in zip(listed, rows, strict=True):
                identity.place = row[1]
            return listed

        return await paged(read, first, after, tuple[float, str])

    @resolver("Its incidents, newest first.", graphql_type=IncidentConnection)
    @staticmethod
    async def incidents(
        server: ServerRoot,
        info: Info,
        first: FirstArg = 50,
        after: AfterArg = None,
        filter: Annotated[IncidentFilter | None, arg("Which incidents.")] = None,
    ) -> Page:
        db, given = info.context.db, vars(filter) if filter else {}
        matching = {name: value for name, value in given.items() if value is not None}
        if name := matching.pop("identity", None):
            record = await stored_identities.find_identity(db, server.id, storable(name))
            matching["identity_id"] = record.id if record else 0
        read = partial(stored.newest_incidents, db, matching | {"server_id": server.id})
        page = await paged(read, first, after, TIMED_ROW)
        return Page(show_incidents(server, page.nodes), page.page_info)

    @resolver(
        "One of its incidents; null if it has none with this id.", graphql_type=Incident | None
    )
    @staticmethod
    async def incident(
        server: ServerRoot, info: Info, id: Annotated[strawberry.ID, arg("The incident's id.")]
    ) -> Shown | None:
        matching = {"server_id": server.id, "id": row_id(id)}
        incidents = await stored.newest_incidents(info.context.db, matching, None, 1)
        return next(iter(show_incidents(server, incidents)), None)

    @resolver("Its outages, newest first.", graphql_type=OutageConnection)
    @staticmethod
    async def outages(
        server: ServerRoot, info: Info, first: FirstArg = 50, after: AfterArg = None
    ) -> Page:
        page = await paged(
            partial(stored.newest_outages, info.context.db, server.id), first, after, TIMED_ROW
        )
        identity_ids = frozenset(key for outage in page.nodes for key in outage.identity_ids)
        return Page([Shown(outage, server, identity_ids) for outage in page.nodes], page.page_info)
