"""Reading tool pairs."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import BigInteger, Select, cast, func, or_, select

from app.db.database import Database
from app.db.names import named
from app.db.tables import clients, tool_pairs, tools
from app.domain.scope import Scope


@dataclass(frozen=True)
class ToolPair:
    from_tool: str
    to_tool: str
    count: int


def _pairs(server_id: int, scope: Scope, include_self: bool) -> Select[Any, Any, Any]:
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
    return (
        select(before.c.name.label("from_tool"), after.c.name.label("to_tool"), pairs.c.total)
        .select_from(pairs)
        .join(before, (before.c.server_id == server_id) & (before.c.id == pairs.c.from_tool_id))
        .join(after, (after.c.server_id == server_id) & (after.c.id == pairs.c.to_tool_id))
    )


def _commonest_first(pair: Any) -> tuple[Any, ...]:
    return pair.total.desc(), pair.from_tool.collate("C"), pair.to_tool.collate("C")


async def top_pairs(
    db: Database, server_id: int, scope: Scope, first: int, include_self: bool
) -> list[ToolPair]:
    pairs = _pairs(server_id, scope, include_self).subquery()
    query = select(pairs).order_by(*_commonest_first(pairs.c)).limit(first)
    return [ToolPair(*row) for row in await db.rows(query)]


async def top_pairs_by_tool(
    db: Database,
    server_id: int,
    scope: Scope,
    first: int,
    include_self: bool,
    end: Literal["from_tool", "to_tool"],
) -> dict[str, list[ToolPair]]:
    """For every tool at once, the commonest pairs that have it at that end."""
    pairs = _pairs(server_id, scope, include_self).subquery()
    rank = func.row_number().over(partition_by=pairs.c[end], order_by=_commonest_first(pairs.c))
    ranked = select(pairs, rank.label("rank")).subquery()
    found = defaultdict(list)
    for row in await db.rows(select(ranked).where(ranked.c.rank <= first).order_by(ranked.c.rank)):
        found[getattr(row, end)].append(ToolPair(*row[:3]))
    return found
