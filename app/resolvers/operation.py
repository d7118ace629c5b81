"""Gives each operation its own key check, loaders and clock.

A websocket has one caller for many operations. Built per connection, loaders would go stale and
a revoked key would keep working.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from strawberry.extensions import SchemaExtension

from app.domain.clock import utc_now
from app.domain.servers import Key
from app.resolvers.limits import check_variables
from app.resolvers.loaders import OperationLoaders
from app.schema.context import Context
from app.services import Services


@dataclass
class Caller:
    services: Services
    authorization: str | None
    # Strawberry puts a websocket's `connection_init` payload here.
    connection_params: dict[str, Any] = field(default_factory=dict)

    async def authenticate(self) -> Key:
        sent = {name.lower(): value for name, value in self.connection_params.items()}
        authorization = sent.get("authorization", self.authorization)
        return await self.services.authenticator.authenticate(str(authorization))

    async def new_context(self) -> Context:
        services, key = self.services, await self.authenticate()
        return Context(services, key, OperationLoaders(services.db), utc_now(), self.authenticate)


class OperationContext(SchemaExtension):
    async def on_execute(self) -> AsyncIterator[None]:
        execution = self.execution_context
        execution.context = await execution.context.new_context()
        check_variables(execution.variables or {})
        yield
