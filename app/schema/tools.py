"""One tool's figures, and its detail."""

import asyncio
from dataclasses import replace
from datetime import date
from typing import Literal

import strawberry

from app.db import names, pairs
from app.domain import insights as rules
from app.domain.figures import Figures
from app.domain.insights import Health
from app.schema.arguments import FirstArg, IncludeSelfArg, page_size
from app.schema.describe import field, resolver
from app.schema.figures import ToolPair
from app.schema.insights import Insight
from app.schema.measured import ClientMetrics, Measured, list_clients
from app.schema.view import View


@strawberry.type(description="A day on which a tool's registered schema changed size.")
class SchemaChange:
    day: date = field("The UTC day.")
    from_bytes: int = field("Its size before that day.")
    to_bytes: int = field("Its size at the end of it.")


@strawberry.type(description="One tool, within the range and filter.")
class ToolMetrics(Measured):
    figures: strawberry.Private[Figures]
    name: str = field("The tool's name.")
    schema_bytes: int | None = field("The size of its definition; null unless it is registered.")

    @resolver("The tokens that a model reads for its definition, in every session.")
    def schema_tokens(self) -> float | None:
        return self.schema_bytes and self.view.server.pricing.tokens(self.schema_bytes)

    @resolver("What its definition cost to read, over the sessions in the range.")
    async def schema_cost_usd(self) -> float | None:
        size = self.schema_bytes
        return size and self.view.server.pricing.usd(size * await self._sessions())

    @resolver("Whether it is registered with a schema and has no calls.")
    def dead(self) -> bool:
        return self._is_dead()

    @resolver("Its badge, by the same thresholds as insights.")
    async def health(self) -> Health:
        return rules.health(self.figures.calls, await self.find_insights())

    @resolver("What to fix in it, most urgent first.", graphql_type=list[Insight])
    async def insights(self) -> list[rules.Insight]:
        return rules.most_urgent_first(await self.find_insights())

    @resolver("Its figures for each client that called it, by calls, then name.")
    async def clients(self) -> list[ClientMetrics]:
        return await list_clients(self.view)

    @resolver(
        "The commonest calls just before it. Null when it has calls and none is judged.",
        graphql_type=list[ToolPair] | None,
    )
    async def before(
        self, first: FirstArg = 10, include_self: IncludeSelfArg = False
    ) -> list[pairs.ToolPair] | None:
        return await self._neighbours(first, include_self, "to_tool")

    @resolver(
        "The commonest calls just after it. Null when it has calls and none is judged.",
        graphql_type=list[ToolPair] | None,
    )
    async def after(
        self, first: FirstArg = 10, include_self: IncludeSelfArg = False
    ) -> list[pairs.ToolPair] | None:
        return await self._neighbours(first, include_self, "from_tool")

    @resolver("When its schema changed within the range.", graphql_type=list[SchemaChange])
    async def schema_changes(self) -> list[names.SchemaChange]:
        view, days = self.view, self.view.scope.days
        changes = await view.context.loaders.once(names.tool_schema_changes, view.server.id)
        return [one for one in changes.get(self.name, ()) if days.first <= one.day <= days.last]

    async def find_insights(self) -> list[rules.Insight]:
        if self._is_dead():
            size, pricing = self.schema_bytes or 0, self.view.server.pricing
            return [rules.dead_tool(self.name, size, await self._sessions(), pricing)]
        return list(rules.traffic_insights(self.name, self.figures))

    def _is_dead(self) -> bool:
        return bool(self.schema_bytes) and not self.figures.calls

    async def _sessions(self) -> int:
        view = self.view
        every_tool = View(view.context, view.server, replace(view.scope, tools=()))
        return (await every_tool.totals()).sessions or 0

    async def _neighbours(
        self, first: int, include_self: bool, end: Literal["from_tool", "to_tool"]
    ) -> list[pairs.ToolPair] | None:
        view, first = self.view, page_size(first)
        if self.figures.nightly_gap:
            return None
        found = await view.context.loaders.once(
            pairs.top_pairs_by_tool, view.server.id, view.scope, first, include_self, end
        )
        return found.get(self.name, [])


async def list_tools(view: View) -> list[ToolMetrics]:
    called, registered = await asyncio.gather(
        view.split("tool"), view.context.loaders.once(names.registered_tools, view.server.id)
    )
    allowed = registered.keys() & view.scope.tools if view.scope.tools else registered.keys()
    idle = {
        name: await view.narrow("tool", name).totals() for name in sorted(allowed - called.keys())
    }
    return [
        ToolMetrics(
            view=view.narrow("tool", name),
            figures=figures,
            name=name,
            schema_bytes=registered.get(name),
        )
        for name, figures in (called | idle).items()
    ]
