"""The fields that a whole server, a tool and a client all have."""

import asyncio
from typing import Annotated

import strawberry

from app.domain import figures as domain
from app.domain.deltas import Delta as Movement
from app.domain.metrics import Metric
from app.schema.arguments import MetricArg, StepArg
from app.schema.describe import arg, field, resolver
from app.schema.figures import Delta, Figures, Point
from app.schema.view import SeriesPoint, View


@strawberry.type
class Measured:
    view: strawberry.Private[View]

    @resolver("The figures of the whole range.", graphql_type=Figures)
    async def totals(self) -> domain.Figures:
        return await self.view.totals()

    @resolver("The figures of the window of equal length just before.", graphql_type=Figures)
    async def previous(self) -> domain.Figures:
        return await self.view.previous.totals()

    @resolver("How figures moved since the previous window.", graphql_type=list[Delta])
    async def deltas(
        self, metrics: Annotated[list[Metric] | None, arg("Which ones; all by default.")] = None
    ) -> list[Movement]:
        now, before = await asyncio.gather(self.view.totals(), self.view.previous.totals())
        return [Movement(one, one.of(now), one.of(before)) for one in metrics or Metric]

    @resolver(
        "One figure over time, with a point for every step. Future ones are null.",
        graphql_type=list[Point],
    )
    async def sparkline(self, metric: MetricArg, step: StepArg = None) -> list[SeriesPoint]:
        return await self.view.series(metric, step)


@strawberry.type(description="One client, within the range and filter.")
class ClientMetrics(Measured):
    name: str = field("The client's name.")


async def list_clients(view: View) -> list[ClientMetrics]:
    names = await view.split("client")
    return [ClientMetrics(view=view.narrow("client", name), name=name) for name in names]
