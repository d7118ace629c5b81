"""One server's counters under one range and filter, read through the operation's loaders."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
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

_Names = tuple[str, ...]


class SeriesPoint(NamedTuple):
    at: datetime
    value: float | None


@dataclass(frozen=True)
class View:
    """The whole scope, or one tool or client in it.

    Siblings ask for the same breakdown, so 300 tools cost the statements that 3 do.
    """

    context: Context
    server: Server
    scope: Scope
    by: tuple[Dimension, ...] = ()
    names: _Names = ()
    # Shared with every view made from this one, so that a breakdown is sorted once.
    _members: dict[Breakdown, dict[_Names, list[str]]] = field(default_factory=dict)

    @property
    def previous(self) -> "View":
        return replace(self, scope=replace(self.scope, days=self.scope.days.previous))

    def narrow(self, dimension: Dimension, name: str) -> "View":
        return replace(self, by=(*self.by, dimension), names=(*self.names, name))

    async def totals(self) -> Figures:
        return self._figures((await self._counts(self.by)).get(self.names))

    async def split(self, dimension: Dimension) -> dict[str, Figures]:
        """Each tool or client that has calls here, by calls and then name."""
        breakdown = Breakdown(self.scope, (*self.by, dimension))
        found = await self._counts(breakdown.by)
        if breakdown not in self._members:
            members = self._members[breakdown] = defaultdict[_Names, list[str]](list)
            for names in sorted(found, key=lambda names: (-found[names].calls, names)):
                members[names[:-1]].append(names[-1])
        member = self.narrow(dimension, "")
        return {
            name: member._figures(found[*self.names, name])
            for name in self._members[breakdown][self.names]
        }

    async def series(self, metric: Metric, step: Step | None) -> list[SeriesPoint]:
        step = self.scope.days.resolve_step(step)
        found = await self._counts(self.by, step, CATALOGUE[metric].counters)
        quiet = metric.of(self._figures(None))
        points = []
        for at in self.scope.days.instants(step):
            counts = found.get((*self.names, at))
            value = metric.of(self._figures(counts)) if counts else quiet
            points.append(SeriesPoint(at, value if at <= self.context.now else None))
        return points

    def _figures(self, counts: Counts | None) -> Figures:
        per_tool = "tool" in self.by or bool(self.scope.tools)
        return Figures(counts or Counts(), self.server.pricing, per_tool)

    async def _counts(
        self,
        by: tuple[Dimension, ...],
        step: Step | None = None,
        counters: tuple[str, ...] = COUNTERS,
    ) -> CountsByGroup:
        breakdown = Breakdown(self.scope, by, step)
        return await self.context.loaders.counts(self.server.id, breakdown, counters)
