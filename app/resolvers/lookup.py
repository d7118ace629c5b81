"""Finding the server that an argument names, as far as the key may see it."""

from typing import Annotated

import strawberry

from app.db.servers import list_servers
from app.domain.errors import NotFound
from app.domain.servers import Server
from app.schema.context import Context
from app.schema.describe import arg
from app.schema.scalars import row_id

ServerIdArg = Annotated[strawberry.ID, arg("The server's id.")]


async def find_server(context: Context, server_id: strawberry.ID) -> Server | None:
    context.require_reader()
    if not context.key.sees(row_id(server_id)):
        return None
    return next(iter(await list_servers(context.db, row_id(server_id))), None)


async def readable_server(context: Context, server_id: strawberry.ID) -> Server:
    if server := await find_server(context, server_id):
        return server
    raise NotFound("No server has this id: the `servers` query lists them.")


async def managed_server(context: Context, server_id: strawberry.ID) -> Server:
    context.require_admin()
    return await readable_server(context, server_id)
