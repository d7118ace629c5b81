"""Listing, creating and revoking keys."""

from typing import Annotated

import strawberry

from app import access
from app.db import keys as stored
from app.domain import servers as domain
from app.domain.errors import check_range
from app.domain.servers import Role
from app.resolvers.lookup import managed_server
from app.schema.context import Info
from app.schema.describe import arg, resolver
from app.schema.keys import CreatedKey, Key
from app.schema.scalars import row_id


@strawberry.type
class KeyQueries:
    @resolver("Every key, revoked ones too. Needs an admin key.", graphql_type=list[Key])
    async def keys(self, info: Info) -> list[domain.Key]:
        info.context.require_admin()
        return await stored.list_keys(info.context.db)

    @resolver("The reading or admin key in use.", graphql_type=Key)
    def current_key(self, info: Info) -> domain.Key:
        info.context.require_reader()
        return info.context.key


@strawberry.type
class KeyMutations:
    @resolver("Make a key. Needs an admin key.")
    async def create_key(
        self,
        info: Info,
        role: Annotated[Role, arg("What it may do.")],
        name: Annotated[str, arg("What it is for.")],
        server_id: Annotated[
            strawberry.ID | None, arg("Required for INGEST, optional for READ.")
        ] = None,
    ) -> CreatedKey:
        context = info.context
        context.require_admin()
        bound_to = None if server_id is None else (await managed_server(context, server_id)).id
        key, secret = await access.create_key(context.db, role, name, bound_to, context.now)
        return CreatedKey(key=key, secret=secret)

    @resolver(
        "Stop a key in every process within 5 seconds. Needs an admin key.",
        graphql_type=Key,
    )
    async def revoke_key(
        self, info: Info, id: Annotated[strawberry.ID, arg("The key's id.")]
    ) -> domain.Key:
        context = info.context
        context.require_admin()
        key = await stored.revoke_key(context.db, row_id(id), context.now)
        context.services.authenticator.forget()
        return key

    @resolver("Limit how fast a key may send events. Needs an admin key.", graphql_type=Key)
    async def set_rate_limit(
        self,
        info: Info,
        key_id: Annotated[strawberry.ID, arg("An ingest key's id.")],
        events_per_minute: Annotated[
            int | None, arg("Across all processes; null for no limit.")
        ] = None,
    ) -> domain.Key:
        context = info.context
        context.require_admin()
        check_range(events_per_minute, "eventsPerMinute", 1, 1_000_000_000)
        key = await stored.change_key(
            context.db, row_id(key_id), events_per_minute=events_per_minute
        )
        context.services.authenticator.forget()
        return key
