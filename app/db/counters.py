"""Reading counters. Nothing here touches raw calls."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Integer,
    Text,
    any_,
    cast,
    func,
    literal,
    select,
    tuple_,
)

from app.db.database import Database
from app.db.names import name_of, one_of
from app.db.tables import client_days, clients, server_days, tool_days, tool_hours, tools
from app.domain.clock import HOUR, midnight
from app.domain.counters import Counts
from app.domain.ranges import DayRange, Step
from app.domain.scope import Breakdown

# Keyed by the breakdown's names, followed by the step's first instant if it has steps.
CountsByGroup = dict[tuple[Any, ...], Counts]

_NAMES = {"tool": tools, "client": clients}


def among(column: ColumnElement[int], ids: Collection[int]) -> ColumnElement[bool]:
    return column == any_(literal(list(ids), ARRAY(Integer)))


async def sum_counters(
    db: Database, server_ids: Collection[int], breakdown: Breakdown, counters: Collection[str]
) -> dict[int, CountsByGroup]:
    """The given counters for several servers, in one statement. The others stay zero."""
    scope, days = breakdown.scope, breakdown.scope.days
    if breakdown.step is Step.HOUR:
        table, period = tool_hours, tool_hours.c.hour
        in_range = period.between(days.start, days.end - HOUR)
    else:
        table = tool_days if scope.tools or "tool" in breakdown.by else client_days
        period = table.c.day
        in_range = period.between(days.first, days.last)

    ids = [table.c[f"{dimension}_id"] for dimension in breakdown.by]
    groups = [table.c.server_id, *ids, *([period] if breakdown.step else [])]
    names = sorted(counters)
    sums = [cast(func.sum(table.c[n]), Text if n == "latency" else BigInteger) for n in names]
    summed = select(*groups, *(total.label(n) for total, n in zip(sums, names, strict=True)))
    summed = summed.where(among(table.c.server_id, server_ids), in_range).group_by(*groups)
    for dimension, wanted in (("tool", scope.tools), ("client", scope.clients)):
        if wanted:
            column, names_table = table.c[f"{dimension}_id"], _NAMES[dimension]
            matching = select(names_table.c.server_id, names_table.c.id).where(
                among(names_table.c.server_id, server_ids), names_table.c.name == one_of(wanted)
            )
            summed = summed.where(tuple_(table.c.server_id, column).in_(matching))

    # Names are looked up after summing, once for each group rather than for each row.
    inner = summed.subquery()
    columns: list[Any] = list(inner.c)
    for place, dimension in enumerate(breakdown.by, 1):
        columns[place] = name_of(_NAMES[dimension], inner.c.server_id, columns[place])

    found: dict[int, CountsByGroup] = defaultdict(dict)
    width = len(groups)
    for row in await db.rows(select(*columns)):
        key = row[1:width]
        if breakdown.step is Step.DAY:
            key = (*key[:-1], midnight(key[-1]))
        found[row[0]][key] = Counts(**dict(zip(names, row[width:], strict=True)))
    return found


async def last_covered_days(
    db: Database, server_ids: Collection[int], days: DayRange
) -> dict[int, date]:
    query = select(server_days.c.server_id, func.max(server_days.c.day)).where(
        among(server_days.c.server_id, server_ids),
        server_days.c.day.between(days.first, days.last),
        server_days.c.covered_version.is_not(None),
    )
    return {row[0]: row[1] for row in await db.rows(query.group_by(server_days.c.server_id))}
