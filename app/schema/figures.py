"""Figures and series. Resolvers return the domain's own objects for these types."""

from datetime import datetime
from typing import Any

import strawberry

from app.domain.figures import NightlyGap
from app.domain.metrics import CATALOGUE, Direction, Metric, Unit
from app.domain.ranges import Step
from app.domain.sequences import Miss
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
publish_enum(
    Miss,
    "Why a call was not a first-call success: the first of these that fits.",
    "MissReason",
    BAD_ARGS="Its arguments were refused.",
    FAILED="It failed in another way.",
    EMPTY="It ended OK with nothing in the result.",
    PARALLEL="The call that retried it began before it ended.",
    ASKED_AGAIN="It ended OK, and the tool was called again with other arguments.",
)
publish_enum(
    Unit,
    "What a metric's values are.",
    COUNT="A whole number.",
    FRACTION="From 0 to 1; show it as a percentage.",
    MILLISECONDS="A duration.",
    BYTES="A size.",
    USD="US dollars.",
)
publish_enum(Direction, "Which way is better.", HIGHER="Up is good.", LOWER="Down is good.")


def _metric(metric: Metric, blank: str = "") -> Any:
    return field(f"{CATALOGUE[metric].description} {blank}".strip())


_NIGHTLY = "Null when there are calls and none is judged: see `nightlyGap`."
_UNSIZED = "Null when there are calls and none reports a size."


@strawberry.type(description="The calls whose duration falls in one band. Counts are exact.")
class LatencyBand:
    from_ms: int = field("The band's lower edge, included.")
    under_ms: int | None = field("Its upper edge, excluded; null for the last band.")
    calls: BigInt = field("How many calls.")
    share: float = field("Their fraction of all calls.")


@strawberry.type(description="The judged calls that missed for one reason.")
class MissCount:
    reason: Miss = field("Why.")
    calls: BigInt = field("How many calls.")
    share: float = field("Their fraction of all judged calls.")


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
    misses: list[MissCount] | None = field(f"Why calls missed, commonest first. {_NIGHTLY}")
    latency_bands: list[LatencyBand] = field("Under 100 ms, under 500, under 2,000, and the rest.")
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


@strawberry.type(description="A figure beside the previous window's.")
class Delta:
    metric: Metric = field("Which figure.")
    value: float | None = field("Its value in the range.")
    previous: float | None = field("Its value in the window before.")
    difference: float | None = field("Value minus previous. Null if either is, or previous is 0.")
    change: float | None = field("The difference as a fraction of previous.")
    improved: bool | None = field("Whether it moved the better way; null with the difference.")


@strawberry.type(description="How to label, format and colour a metric.")
class MetricInfo:
    metric: Metric = field("Which metric.")
    label: str = field("A short name.")
    description: str = field("Its definition.")
    unit: Unit = field("What its values are.")
    better: Direction = field("Which way is an improvement.")
    nightly: bool = field("Whether the nightly pass computes it: label it with `nightlyAsOf`.")
    per_tool: bool = field("Whether it exists for a single tool.")
