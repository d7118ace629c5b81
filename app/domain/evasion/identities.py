"""Identities as they are listed."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class IdentityOrder(StrEnum):
    DEVIATION = "DEVIATION"
    LAST_SEEN = "LAST_SEEN"
    NAME = "NAME"


@dataclass(frozen=True)
class Identity:
    server_id: int
    id: int
    name: str
    first_seen_at: datetime | None
    last_seen_at: datetime | None
    deviation: float | None
    muted_until: datetime | None


@dataclass(frozen=True)
class IdentityTotals:
    calls: int = 0
    tasks: int = 0
    resolved_tasks: int = 0
    tokens: int = 0

    @property
    def tokens_per_resolved_task(self) -> float | None:
        return self.tokens / self.resolved_tasks if self.resolved_tasks else None
