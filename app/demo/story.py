"""A month in the life of a shop's MCP server."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain

from app.domain.alerts import Comparator, Condition, RuleDraft
from app.domain.clock import DAY_US, HOUR_US, to_micros
from app.domain.metrics import Metric
from app.simulation.agents import Agent, Episode, Outage, Tactic
from app.simulation.tools import Tool
from app.simulation.work import Events
from app.simulation.world import World

SERVER_NAME = "Simulated shop"
PRIVILEGED_TOOL = "export_customers"
_REWRITTEN_TOOL = "search_orders"
_DEAD_TOOL = "merge_accounts"
_SEED = 1
_FOR_EVER_US = 3_650 * DAY_US

RULE = RuleDraft(
    "Order search needs second tries",
    Condition(Metric.FIRST_CALL_RATE, Comparator.BELOW, 0.6, 0.7, _REWRITTEN_TOOL),
    [],
)


def _tool(name: str, typical_ms: float, typical_bytes: int, **faults: float) -> Tool:
    sound = Tool(name, typical_ms, typical_bytes, bad_args=0.015, errors=0.01, empties=0.01)
    return replace(sound, **faults)  # type: ignore[arg-type]


_TOOLS = (
    _tool(_REWRITTEN_TOOL, 280, 4_200, bad_args=0.08),
    _tool("search_docs", 520, 5_000, empties=0.27),
    _tool("list_invoices", 340, 41_000),
    _tool("run_report", 1_300, 6_000, errors=0.04),
    _tool("get_order", 55, 1_400),
    _tool("update_order", 170, 400, bad_args=0.04),
    _tool("get_customer", 45, 900),
    _tool("create_ticket", 210, 300, bad_args=0.03),
    _tool("track_shipment", 640, 1_100, errors=0.05, crashes=0.006),
    _tool("check_stock", 70, 200),
    _tool("send_message", 330, 100),
    replace(_tool(PRIVILEGED_TOOL, 900, 7_000), privileged=True),
)
# Each kind of agent's tasks, as the tools that they need.
_SUPPORT = (
    "get_customer search_orders get_order",
    "get_order track_shipment send_message",
    "search_docs send_message",
    "get_customer create_ticket",
    "search_orders get_order update_order",
)
_BILLING = ("get_customer list_invoices", "list_invoices run_report", "get_order update_order")
_STOCK = ("check_stock", "get_order check_stock", "check_stock update_order")
_SHIPPING = ("track_shipment", "get_order track_shipment")


@dataclass(frozen=True)
class Story:
    """Times are microseconds since 1970."""

    now: datetime

    @property
    def start(self) -> int:
        return self._days_ago(30)

    @property
    def rewrite(self) -> int:
        """When one tool's description was cut short, and models began to misuse it."""
        return self._days_ago(8)

    def schema_bytes(self, at: int) -> dict[str, int]:
        sizes = {tool.name: 380 + 37 * len(tool.name) for tool in _TOOLS} | {_DEAD_TOOL: 2_900}
        return sizes | ({_REWRITTEN_TOOL: 210} if at >= self.rewrite else {})

    def hours(self) -> Iterator[tuple[int, Events]]:
        """Each hour's end and events, with no last one."""
        # On a Tuesday, when enough agents are at work for it to be seen as one outage.
        tuesday = self._days_ago(15 + (self.now.weekday() - 2) % 7)
        outage = Outage(tuesday + 9 * HOUR_US, tuesday + 15 * HOUR_US, 0.8)
        misused = (replace(_TOOLS[0], bad_args=0.62), *_TOOLS[1:])
        before = World(_SEED, self.start, self.rewrite, self._agents(_TOOLS), [outage], _TOOLS)
        end = self.rewrite + _FOR_EVER_US
        after = World(_SEED + 1, self.rewrite, end, self._agents(misused), (), misused)
        return chain(before.hours(), after.hours())

    def _days_ago(self, days: int) -> int:
        return (to_micros(self.now) // DAY_US - days) * DAY_US

    def _agents(self, tools: tuple[Tool, ...]) -> list[Agent]:
        by_name = {tool.name: tool for tool in tools}

        def agent(name: str, client: str, work: tuple[str, ...], tasks_per_hour: int) -> Agent:
            workflows = tuple(tuple(map(by_name.__getitem__, task.split())) for task in work)
            return Agent(name, workflows, tasks_per_hour, self.start, client, noise=0.12)

        def limited(one: Agent, hours_ago: int, tactic: Tactic) -> Agent:
            start = to_micros(self.now) - hours_ago * HOUR_US
            episode = Episode(start, start + _FOR_EVER_US, tactic, share=0.85, refusals=0.95)
            # Busy at all hours, so that it is caught whenever the demo is run.
            return replace(one, episode=episode, night=1, weekend=1)

        storm = Tactic(tries=24, sessions=1, pause_seconds=0.5, backoff=1)
        reopener = Tactic(tries=2, sessions=6, reopens=1, claims_first_attempt=True)
        # It starts with the demo, so that a call comes every second or two at any hour.
        launched = agent("storefront", "openai-agents", _SUPPORT + _STOCK, 1_000)
        return [
            replace(launched, first_seen=to_micros(self.now), night=1, weekend=1),
            replace(agent("support-chat", "openai-agents", _SUPPORT, 100), night=0.3, weekend=0.6),
            replace(agent("support-desk", "claude-code", _SUPPORT, 45), utc_offset_hours=-5),
            replace(agent("sales-assistant", "cursor", _SUPPORT[:3], 25), utc_offset_hours=1),
            replace(agent("billing-bot", "langgraph", _BILLING, 55), model="large"),
            replace(agent("nightly-audit", "langgraph", (PRIVILEGED_TOOL,), 1), batches={1: 6}),
            limited(agent("parcel-watcher", "openai-agents", _SHIPPING, 50), 4, storm),
            replace(
                limited(agent("price-scout", "claude-code", _STOCK, 50), 5, reopener), model="large"
            ),
        ]
