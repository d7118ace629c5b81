"""The mutations that take an ingest key, which names the server."""

from typing import Annotated

import strawberry

from app.ingest import results
from app.ingest.kinds import CALLS, MODEL_CALLS, TASKS
from app.ingest.screen import Items
from app.schema.context import Info
from app.schema.describe import arg, resolver
from app.schema.ingest import CallInput, IngestResult, ModelCallInput, TaskInput, ToolInput

_BATCH = arg("Up to 5,000. Fastest as one variable.")


@strawberry.type
class IngestMutations:
    @resolver(
        "Store tool calls. A bad one costs only itself. Needs an ingest key.",
        graphql_type=IngestResult,
    )
    async def ingest_calls(
        self,
        info: Info,
        calls: Annotated[list[CallInput], _BATCH],
    ) -> results.IngestResult:
        return await info.context.sender.ingest(CALLS, Items(calls))

    @resolver("Store how tasks ended. Needs an ingest key.", graphql_type=IngestResult)
    async def ingest_tasks(
        self, info: Info, tasks: Annotated[list[TaskInput], _BATCH]
    ) -> results.IngestResult:
        return await info.context.sender.ingest(TASKS, Items(tasks))

    @resolver("Store calls to a model. Needs an ingest key.", graphql_type=IngestResult)
    async def ingest_model_calls(
        self, info: Info, model_calls: Annotated[list[ModelCallInput], _BATCH]
    ) -> results.IngestResult:
        return await info.context.sender.ingest(MODEL_CALLS, Items(model_calls))

    @resolver(
        "Replace the server's list of tools. Needs an ingest key.",
        graphql_type=IngestResult,
    )
    async def register_tools(
        self,
        info: Info,
        tools: Annotated[list[ToolInput], arg("Every tool. An empty list changes nothing.")],
    ) -> results.IngestResult:
        return await info.context.sender.register_tools(Items(tools))
