"""Reading tool pairs."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import BigInteger, Double, Select, cast, desc, func, or_, select

from app.db.database import Database
from app.db.names import name_of, named
from app.db.tables import clients, tool_pairs, tools
from app.domain.scope import Scope


@dataclass(frozen=True)
class ToolPair:
    from_tool: str
    to_tool: str
    count: int


def _sums(server_id: int, scope: Scope, include_self: bool) -> Select[Any, Any, Any]:
    ends = tool_pairs.c.from_tool_id, tool_pairs.c.to_tool_id
    # Doubles sum faster than bigints do, and are exact this far below 2**53.
    summed = select(*ends, func.sum(cast(tool_pairs.c.count, Double)).label("total")).where(
        tool_pairs.c.server_id == server_id,
        tool_pairs.c.day.between(scope.days.first, scope.days.last),
    )
    if not include_self:
        summed = summed.where(ends[0] != ends[1])
    if scope.tools:
        summed = summed.where(or_(*(named(end, tools, server_id, scope.tools) for end in ends)))
    if scope.clients:
        summed = summed.where(named(tool_pairs.c.client_id, clients, server_id, scope.clients))
    return summed.group_by(*ends)


def _commonest_first(server_id: int, leaders: Select[*tuple[Any, ...]]) -> Select[Any, Any, Any]:
    """Names break ties. They are looked up last, since most pairs never need them."""
    pair = leaders.subquery().c
    ends = [
        name_of(tools, server_id, end).collate("C") for end in pair["from_tool_id", "to_tool_id"]
    ]
    before, after = ends
    return select(before, after, cast(pair.total, BigInteger)).order_by(pair.total.desc(), *ends)


async def top_pairs(
    db: Database, server_id: int, scope: Scope, first: int, include_self: bool
) -> list[ToolPair]:
    leaders = _sums(server_id, scope, include_self).order_by(desc("total"))
    query = _commonest_first(server_id, leaders.fetch(first, with_ties=True)).limit(first)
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
    sums = _sums(server_id, scope, include_self).subquery()
    rank = func.rank().over(partition_by=sums.c[f"{end}_id"], order_by=sums.c.total.desc())
    ranked = select(sums, rank.label("rank")).subquery()
    found = defaultdict(list)
    for row in await db.rows(
        _commonest_first(server_id, select(ranked).where(ranked.c.rank <= first))
    ):
        pair = ToolPair(*row)
        found[getattr(pair, end)].append(pair)
    return {tool: pairs[:first] for tool, pairs in found.items()}
