"""Figures and series. Resolvers return the domain's own objects for these types."""

from datetime import datetime
from typing import Any

import strawberry

from app.domain.figures import NightlyGap
from app.domain.metrics import CATALOGUE, Metric
from app.domain.ranges import Step
from app.schema.describe import field, publish_enum
from app.schema.scalars import BigInt

publish_enum(Step, "The width of a sparkline's points.", HOUR="A UTC hour.", DAY="A UTC day.")
publish_enum(
    Metric,
    "A figure that can be drawn over time, compared and alerted on.",
    **{metric: info.description for metric, info in CATALOGUE.items()},
)
publish_enum(
    NightlyGap,
    "Why the nightly figures are null.",
    NOT_YET_COMPUTED="The nightly pass has not reached these calls.",
    NO_SEQUENCE="The calls have no lasting session id and no identity, so no retry can be seen.",
)


def _metric(metric: Metric, blank: str = "") -> Any:
    return field(f"{CATALOGUE[metric].description} {blank}".strip())


_NIGHTLY = "Null when there are calls and none is judged: see `nightlyGap`."
_UNSIZED = "Null when there are calls and none reports a size."


@strawberry.type(description="The figures of a set of calls. Rates are unrounded fractions.")
class Figures:
    calls: BigInt = field("Every call, whatever its outcome: the sum of the next six.")
    ok: BigInt = field("Calls that ended OK and were not empty.")
    empties: BigInt = field("Calls that ended OK and were empty.")
    bad_args: BigInt = field("Calls that ended BAD_ARGS.")
    tool_errors: BigInt = field("Calls that ended TOOL_ERROR.")
    crashes: BigInt = field("Calls that ended CRASHED.")
    rate_limited: BigInt = field("Calls that ended RATE_LIMITED.")
    error_rate: float = field(CATALOGUE[Metric.ERROR_RATE].description)
    empty_rate: float = field(CATALOGUE[Metric.EMPTY_RATE].description)
    judged: BigInt = field("Calls that the nightly pass has judged.")
    first_call_ok: BigInt = field("Judged calls that were first-call successes.")
    retries: BigInt | None = _metric(Metric.RETRIES, _NIGHTLY)
    first_call_rate: float | None = _metric(Metric.FIRST_CALL_RATE, _NIGHTLY)
    nightly_gap: NightlyGap | None = field("Why the nightly figures are null, if they are.")
    p50_latency_ms: float | None = _metric(Metric.P50_LATENCY_MS, "Null with no calls.")
    p95_latency_ms: float | None = _metric(Metric.P95_LATENCY_MS, "Null with no calls.")
    p99_latency_ms: float | None = _metric(Metric.P99_LATENCY_MS, "Null with no calls.")
    response_bytes: BigInt | None = field(f"The total size of results. {_UNSIZED}")
    avg_response_bytes: float | None = _metric(Metric.AVG_RESPONSE_BYTES, _UNSIZED)
    cost_usd: float | None = _metric(Metric.COST_USD, _UNSIZED)
    sessions: BigInt | None = _metric(Metric.SESSIONS, "Null for a tool or under a tool filter.")
    cost_per_session_usd: float | None = _metric(
        Metric.COST_PER_SESSION_USD, "Null where either is, or when calls have no session."
    )


@strawberry.type(description="One step of a sparkline.")
class Point:
    at: datetime = field("The step's first instant.")
    value: float | None = field("The figure for this step alone. Null breaks the line.")


@strawberry.type(description="Two tools that were called one after the other.")
class ToolPair:
    from_tool: str = field("The earlier call's tool.")
    to_tool: str = field("The later call's tool.")
    count: BigInt = field("How often.")
