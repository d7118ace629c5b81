"""Servers, and the keys that open them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from app.domain.errors import check_range
from app.domain.evasion.settings import DetectionSettings, checked_settings
from app.domain.figures import Pricing
from app.domain.text import checked_name, checked_names

MIN_RETENTION_DAYS = 2


class ServerKind(StrEnum):
    MCP_SERVER = "MCP_SERVER"
    AGENT = "AGENT"


class Role(StrEnum):
    ADMIN = "ADMIN"
    READ = "READ"
    INGEST = "INGEST"


@dataclass(frozen=True)
class Server:
    id: int
    name: str
    kind: ServerKind
    created_at: datetime
    retention_days: int | None
    bytes_per_token: float
    usd_per_million_tokens: float
    privileged_tools: list[str]
    channel_ids: list[int]
    tools_changed_at: datetime | None
    detection_changes: dict[str, Any]

    @cached_property
    def detection(self) -> DetectionSettings:
        return checked_settings(self.detection_changes)

    @property
    def pricing(self) -> Pricing:
        return Pricing(self.bytes_per_token, self.usd_per_million_tokens)


@dataclass(frozen=True)
class Key:
    id: int
    name: str
    role: Role
    server_id: int | None
    prefix: str
    created_at: datetime
    revoked_at: datetime | None
    events_per_minute: int | None

    def sees(self, server_id: int) -> bool:
        return self.server_id in (None, server_id)


def checked_changes(changes: dict[str, Any]) -> dict[str, Any]:
    """Changes to a server as they are stored. Null clears what can be empty, and is otherwise
    no change."""
    checked = {name: value for name, value in changes.items() if value is not None}
    if "retention_days" in changes:
        checked["retention_days"] = changes["retention_days"]
    if "privileged_tools" in changes:
        checked["privileged_tools"] = checked_names(changes["privileged_tools"], "privilegedTools")
    if "name" in checked:
        checked["name"] = checked_name(checked["name"])
    check_range(checked.get("retention_days"), "retentionDays", MIN_RETENTION_DAYS, 36_500)
    check_range(checked.get("bytes_per_token"), "bytesPerToken", 0.01, 1_000)
    check_range(checked.get("usd_per_million_tokens"), "usdPerMillionTokens", 0, 1_000_000)
    return checked
