"""Reading counters and pairs. Nothing here touches raw calls."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Integer,
    Table,
    Text,
    any_,
    cast,
    func,
    literal,
    or_,
    select,
    tuple_,
)

from app.db.database import Database
from app.db.names import one_of
from app.db.tables import clients, server_days, tool_days, tool_hours, tool_pairs, tools
from app.domain.clock import HOUR, midnight
from app.domain.counters import Counts
from app.domain.ranges import DayRange, Step
from app.domain.scope import Breakdown, Scope

# Keyed by the breakdown's names, followed by the step's first instant if it has steps.
CountsByGroup = dict[tuple[Any, ...], Counts]

_NAMES = {"tool": tools, "client": clients}


@dataclass(frozen=True)
class ToolPair:
    from_tool: str
    to_tool: str
    count: int


def among(column: ColumnElement[int], ids: Collection[int]) -> ColumnElement[bool]:
    return column == any_(literal(list(ids), ARRAY(Integer)))


def named(
    id_column: ColumnElement[int], names_table: Table, server_id: int, names: Sequence[str]
) -> ColumnElement[bool]:
    """Whether an id column of one server holds one of these names."""
    ids = select(names_table.c.id).filter_by(server_id=server_id)
    ids = ids.where(names_table.c.name == one_of(names)).correlate(None)
    return id_column == any_(func.array(ids.scalar_subquery()))


async def sum_counters(
    db: Database, server_ids: Collection[int], breakdown: Breakdown, counters: Collection[str]
) -> dict[int, CountsByGroup]:
    """The given counters for several servers, in one statement. The others stay zero."""
    scope, days = breakdown.scope, breakdown.scope.days
    if breakdown.step is Step.HOUR:
        table, period = tool_hours, tool_hours.c.hour
        in_range = period.between(days.start, days.end - HOUR)
    else:
        table, period = tool_days, tool_days.c.day
        in_range = period.between(days.first, days.last)

    ids = [table.c[f"{dimension}_id"] for dimension in breakdown.by]
    groups = [table.c.server_id, *ids, *([period] if breakdown.step else [])]
    names = sorted(counters)
    sums = [cast(func.sum(table.c[n]), Text if n == "latency" else BigInteger) for n in names]
    summed = select(*groups, *(total.label(n) for total, n in zip(sums, names, strict=True)))
    summed = summed.where(among(table.c.server_id, server_ids), in_range).group_by(*groups)
    for column, names_table, wanted in (
        (table.c.tool_id, tools, scope.tools),
        (table.c.client_id, clients, scope.clients),
    ):
        if wanted:
            matching = select(names_table.c.server_id, names_table.c.id).where(
                among(names_table.c.server_id, server_ids), names_table.c.name == one_of(wanted)
            )
            summed = summed.where(tuple_(table.c.server_id, column).in_(matching))

    # Names are looked up after summing, once for each group rather than for each row.
    inner = summed.subquery()
    columns: list[Any] = list(inner.c)
    for place, dimension in enumerate(breakdown.by, 1):
        columns[place] = _name(_NAMES[dimension], inner.c.server_id, columns[place])

    found: dict[int, CountsByGroup] = defaultdict(dict)
    width = len(groups)
    for row in await db.rows(select(*columns)):
        key = row[1:width]
        if breakdown.step is Step.DAY:
            key = (*key[:-1], midnight(key[-1]))
        found[row[0]][key] = Counts(**dict(zip(names, row[width:], strict=True)))
    return found


def _name(names_table: Table, server_id: Any, name_id: Any) -> ColumnElement[str]:
    query = select(names_table.c.name).filter_by(server_id=server_id, id=name_id)
    return query.scalar_subquery()


async def last_covered_days(
    db: Database, server_ids: Collection[int], days: DayRange
) -> dict[int, date]:
    query = select(server_days.c.server_id, func.max(server_days.c.day)).where(
        among(server_days.c.server_id, server_ids),
        server_days.c.day.between(days.first, days.last),
        server_days.c.covered_version.is_not(None),
    )
    return {row[0]: row[1] for row in await db.rows(query.group_by(server_days.c.server_id))}


async def top_pairs(
    db: Database, server_id: int, scope: Scope, first: int, *, include_self: bool
) -> list[ToolPair]:
    ends = tool_pairs.c.from_tool_id, tool_pairs.c.to_tool_id
    summed = select(*ends, cast(func.sum(tool_pairs.c.count), BigInteger).label("total")).where(
        tool_pairs.c.server_id == server_id,
        tool_pairs.c.day.between(scope.days.first, scope.days.last),
    )
    if not include_self:
        summed = summed.where(ends[0] != ends[1])
    if scope.tools:
        summed = summed.where(or_(*(named(end, tools, server_id, scope.tools) for end in ends)))
    if scope.clients:
        summed = summed.where(named(tool_pairs.c.client_id, clients, server_id, scope.clients))
    pairs = summed.group_by(*ends).subquery()
    before, after = tools.alias(), tools.alias()
    query = (
        select(before.c.name, after.c.name, pairs.c.total)
        .select_from(pairs)
        .join(before, (before.c.server_id == server_id) & (before.c.id == pairs.c.from_tool_id))
        .join(after, (after.c.server_id == server_id) & (after.c.id == pairs.c.to_tool_id))
        .order_by(pairs.c.total.desc(), before.c.name.collate("C"), after.c.name.collate("C"))
    )
    return [ToolPair(*row) for row in await db.rows(query.limit(first))]
