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
from app.resolvers.bulk import convert_in_bulk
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


class OperationContext(SchemaExtension):
    async def on_execute(self) -> AsyncIterator[None]:
        execution = self.execution_context
        caller: Caller = execution.context
        services = caller.services
        key = await caller.authenticate()
        loaders = OperationLoaders(services.db)
        context = Context(services, key, loaders, utc_now(), caller.authenticate)
        execution.context = context
        if execution.variables:
            context.bulk_variables = convert_in_bulk(execution)
            execution.variables = execution.variables | dict.fromkeys(context.bulk_variables, ())
            check_variables(execution.variables)
        yield
