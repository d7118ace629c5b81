"""The figures that can be drawn over time, compared and alerted on."""

from dataclasses import dataclass
from enum import StrEnum

from app.domain.figures import Figures


class Metric(StrEnum):
    """Each name, in lower case, is the attribute of Figures that defines it."""

    CALLS = "CALLS"
    ERROR_RATE = "ERROR_RATE"
    EMPTY_RATE = "EMPTY_RATE"
    CRASHES = "CRASHES"
    RETRIES = "RETRIES"
    FIRST_CALL_RATE = "FIRST_CALL_RATE"
    P50_LATENCY_MS = "P50_LATENCY_MS"
    P95_LATENCY_MS = "P95_LATENCY_MS"
    P99_LATENCY_MS = "P99_LATENCY_MS"
    AVG_RESPONSE_BYTES = "AVG_RESPONSE_BYTES"
    COST_USD = "COST_USD"
    SESSIONS = "SESSIONS"
    COST_PER_SESSION_USD = "COST_PER_SESSION_USD"

    def of(self, figures: Figures) -> float | None:
        value: float | None = getattr(figures, self.lower())
        return value


class Unit(StrEnum):
    COUNT = "COUNT"
    FRACTION = "FRACTION"
    MILLISECONDS = "MILLISECONDS"
    BYTES = "BYTES"
    USD = "USD"


class Direction(StrEnum):
    HIGHER = "HIGHER"
    LOWER = "LOWER"


@dataclass(frozen=True)
class MetricInfo:
    metric: Metric
    label: str
    description: str
    unit: Unit
    better: Direction
    # The counters that its definition reads, so that a series fetches no others.
    counters: tuple[str, ...]

    @property
    def nightly(self) -> bool:
        return "judged" in self.counters

    @property
    def per_tool(self) -> bool:
        return "sessions" not in self.counters


def _percentile(metric: Metric, percent: int) -> MetricInfo:
    return MetricInfo(
        metric,
        f"p{percent} latency",
        f"The duration that {percent}% of calls stay within, to 5% or 1 ms.",
        Unit.MILLISECONDS,
        Direction.LOWER,
        ("latency",),
    )


_SIZE = ("calls", "with_size", "response_bytes")

CATALOGUE = {
    info.metric: info
    for info in (
        MetricInfo(
            Metric.CALLS,
            "Calls",
            "Every call, whatever its outcome.",
            Unit.COUNT,
            Direction.HIGHER,
            ("calls",),
        ),
        MetricInfo(
            Metric.ERROR_RATE,
            "Error rate",
            "The share of calls that did not end OK.",
            Unit.FRACTION,
            Direction.LOWER,
            ("calls", "bad_args", "tool_errors", "crashes", "rate_limited"),
        ),
        MetricInfo(
            Metric.EMPTY_RATE,
            "Empty rate",
            "The share of calls that ended OK with nothing in the result.",
            Unit.FRACTION,
            Direction.LOWER,
            ("calls", "empties"),
        ),
        MetricInfo(
            Metric.CRASHES,
            "Crashes",
            "Calls in which the tool raised an unhandled error.",
            Unit.COUNT,
            Direction.LOWER,
            ("crashes",),
        ),
        MetricInfo(
            Metric.RETRIES,
            "Retries",
            "Calls followed within 30 s by the same tool with other arguments.",
            Unit.COUNT,
            Direction.LOWER,
            ("calls", "judged", "retries"),
        ),
        MetricInfo(
            Metric.FIRST_CALL_RATE,
            "First-call success",
            "The share of judged calls that ended OK, were not empty and were not retried.",
            Unit.FRACTION,
            Direction.HIGHER,
            ("calls", "judged", "first_call_ok"),
        ),
        _percentile(Metric.P50_LATENCY_MS, 50),
        _percentile(Metric.P95_LATENCY_MS, 95),
        _percentile(Metric.P99_LATENCY_MS, 99),
        MetricInfo(
            Metric.AVG_RESPONSE_BYTES,
            "Average response",
            "The mean size of a result, over the calls that report one.",
            Unit.BYTES,
            Direction.LOWER,
            _SIZE,
        ),
        MetricInfo(
            Metric.COST_USD,
            "Cost",
            "What a model pays to read the results, at the server's token price.",
            Unit.USD,
            Direction.LOWER,
            _SIZE,
        ),
        MetricInfo(
            Metric.SESSIONS,
            "Sessions",
            "Sessions whose earliest call is in the range.",
            Unit.COUNT,
            Direction.HIGHER,
            ("sessions",),
        ),
        MetricInfo(
            Metric.COST_PER_SESSION_USD,
            "Cost per session",
            "Cost divided by sessions.",
            Unit.USD,
            Direction.LOWER,
            (*_SIZE, "sessions"),
        ),
    )
}
