"""What a resolver can reach during one operation."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Protocol, TypeVar

import strawberry

from app.access import require_role
from app.db.counters import CountsByGroup
from app.db.database import Database
from app.domain.ranges import DayRange
from app.domain.scope import Breakdown
from app.domain.servers import Key, Role, Server
from app.ingest.sender import Sender
from app.services import Services

T = TypeVar("T")


class Loaders(Protocol):
    """Reads that are batched and cached for the length of one operation."""

    def counts(
        self, server_id: int, breakdown: Breakdown, counters: tuple[str, ...]
    ) -> Awaitable[CountsByGroup]: ...

    def last_covered_day(self, server_id: int, days: DayRange) -> Awaitable[date | None]: ...

    def once(self, read: Callable[..., Awaitable[T]], *arguments: Hashable) -> Awaitable[T]:
        """`read(db, *arguments)`, run once however many fields ask for it."""


@dataclass
class Context:
    services: Services
    key: Key
    loaders: Loaders
    # One instant for the whole operation, so that its fields agree on what today is.
    now: datetime
    # Checks the key again, for operations that outlive a revocation.
    reauthenticate: Callable[[], Awaitable[Key]]

    @property
    def db(self) -> Database:
        return self.services.db

    @property
    def sender(self) -> Sender:
        return self.services.sender(self.key)

    def require_reader(self) -> None:
        require_role(self.key, Role.READ, Role.ADMIN)

    def require_admin(self) -> None:
        require_role(self.key, Role.ADMIN)


Info = strawberry.Info[Context, None]
ServerRoot = strawberry.Parent[Server]
