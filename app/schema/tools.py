"""One tool's figures."""

import strawberry

from app.db.names import registered_tools
from app.domain import figures as domain
from app.domain.counters import Counts
from app.schema.arguments import MetricArg, StepArg
from app.schema.describe import field, resolver
from app.schema.figures import Figures, Point
from app.schema.view import SeriesPoint, View


@strawberry.type(description="One tool, within the range and filter.")
class ToolMetrics:
    view: strawberry.Private[View]
    name: str = field("The tool's name.")
    schema_bytes: int | None = field("The size of its definition; null unless it is registered.")
    totals: domain.Figures = field("Its figures.", graphql_type=Figures)

    @resolver("One of its figures over time.", graphql_type=list[Point])
    async def sparkline(self, metric: MetricArg, step: StepArg = None) -> list[SeriesPoint]:
        return await self.view.series(metric, step, tool=self.name)


async def list_tools(view: View) -> list[ToolMetrics]:
    called = {name: figures for (name,), figures in (await view.split("tool")).items()}
    registered = await view.context.loaders.once(registered_tools, view.server.id)
    allowed = registered.keys() & view.scope.tools if view.scope.tools else registered.keys()
    idle = dict.fromkeys(sorted(allowed - called.keys()), view.figures(Counts(), ("tool",)))
    return [
        ToolMetrics(view=view, name=name, schema_bytes=registered.get(name), totals=figures)
        for name, figures in (called | idle).items()
    ]
