"""Servers: the root of everything that can be read."""

from datetime import datetime
from typing import Annotated

import strawberry

from app.domain import quality
from app.domain.scope import Scope
from app.domain.servers import ServerKind
from app.schema.alerts import AlertFields
from app.schema.arguments import MetricsFilter, RangeArg, names_filter, resolve_range
from app.schema.caps import CapFields
from app.schema.context import Info, ServerRoot
from app.schema.describe import arg, field, publish_enum, resolver
from app.schema.incidents import DetectionFields
from app.schema.metrics import Metrics
from app.schema.quality import DataQuality, data_quality
from app.schema.raw import RawFields
from app.schema.view import View

publish_enum(
    ServerKind,
    "What sends the calls.",
    MCP_SERVER="An MCP server, reporting the calls that it receives.",
    AGENT="An agent, reporting the calls that it makes.",
)


@strawberry.type(description="An MCP server or an agent whose calls are measured.")
class Server(RawFields, AlertFields, DetectionFields, CapFields):
    id: strawberry.ID = field("Its id.")
    name: str = field("Its name, which no other server has.")
    kind: ServerKind = field("What sends its calls.")
    created_at: datetime = field("When it was created.")
    retention_days: int | None = field("How long raw events are kept; null keeps them for good.")
    bytes_per_token: float = field("Bytes of a result or schema that make one token.")
    usd_per_million_tokens: float = field("The price behind every cost.")
    privileged_tools: list[str] = field("Tools whose unexpected use is a security matter.")
    channel_ids: list[strawberry.ID] = field(
        "Channels for incidents, and for rules that name none."
    )

    @resolver("Its figures. They come from counters, never from raw calls.")
    @staticmethod
    def metrics(
        server: ServerRoot,
        info: Info,
        range: RangeArg = None,
        filter: Annotated[MetricsFilter | None, arg("Narrows every figure.")] = None,
    ) -> Metrics:
        filter = filter or MetricsFilter()
        days = resolve_range(range, info.context.now.date())
        scope = Scope(days, names_filter(filter.tools), names_filter(filter.clients))
        return Metrics(view=View(info.context, server, scope))

    @resolver("What its telemetry lacks, and which figures suffer.", graphql_type=DataQuality)
    @staticmethod
    async def data_quality(
        server: ServerRoot, info: Info, range: RangeArg = None
    ) -> quality.DataQuality:
        scope = Scope(resolve_range(range, info.context.now.date()))
        return await data_quality(View(info.context, server, scope))

    @resolver(
        "The live feed's current place. Read it before `calls`, and subscribe `after` it, to miss "
        "nothing in between. Null while Redis is down."
    )
    @staticmethod
    async def feed_cursor(server: ServerRoot, info: Info) -> str | None:
        return await info.context.services.feed.cursor(server.id)


@strawberry.input(description="Changes to a server. An omitted field stays as it is.")
class ServerUpdate:
    name: str | None = field("A new name.", default=strawberry.UNSET)
    kind: ServerKind | None = field("What sends its calls.", default=strawberry.UNSET)
    retention_days: int | None = field(
        "Keep raw events this long, at least 2 days. Null keeps them for good.",
        default=strawberry.UNSET,
    )
    bytes_per_token: float | None = field("Bytes that make one token.", default=strawberry.UNSET)
    usd_per_million_tokens: float | None = field("The token price.", default=strawberry.UNSET)
    privileged_tools: list[str] | None = field("Replaces the list.", default=strawberry.UNSET)
    channel_ids: list[strawberry.ID] | None = field("Replaces the list.", default=strawberry.UNSET)
