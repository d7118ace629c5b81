"""Each day's figures for many conditions, in at most four statements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from app.db.counters import CountsByGroup, sum_counters
from app.db.database import Connection, Database
from app.db.nightly import due_days, earliest_day
from app.domain.alerts import Condition
from app.domain.clock import DAY, midnight
from app.domain.counters import Counts
from app.domain.figures import Figures
from app.domain.metrics import CATALOGUE
from app.domain.ranges import DayRange, Step
from app.domain.scope import Breakdown, Dimension, Scope
from app.domain.servers import Server


def _names(condition: Condition) -> dict[Dimension, str]:
    names: dict[Dimension, str | None] = {
        "tool": condition.tool_name,
        "client": condition.client_name,
    }
    return {dimension: name for dimension, name in names.items() if name}


@dataclass(frozen=True)
class Readiness:
    """How far the nightly pass lets a rule go."""

    earliest: date | None
    due: list[date]
    last: date

    @classmethod
    async def read(cls, connection: Connection, server_id: int, last: date) -> Self:
        earliest = await earliest_day(connection, server_id)
        return cls(earliest, await due_days(connection, server_id, last), last)

    def days_from(self, start: date) -> DayRange | None:
        """The days that can be judged in order, up to the first that is due."""
        if self.earliest is None:
            return None
        first = max(start, self.earliest)
        last = min((day - DAY for day in self.due if day >= first), default=self.last)
        return DayRange(first, last) if first <= last else None


@dataclass(frozen=True)
class DailyFigures:
    server: Server
    counts: dict[tuple[Dimension, ...], CountsByGroup]

    @classmethod
    async def read(
        cls, db: Database, server: Server, conditions: Sequence[Condition], days: DayRange
    ) -> Self:
        alike = defaultdict(list)
        for condition in conditions:
            alike[tuple(_names(condition))].append(condition)
        counts = {}
        for by, group in alike.items():
            tools = tuple({one.tool_name for one in group if one.tool_name})
            clients = tuple({one.client_name for one in group if one.client_name})
            counters = {"calls"}.union(*(CATALOGUE[one.metric].counters for one in group))
            breakdown = Breakdown(Scope(days, tools, clients), by, Step.DAY)
            counts[by] = (await sum_counters(db, [server.id], breakdown, counters))[server.id]
        return cls(server, counts)

    def of(self, condition: Condition, days: DayRange) -> Iterator[tuple[date, Figures]]:
        names = _names(condition)
        for day in days.days():
            counts = self.counts[tuple(names)].get((*names.values(), midnight(day)))
            yield day, Figures(counts or Counts(), self.server.pricing, "tool" in names)
