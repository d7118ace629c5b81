"""The mutations that take an ingest key, which names the server."""

from typing import Annotated

import strawberry

from app.ingest import results
from app.resolvers.bulk import batch_argument
from app.schema.context import Info
from app.schema.describe import arg, resolver
from app.schema.ingest import CallInput, IngestResult, ToolInput


@strawberry.type
class IngestMutations:
    @resolver(
        "Store tool calls. A bad one costs only itself. Needs an ingest key.",
        graphql_type=IngestResult,
    )
    async def ingest_calls(
        self,
        info: Info,
        calls: Annotated[list[CallInput], arg("Up to 5,000. Fastest as one variable.")],
    ) -> results.IngestResult:
        return await info.context.sender.ingest_calls(batch_argument(info, calls))

    @resolver(
        "Replace the server's list of tools. Needs an ingest key.",
        graphql_type=IngestResult,
    )
    async def register_tools(
        self,
        info: Info,
        tools: Annotated[list[ToolInput], arg("Every tool. An empty list changes nothing.")],
    ) -> results.IngestResult:
        return await info.context.sender.register_tools(batch_argument(info, tools))
