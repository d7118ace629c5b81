"""Asking whether a call may run, and setting the limits that decide it."""

from typing import Annotated

import strawberry
from strawberry import UNSET
from strawberry.utils.str_converters import to_camel_case

from app.access import ingest_server_id
from app.domain import caps as domain
from app.domain.errors import BadInput
from app.resolvers.lookup import ServerIdArg, managed_server
from app.schema.caps import (
    CALLS_PER_HOUR,
    CALLS_PER_SESSION,
    SESSIONS_PER_HOUR,
    Admission,
    Caps,
    ToolRestriction,
)
from app.schema.context import Info
from app.schema.describe import arg, resolver

ToolNameArg = Annotated[str, arg("The tool's name.")]


def _changes(*given: int | None) -> dict[str, int | None]:
    named = zip(domain.Caps._fields, given, strict=True)
    changes = {name: cap for name, cap in named if cap is not UNSET}
    for name, cap in changes.items():
        if cap is not None and cap < 0:
            field = to_camel_case(name)
            raise BadInput(f"{field} must be 0 or more. Null clears it.", field)
    return changes


@strawberry.type
class CapMutations:
    @resolver(
        "Ask before running a tool. A denial uses up nothing. Needs an ingest key.",
        graphql_type=Admission,
    )
    async def admit_call(
        self,
        info: Info,
        tool_name: ToolNameArg,
        identity: Annotated[str | None, arg("The caller; `(anonymous)` if null.")] = None,
        session_id: Annotated[str | None, arg("The caller's session, if it has one.")] = None,
    ) -> domain.Admission:
        context = info.context
        server_id = ingest_server_id(context.key)
        request = domain.checked_request(server_id, tool_name, identity, session_id)
        return await context.services.gate.admit(request, context.now)

    @resolver(
        "Change the server's caps, or one identity's own, and return them. An omitted cap stays "
        "as it is, and null clears it. Needs an admin key.",
        graphql_type=Caps,
    )
    async def set_caps(
        self,
        info: Info,
        server_id: ServerIdArg,
        max_sessions_per_hour: Annotated[int | None, arg(SESSIONS_PER_HOUR)] = UNSET,
        max_calls_per_session: Annotated[int | None, arg(CALLS_PER_SESSION)] = UNSET,
        max_calls_per_hour: Annotated[int | None, arg(CALLS_PER_HOUR)] = UNSET,
        identity: Annotated[str | None, arg("Override the server's caps for this one.")] = None,
    ) -> domain.Caps:
        server = await managed_server(info.context, server_id)
        name = domain.EVERYONE if identity is None else domain.exact_name(identity, "identity")
        changes = _changes(max_sessions_per_hour, max_calls_per_session, max_calls_per_hour)
        return await info.context.services.gate.set_caps(server.id, name, changes)

    @resolver(
        "Admit only the listed identities to a tool. Returns null once the restriction is lifted. "
        "Needs an admin key.",
        graphql_type=ToolRestriction | None,
    )
    async def restrict_tool(
        self,
        info: Info,
        server_id: ServerIdArg,
        tool_name: ToolNameArg,
        identities: Annotated[
            list[str] | None, arg("Replaces the list. Empty admits nobody; null lifts it.")
        ] = None,
    ) -> domain.ToolRestriction | None:
        server = await managed_server(info.context, server_id)
        tool_name = domain.exact_name(tool_name, "toolName")
        if identities:
            identities = sorted({domain.exact_name(name, "identities") for name in identities})
        await info.context.services.gate.restrict_tool(server.id, tool_name, identities)
        return None if identities is None else domain.ToolRestriction(tool_name, identities)
