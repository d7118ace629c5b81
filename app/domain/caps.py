"""Limits on what an identity may call, and the answer to a request."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from app.domain.errors import BadInput
from app.domain.text import checked_scope

ANONYMOUS = "(anonymous)"
# Stands in for the identity where caps are the server's own.
EVERYONE = ""


class DenialReason(StrEnum):
    TOO_MANY_SESSIONS = "TOO_MANY_SESSIONS"
    TOO_MANY_CALLS = "TOO_MANY_CALLS"
    TOOL_NOT_ALLOWED = "TOOL_NOT_ALLOWED"


class Caps(NamedTuple):
    max_sessions_per_hour: int | None = None
    max_calls_per_session: int | None = None
    max_calls_per_hour: int | None = None

    def over(self, fallback: "Caps") -> "Caps":
        pairs = zip(self, fallback, strict=True)
        return Caps(*(other if own is None else own for own, other in pairs))


NO_CAPS = Caps()


@dataclass(frozen=True)
class CapOverride:
    identity: str
    caps: Caps


@dataclass(frozen=True)
class ToolRestriction:
    tool_name: str
    identities: list[str]


@dataclass(frozen=True)
class Policy:
    caps_by_identity: Mapping[str, Caps]
    identities_by_tool: Mapping[str, frozenset[str]]

    def caps(self, identity: str) -> Caps:
        return effective_caps(self.caps_by_identity, identity)

    def allows(self, identity: str, tool_name: str) -> bool:
        listed = self.identities_by_tool.get(tool_name)
        return listed is None or identity in listed


class CallRequest(NamedTuple):
    server_id: int
    tool_name: str
    identity: str
    session_id: str | None


@dataclass(frozen=True)
class Admission:
    allowed: bool
    reason: DenialReason | None = None
    retry_after_seconds: int | None = None


ALLOWED = Admission(True)
TOOL_DENIED = Admission(False, DenialReason.TOOL_NOT_ALLOWED)


class DenialKey(NamedTuple):
    server_id: int
    identity: str
    hour: datetime
    reason: DenialReason


@dataclass(frozen=True)
class DenialCount:
    reason: DenialReason
    count: int


def effective_caps(caps_by_identity: Mapping[str, Caps], identity: str) -> Caps:
    shared, own = caps_by_identity.get(EVERYONE, NO_CAPS), caps_by_identity.get(identity)
    return own.over(shared) if own else shared


def exact_name(text: str, field: str) -> str:
    if name := checked_scope(text, field):
        return name
    raise BadInput(f"{field} must not be empty.", field)


def checked_request(
    server_id: int, tool_name: str, identity: str | None, session_id: str | None
) -> CallRequest:
    return CallRequest(
        server_id,
        exact_name(tool_name, "toolName"),
        checked_scope(identity, "identity") or ANONYMOUS,
        checked_scope(session_id, "sessionId"),
    )
