"""Listing and managing servers."""

from typing import Annotated

import strawberry

from app.db import servers as stored
from app.db.channels import require_channels
from app.domain import metrics
from app.domain import servers as domain
from app.domain.servers import ServerKind
from app.domain.text import checked_name
from app.resolvers.lookup import ServerIdArg, find_server, managed_server
from app.schema.arguments import given_fields
from app.schema.context import Info
from app.schema.describe import arg, resolver
from app.schema.figures import MetricInfo
from app.schema.scalars import row_id
from app.schema.servers import Server, ServerUpdate

# Enough for most servers; the worker purges the rest of a large one.
_PURGE_STEPS_BEFORE_REPLY = 10


@strawberry.type
class ServerQueries:
    @resolver("The servers that the key may read.", graphql_type=list[Server])
    async def servers(self, info: Info) -> list[domain.Server]:
        info.context.require_reader()
        return await stored.list_servers(info.context.db, info.context.key.server_id)

    @resolver(
        "One server; null if there is none that the key may read.",
        graphql_type=Server | None,
    )
    async def server(self, info: Info, id: ServerIdArg) -> domain.Server | None:
        return await find_server(info.context, id)

    @resolver("Every metric, so that a frontend hard-codes none.", graphql_type=list[MetricInfo])
    def metric_catalogue(self, info: Info) -> list[metrics.MetricInfo]:
        info.context.require_reader()
        return list(metrics.CATALOGUE.values())


@strawberry.type
class ServerMutations:
    @resolver("Add a server. Needs an admin key.", graphql_type=Server)
    async def create_server(
        self,
        info: Info,
        name: Annotated[str, arg("A name that no other server has.")],
        kind: Annotated[ServerKind, arg("What sends its calls.")] = ServerKind.MCP_SERVER,
    ) -> domain.Server:
        context = info.context
        context.require_admin()
        return await stored.create_server(context.db, checked_name(name), kind, context.now)

    @resolver("Change a server. Needs an admin key.", graphql_type=Server)
    async def update_server(
        self, info: Info, id: ServerIdArg, input: Annotated[ServerUpdate, arg("The changes.")]
    ) -> domain.Server:
        server = await managed_server(info.context, id)
        changes = domain.checked_changes(given_fields(input))
        if input.channel_ids is not strawberry.UNSET:
            changes["channel_ids"] = sorted(set(map(row_id, input.channel_ids or ())))
            await require_channels(info.context.db, changes["channel_ids"], "channelIds")
        return await stored.update_server(info.context.db, server, changes)

    @resolver(
        "Delete a server with its keys and all its data, and return its id. Needs an admin key."
    )
    async def delete_server(self, info: Info, id: ServerIdArg) -> strawberry.ID:
        context = info.context
        await stored.delete_server(context.db, (await managed_server(context, id)).id)
        context.services.authenticator.forget()
        for _ in range(_PURGE_STEPS_BEFORE_REPLY):
            if not await stored.purge_step(context.db):
                break
        return id
