"""A server's figures for one range and filter."""

from datetime import date
from typing import Annotated

import strawberry

from app.db import counters
from app.domain import figures as domain
from app.domain.figures import NightlyGap
from app.domain.ranges import DayRange
from app.schema.arguments import DateRange, FirstArg, MetricArg, StepArg, page_size
from app.schema.describe import arg, resolver
from app.schema.figures import Figures, Point, ToolPair
from app.schema.tools import ToolMetrics, list_tools
from app.schema.view import SeriesPoint, View


@strawberry.type(description="A server's figures for one range and filter.")
class Metrics:
    view: strawberry.Private[View]

    @resolver("The days covered, as resolved.", graphql_type=DateRange)
    def range(self) -> DayRange:
        return self.view.scope.days

    @resolver("The last day in the range that the nightly pass has covered.")
    async def nightly_as_of(self) -> date | None:
        view = self.view
        return await view.context.loaders.last_covered_day(view.server.id, view.scope.days)

    @resolver("Why the nightly totals and the pairs are null, if they are.")
    async def nightly_gap(self) -> NightlyGap | None:
        return (await self.view.totals()).nightly_gap

    @resolver("The figures of the whole range.", graphql_type=Figures)
    async def totals(self) -> domain.Figures:
        return await self.view.totals()

    @resolver(
        "One figure over time, with a point for every step. Future ones are null.",
        graphql_type=list[Point],
    )
    async def sparkline(self, metric: MetricArg, step: StepArg = None) -> list[SeriesPoint]:
        return await self.view.series(metric, step)

    @resolver("Tools that have calls or are registered, by calls, then name.")
    async def tools(self) -> list[ToolMetrics]:
        return await list_tools(self.view)

    @resolver(
        "The commonest neighbouring calls. Null when there are calls and none is "
        "judged. A tool filter keeps the pairs that touch one of its tools.",
        graphql_type=list[ToolPair] | None,
    )
    async def tool_pairs(
        self,
        first: FirstArg = 10,
        include_self: Annotated[bool, arg("Also list a tool followed by itself.")] = False,
    ) -> list[counters.ToolPair] | None:
        view, first = self.view, page_size(first)
        totals = await view.totals()
        if not totals.judged:
            return None if totals.calls else []
        return await counters.top_pairs(
            view.context.db, view.server.id, view.scope, first, include_self=include_self
        )
