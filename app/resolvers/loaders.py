"""DataLoaders. Keys are grouped by range and filter, and each group is one statement."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from datetime import date
from functools import cached_property
from typing import Any, TypeVar, cast

from strawberry.dataloader import DataLoader

from app.db import counters
from app.db.counters import CountsByGroup
from app.db.database import Database
from app.domain.ranges import DayRange
from app.domain.scope import Breakdown

T = TypeVar("T")
_CountsKey = tuple[int, Breakdown, tuple[str, ...]]


class OperationLoaders:
    def __init__(self, db: Database) -> None:
        self._db = db

    def counts(
        self, server_id: int, breakdown: Breakdown, counters: tuple[str, ...]
    ) -> Awaitable[CountsByGroup]:
        return self._counts.load((server_id, breakdown, counters))

    def last_covered_day(self, server_id: int, days: DayRange) -> Awaitable[date | None]:
        return self._covered.load((server_id, days))

    def once(self, read: Callable[..., Awaitable[T]], *arguments: Hashable) -> Awaitable[T]:
        return cast("Awaitable[T]", self._once.load((read, *arguments)))

    # Built on first use: ingest needs none of them.
    @cached_property
    def _counts(self) -> DataLoader[_CountsKey, CountsByGroup]:
        return DataLoader(self._load_counts)

    @cached_property
    def _covered(self) -> DataLoader[tuple[int, DayRange], date | None]:
        return DataLoader(self._load_covered)

    @cached_property
    def _once(self) -> DataLoader[tuple[Any, ...], Any]:
        return DataLoader(self._load_once)

    async def _load_counts(self, keys: list[_CountsKey]) -> list[CountsByGroup]:
        groups: dict[Breakdown, tuple[set[int], set[str]]] = defaultdict(lambda: (set(), set()))
        for server_id, breakdown, wanted in keys:
            groups[breakdown][0].add(server_id)
            groups[breakdown][1].update(wanted)
        sums = (
            counters.sum_counters(self._db, server_ids, breakdown, wanted)
            for breakdown, (server_ids, wanted) in groups.items()
        )
        found = dict(zip(groups, await asyncio.gather(*sums), strict=True))
        return [found[breakdown].get(server_id, {}) for server_id, breakdown, _ in keys]

    async def _load_covered(self, keys: list[tuple[int, DayRange]]) -> list[date | None]:
        server_ids = {server_id for server_id, _ in keys}
        found = {
            days: await counters.last_covered_days(self._db, server_ids, days)
            for days in {days for _, days in keys}
        }
        return [found[days].get(server_id) for server_id, days in keys]

    async def _load_once(self, keys: list[tuple[Any, ...]]) -> list[Any]:
        reads = (read(self._db, *arguments) for read, *arguments in keys)
        return await asyncio.gather(*reads, return_exceptions=True)
