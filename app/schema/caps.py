"""Caps, tool restrictions and admission."""

import strawberry

from app.db import caps as stored
from app.domain import caps as domain
from app.domain.caps import EVERYONE, DenialReason
from app.schema.context import Info, ServerRoot
from app.schema.describe import field, publish_enum, resolver
from app.schema.scalars import BigInt

publish_enum(
    DenialReason,
    "Why a call was not admitted.",
    TOO_MANY_SESSIONS="It would open a session beyond `maxSessionsPerHour`.",
    TOO_MANY_CALLS="It is beyond `maxCallsPerSession` or `maxCallsPerHour`.",
    TOOL_NOT_ALLOWED="The tool is restricted to other identities.",
)

SESSIONS_PER_HOUR = "New sessions of one identity in any sliding hour."
CALLS_PER_SESSION = "Calls of one identity in one session."
CALLS_PER_HOUR = "Calls of one identity in any sliding hour, with or without a session."


@strawberry.type(description="The most that `admitCall` admits. Null where none is set.")
class Caps:
    max_sessions_per_hour: int | None = field(SESSIONS_PER_HOUR)
    max_calls_per_session: int | None = field(CALLS_PER_SESSION)
    max_calls_per_hour: int | None = field(CALLS_PER_HOUR)


@strawberry.type(description="Caps that one identity has in place of the server's.")
class CapOverride:
    identity: str = field("The identity's name.")
    caps: Caps = field("Its own caps. Where one is null, the server's applies.")


@strawberry.type(description="A tool that only some identities may call.")
class ToolRestriction:
    tool_name: str = field("The tool's name.")
    identities: list[str] = field("Who may call it. If empty, nobody.")


@strawberry.type(description="Whether a call may run.")
class Admission:
    allowed: bool = field("If true, the call has been counted against the caps.")
    reason: DenialReason | None = field("Why not; null if it is allowed.")
    retry_after_seconds: int | None = field("When there will be room; null if waiting is no help.")


@strawberry.type(description="How often `admitCall` refused for one reason.")
class DenialCount:
    reason: DenialReason = field("The reason.")
    count: BigInt = field("The calls refused.")


@strawberry.type
class CapFields:
    @resolver("The caps on each identity that has no override.", graphql_type=Caps)
    @staticmethod
    async def caps(server: ServerRoot, info: Info) -> domain.Caps:
        return await stored.identity_caps(info.context.db, server.id, EVERYONE)

    @resolver("Identities with caps of their own, by name.", graphql_type=list[CapOverride])
    @staticmethod
    async def cap_overrides(server: ServerRoot, info: Info) -> list[domain.CapOverride]:
        caps = await stored.caps_by_identity(info.context.db, server.id)
        return [domain.CapOverride(name, caps[name]) for name in sorted(caps) if name != EVERYONE]

    @resolver("Its restricted tools, by name.", graphql_type=list[ToolRestriction])
    @staticmethod
    async def tool_restrictions(server: ServerRoot, info: Info) -> list[domain.ToolRestriction]:
        return await stored.list_restrictions(info.context.db, server.id)
