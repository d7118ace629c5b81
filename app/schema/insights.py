"""Insights and health badges."""

import strawberry

from app.domain.insights import Health, InsightKind, InsightSeverity
from app.schema.describe import field, publish_enum

publish_enum(
    InsightKind,
    "What is wrong with a tool.",
    LOW_FIRST_CALL="Under 70% of judged calls work first time. The value is that rate.",
    HEAVY_PAYLOAD="Results average over 10,000 bytes. The value is that average.",
    SILENT_EMPTIES="Over 5% of calls are OK but empty. The value is that rate.",
    SLOW_TOOL="Over 10% of calls take 2 s or more. The value is that share.",
    DEAD_TOOL="It is registered and was never called. The value is its schema's bytes.",
)
publish_enum(
    InsightSeverity,
    "How much an insight matters.",
    LOW="Worth knowing.",
    MEDIUM="Worth fixing.",
    HIGH="Fix it first.",
)
publish_enum(
    Health,
    "A tool's badge: its worst insight.",
    GOOD="It has none.",
    UNKNOWN="It has under 20 calls: too few to tell.",
    FAIR="Its worst is LOW.",
    POOR="Its worst is MEDIUM.",
    CRITICAL="Its worst is HIGH.",
)


@strawberry.type(description="Something to fix in one tool.")
class Insight:
    kind: InsightKind = field("What is wrong.")
    severity: InsightSeverity = field("How much it matters.")
    tool_name: str = field("Which tool.")
    value: float = field("The figure behind it.")
    threshold: float | None = field("The line that the figure crossed.")
    message: str = field("What it costs and what to change, as plain text.")
