"""A server's figures for one range and filter."""

from dataclasses import replace
from datetime import date
from typing import Annotated

import strawberry

from app.db import pairs
from app.domain import insights as rules
from app.domain.figures import NightlyGap
from app.domain.ranges import DayRange
from app.domain.text import storable
from app.schema.arguments import DateRange, FirstArg, IncludeSelfArg, page_size
from app.schema.describe import arg, resolver
from app.schema.figures import ToolPair
from app.schema.insights import Insight
from app.schema.measured import ClientMetrics, Measured, list_clients
from app.schema.tools import ToolMetrics, list_tools


@strawberry.type(description="A server's figures for one range and filter.")
class Metrics(Measured):
    @resolver("The days covered, as resolved.", graphql_type=DateRange)
    def range(self) -> DayRange:
        return self.view.scope.days

    @resolver("The days behind `previous`.", graphql_type=DateRange)
    def previous_range(self) -> DayRange:
        return self.view.scope.days.previous

    @resolver("The last day in the range that the nightly pass has covered.")
    async def nightly_as_of(self) -> date | None:
        view = self.view
        return await view.context.loaders.last_covered_day(view.server.id, view.scope.days)

    @resolver("Why the nightly totals and the pairs are null, if they are.")
    async def nightly_gap(self) -> NightlyGap | None:
        return (await self.view.totals()).nightly_gap

    @resolver("Tools that have calls or are registered, by calls, then name.")
    async def tools(self) -> list[ToolMetrics]:
        return await list_tools(self.view)

    @resolver("One entry of `tools`, without reading the others; null if it is not among them.")
    async def tool(self, name: Annotated[str, arg("The tool's name.")]) -> ToolMetrics | None:
        scope, name = self.view.scope, storable(name)
        if scope.tools and name not in scope.tools:
            return None
        alone = replace(self.view, scope=replace(scope, tools=(name,)))
        return next(iter(await list_tools(alone)), None)

    @resolver("Clients that have calls, by calls, then name.")
    async def clients(self) -> list[ClientMetrics]:
        return await list_clients(self.view)

    @resolver(
        "The commonest neighbouring calls. Null when there are calls and none is "
        "judged. A tool filter keeps the pairs that touch one of its tools.",
        graphql_type=list[ToolPair] | None,
    )
    async def tool_pairs(
        self, first: FirstArg = 10, include_self: IncludeSelfArg = False
    ) -> list[pairs.ToolPair] | None:
        view, first = self.view, page_size(first)
        totals = await view.totals()
        if not totals.judged:
            return None if totals.calls else []
        return await view.context.loaders.once(
            pairs.top_pairs, view.server.id, view.scope, first, include_self
        )

    @resolver("What to fix, most urgent first.", graphql_type=list[Insight])
    async def insights(self) -> list[rules.Insight]:
        tools = await list_tools(self.view)
        return rules.most_urgent_first(
            [one for tool in tools for one in await tool.find_insights()]
        )
