"""What is wrong with a tool, what it costs, and what to change."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from app.domain.figures import Figures, Pricing, share
from app.domain.sequences import Miss

MIN_CALLS = 20


class InsightKind(StrEnum):
    LOW_FIRST_CALL = "LOW_FIRST_CALL"
    HEAVY_PAYLOAD = "HEAVY_PAYLOAD"
    SILENT_EMPTIES = "SILENT_EMPTIES"
    SLOW_TOOL = "SLOW_TOOL"
    DEAD_TOOL = "DEAD_TOOL"


class InsightSeverity(IntEnum):
    LOW = 1
    MEDIUM = 2
    HIGH = 3


class Health(StrEnum):
    GOOD = "GOOD"
    UNKNOWN = "UNKNOWN"
    FAIR = "FAIR"
    POOR = "POOR"
    CRITICAL = "CRITICAL"


@dataclass(frozen=True)
class Insight:
    kind: InsightKind
    severity: InsightSeverity
    tool_name: str
    value: float
    threshold: float | None
    message: str

    @property
    def urgency(self) -> tuple[int, float, float]:
        past_line = abs(self.value / self.threshold - 1) if self.threshold else 0
        return self.severity, past_line, self.value


@dataclass(frozen=True)
class _Line:
    kind: InsightKind
    fires: float
    high: float
    severity: InsightSeverity = InsightSeverity.MEDIUM

    def crossed(self, value: float) -> bool:
        return self._past(value, self.fires)

    def insight(self, tool: str, value: float, message: str) -> Insight:
        severity = InsightSeverity.HIGH if self._past(value, self.high) else self.severity
        return Insight(self.kind, severity, tool, value, self.fires, message)

    def _past(self, value: float, line: float) -> bool:
        return value > line if self.high > self.fires else value < line


_FIRST_CALL = _Line(InsightKind.LOW_FIRST_CALL, 0.70, 0.50)
_PAYLOAD = _Line(InsightKind.HEAVY_PAYLOAD, 10_000, 30_000)
_EMPTIES = _Line(InsightKind.SILENT_EMPTIES, 0.05, 0.20)
_SLOW = _Line(InsightKind.SLOW_TOOL, 0.10, 0.30, InsightSeverity.LOW)

_REMEDIES = {
    Miss.BAD_ARGS: "bad arguments: describe each parameter and give an example",
    Miss.FAILED: "failures: fix the errors, and say in each what to do instead",
    Miss.EMPTY: "empty results: say what it can find, and why nothing matched",
    Miss.PARALLEL: "parallel calls: let one call take a list",
    Miss.ASKED_AGAIN: "being asked again: say what it returns, and return what the model is after",
}
_HEALTH = {
    InsightSeverity.LOW: Health.FAIR,
    InsightSeverity.MEDIUM: Health.POOR,
    InsightSeverity.HIGH: Health.CRITICAL,
}


def usd(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.6f}".rstrip("0")


def traffic_insights(tool: str, figures: Figures) -> Iterator[Insight]:
    calls, judged, pricing = figures.calls, figures.judged, figures.pricing
    if calls < MIN_CALLS:
        return
    parallel_forgiven = share(figures.first_call_ok + figures.missed_parallel, judged)
    if judged >= MIN_CALLS and _FIRST_CALL.crossed(parallel_forgiven) and figures.misses:
        rate = figures.first_call_rate or 0
        yield _FIRST_CALL.insight(
            tool,
            rate,
            f"{tool} works on the first try {rate:.0%} of the time, so "
            f"{judged - figures.first_call_ok:,} calls missed. "
            f"The commonest reason is {_REMEDIES[figures.misses[0].reason]}.",
        )
    if _PAYLOAD.crossed(size := figures.avg_response_bytes or 0):
        yield _PAYLOAD.insight(
            tool,
            size,
            f"{tool} returns {size:,.0f} bytes on average: about {pricing.tokens(size):,.0f} "
            f"tokens a call, and {usd(figures.cost_usd or 0)} in all. Page it or drop fields.",
        )
    if _EMPTIES.crossed(rate := figures.empty_rate):
        yield _EMPTIES.insight(
            tool,
            rate,
            f"{tool} reports success with nothing in it on {rate:.0%} of calls, which wasted "
            f"{figures.empties:,} of them. Say why nothing matched and what to try next.",
        )
    if _SLOW.crossed(rate := share(figures.slow, calls)):
        yield _SLOW.insight(
            tool,
            rate,
            f"{tool} takes 2 s or more on {rate:.0%} of calls, which kept a model waiting "
            f"{figures.slow:,} times. Cache or narrow the slow cases.",
        )


def dead_tool(tool: str, schema_bytes: int, sessions: int, pricing: Pricing) -> Insight:
    message = (
        f"{tool} was never called, yet every session reads its schema: about "
        f"{pricing.tokens(schema_bytes):,.0f} tokens, or "
        f"{usd(pricing.usd(schema_bytes * sessions))} over {sessions:,} sessions. "
        "Remove it, or say more clearly when to use it."
    )
    return Insight(InsightKind.DEAD_TOOL, InsightSeverity.MEDIUM, tool, schema_bytes, None, message)


def health(calls: int, insights: list[Insight]) -> Health:
    if insights:
        return _HEALTH[max(insight.severity for insight in insights)]
    return Health.GOOD if calls >= MIN_CALLS else Health.UNKNOWN


def most_urgent_first(insights: list[Insight]) -> list[Insight]:
    return sorted(insights, key=lambda insight: insight.urgency, reverse=True)
