"""Ratios, baselines and the settings behind them."""

from datetime import date
from typing import Any, get_args, get_type_hints

import strawberry

from app.domain.evasion import settings
from app.domain.evasion.baselines import GapReason
from app.domain.evasion.hours import Ratio
from app.schema.describe import field, publish_enum

publish_enum(
    Ratio,
    "Effort against result, per identity and hour. Higher is worse.",
    SESSIONS_PER_RESOLVED_TASK="Sessions for each task resolved.",
    TOOLS_PER_SESSION="Distinct tools in a session, on average.",
    ATTEMPTS_PER_FIRST_ATTEMPT="Calls for each first attempt.",
)
publish_enum(
    GapReason,
    "Why a ratio has no baseline.",
    "BaselineGapReason",
    STILL_LEARNING="Its first days are not over.",
    NO_RESOLVED_TASKS="It has resolved no task.",
    TOO_FEW_HOURS="Too few of its hours reach the floor without hitting a limit.",
)


@strawberry.type(description="What is usual for one ratio of one identity, and its thresholds.")
class Baseline:
    ratio: Ratio = field("Which ratio.")
    median: float = field("The median of the window's usable hours.")
    p95: float = field("Their 95th percentile.")
    warn_at: float = field("The top of the usual range: p95.")
    breach_at: float = field("Two hours in a row above this open an incident.")
    page_at: float = field("Two hours in a row, or three of six, above this make it a page.")
    floor: int = field("The volume that an hour needs to be judged.")
    hours: int = field("How many hours it was learned from.")
    first: date = field("The window's first day.", name="from")
    last: date = field("The window's last day.", name="to")
    stale: bool = field("Whether the registered tools have changed since, so it is worth renewing.")


@strawberry.type(description="A ratio that has no baseline yet.")
class BaselineGap:
    ratio: Ratio = field("Which ratio.")
    reason: GapReason = field("Why.")
    usable_hours: int = field("The recent hours that could go into one.")
    message: str = field("What it is waiting for.")


def _settings_class(name: str, *, as_changes: bool) -> type:
    """Built from the domain's own struct, so that each setting is declared once."""
    annotations: dict[str, Any] = {}
    members: dict[str, Any] = {"__annotations__": annotations}
    options = {"default": strawberry.UNSET} if as_changes else {}
    for setting, hint in get_type_hints(settings.DetectionSettings, include_extras=True).items():
        kind, meta = get_args(hint)
        annotations[setting] = kind | None if as_changes else kind
        members[setting] = field(meta.description, **options)
    return type(name, (), members)


DetectionSettings: Any = strawberry.type(
    _settings_class("DetectionSettings", as_changes=False),
    description="The numbers behind detection on one server. Shares are fractions.",
)
DetectionSettingsInput: Any = strawberry.input(
    _settings_class("DetectionSettingsInput", as_changes=True),
    description="Changes to detection. An omitted one stays, and null restores the default.",
)
