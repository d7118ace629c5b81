"""Managing detection, and following incidents."""

from collections.abc import AsyncGenerator
from datetime import date, datetime
from typing import Annotated

import strawberry
from strawberry.utils.str_converters import to_camel_case

from app.db.detection import identities as stored
from app.db.detection.incidents import acknowledge, incidents_changed
from app.db.servers import get_server, update_server
from app.domain.errors import NotFound
from app.domain.evasion import identities as domain
from app.domain.evasion import settings
from app.domain.ranges import DayRange
from app.domain.servers import Server
from app.domain.text import storable
from app.evasion.learning import rebaseline
from app.operations.erasure import erase_identity
from app.resolvers.lookup import ServerIdArg, managed_server, readable_server
from app.resolvers.subscriptions import guarded, polled
from app.schema.arguments import given_fields
from app.schema.context import Context, Info
from app.schema.describe import arg, resolver, subscription
from app.schema.detection import DetectionSettings, DetectionSettingsInput
from app.schema.identities import Identity, as_identities
from app.schema.incidents import Incident, Shown, show_incidents
from app.schema.scalars import instant_argument, row_id


async def _known_identity(context: Context, server: Server, name: str) -> domain.Identity:
    if identity := await stored.find_identity(context.db, server.id, storable(name)):
        return identity
    raise NotFound("This server has no such identity: `Server.identities` lists them.")


@strawberry.type
class DetectionMutations:
    @resolver(
        "Learn baselines anew from the computed hours of these days. A ratio that they give none "
        "for keeps its own. Returns the named identity, or those that changed. Needs an admin key."
    )
    async def rebaseline(
        self,
        info: Info,
        server_id: ServerIdArg,
        first: Annotated[date, arg("The window's first day.", "from")],
        last: Annotated[date, arg("Its last day.", "to")],
        identity: Annotated[str | None, arg("Only this identity; all by default.")] = None,
    ) -> list[Identity]:
        context = info.context
        server = await managed_server(context, server_id)
        window = DayRange.resolve(first, last, None, context.now.date())
        only = await _known_identity(context, server, identity) if identity else None
        changed = await rebaseline(context.db, server, window, only, context.now)
        records = (
            [only]
            if only
            else (await stored.identities_by_id(context.db, server.id, changed)).values()
        )
        return as_identities(server, sorted(records, key=lambda record: record.name))

    @resolver(
        "Change the numbers behind detection, for hours to come. Needs an admin key.",
        graphql_type=DetectionSettings,
    )
    async def update_detection(
        self,
        info: Info,
        server_id: ServerIdArg,
        input: Annotated[DetectionSettingsInput, arg("The changes.")],
    ) -> settings.DetectionSettings:
        server = await managed_server(info.context, server_id)
        given = {to_camel_case(name): value for name, value in given_fields(input).items()}
        changes = {
            name: value
            for name, value in (server.detection_changes | given).items()
            if value is not None
        }
        settings.checked_settings(changes)
        return (
            await update_server(info.context.db, server, {"detection_changes": changes})
        ).detection

    @resolver(
        "Record that someone is looking at an incident. Needs an admin key.", graphql_type=Incident
    )
    async def acknowledge_incident(
        self, info: Info, id: Annotated[strawberry.ID, arg("The incident's id.")]
    ) -> Shown:
        context = info.context
        context.require_admin()
        incident = await acknowledge(context.db, row_id(id), context.key.name, context.now)
        if incident is None:
            raise NotFound("No incident has this id: `Server.incidents` lists them.")
        return show_incidents(await get_server(context.db, incident.server_id), [incident])[0]

    @resolver("Record an identity's incidents without sending them. Needs an admin key.")
    async def mute_identity(
        self,
        info: Info,
        server_id: ServerIdArg,
        identity: Annotated[str, arg("Its name.")],
        until: Annotated[
            datetime | None, arg("When to send again; null for now.")
        ] = strawberry.UNSET,
    ) -> Identity:
        context = info.context
        server = await managed_server(context, server_id)
        record = await _known_identity(context, server, identity)
        await stored.mute(context.db, record, instant_argument(until, "until") if until else None)
        return as_identities(server, [await _known_identity(context, server, identity)])[0]

    @resolver(
        "Replace an identity's name and session ids with random ones for good, and drop its caps. "
        "No figure changes. Needs an admin key."
    )
    async def erase_identity(
        self, info: Info, server_id: ServerIdArg, identity: Annotated[str, arg("Its name.")]
    ) -> bool:
        server, services = await managed_server(info.context, server_id), info.context.services
        await erase_identity(services.settings.database_url, services.redis, server.id, identity)
        return True


@strawberry.type
class IncidentSubscriptions:
    @subscription("Each incident as it opens, changes or ends.", Incident)
    async def incident_feed(self, info: Info, server_id: ServerIdArg) -> AsyncGenerator[Shown]:
        context = info.context
        server = await readable_server(context, server_id)

        async def since(revision: int | None) -> tuple[list[Shown], int]:
            incidents, revision = await incidents_changed(context.db, server.id, revision)
            return show_incidents(server, incidents), revision

        return guarded(context, polled(since))
