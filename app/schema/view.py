"""One server's counters under one range and filter, read through the operation's loaders."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from app.db.counters import CountsByGroup
from app.domain.counters import COUNTERS, Counts
from app.domain.figures import Figures
from app.domain.metrics import CATALOGUE, Metric
from app.domain.ranges import Step
from app.domain.scope import Breakdown, Dimension, Scope
from app.domain.servers import Server
from app.schema.context import Context


class SeriesPoint(NamedTuple):
    at: datetime
    value: float | None


@dataclass(frozen=True)
class View:
    """Siblings ask for the same breakdown, so 300 tools cost the statements that 3 do."""

    context: Context
    server: Server
    scope: Scope

    async def totals(self) -> Figures:
        return self.figures((await self._counts(())).get(()), ())

    async def split(self, *by: Dimension) -> dict[tuple[str, ...], Figures]:
        """Figures for each group that has calls, by calls and then name."""
        groups = sorted((await self._counts(by)).items(), key=lambda g: (-g[1].calls, g[0]))
        return {names: self.figures(counts, by) for names, counts in groups}

    async def series(self, metric: Metric, step: Step | None, **names: str) -> list[SeriesPoint]:
        """A point for every step, for the whole scope or for one `tool` or `client` in it."""
        by: tuple[Dimension, ...] = tuple(names)  # type: ignore[arg-type]
        step = self.scope.days.resolve_step(step)
        found = await self._counts(by, step, CATALOGUE[metric].counters)
        quiet = metric.of(self.figures(None, by))
        points = []
        for at in self.scope.days.instants(step):
            counts = found.get((*names.values(), at))
            value = metric.of(self.figures(counts, by)) if counts else quiet
            points.append(SeriesPoint(at, value if at <= self.context.now else None))
        return points

    def figures(self, counts: Counts | None, by: tuple[Dimension, ...]) -> Figures:
        per_tool = "tool" in by or bool(self.scope.tools)
        return Figures(counts or Counts(), self.server.pricing, per_tool)

    async def _counts(
        self,
        by: tuple[Dimension, ...],
        step: Step | None = None,
        counters: tuple[str, ...] = COUNTERS,
    ) -> CountsByGroup:
        breakdown = Breakdown(self.scope, by, step)
        return await self.context.loaders.counts(self.server.id, breakdown, counters)
