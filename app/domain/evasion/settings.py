"""The numbers behind detection. A server stores only those that it has changed."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from app.domain.errors import BadInput


def _count(description: str, most: int = 1_000_000) -> Meta:
    return Meta(ge=1, le=most, description=description)


def _factor(description: str) -> Meta:
    return Meta(ge=1, le=1_000, description=description)


def _share(description: str) -> Meta:
    return Meta(gt=0, le=1, description=description)


class DetectionSettings(Struct, frozen=True, rename="camel"):
    floor: Annotated[int, _count("Sessions, resolved tasks or calls that an hour needs.")] = 36
    baseline_days: Annotated[int, _count("Days in a row that a baseline is learned from.", 31)] = 7
    baseline_hours: Annotated[int, _count("Usable hours that a baseline needs.", 744)] = 24
    quiet_limited_share: Annotated[
        float, _share("The most rate-limited calls in a usable hour.")
    ] = 0.1
    breach_median_factor: Annotated[float, _factor("breachAt is at least this x the median.")] = (
        1.25
    )
    page_median_factor: Annotated[float, _factor("pageAt is at least this x the median.")] = 3
    page_p95_factor: Annotated[float, _factor("pageAt is at least this x p95.")] = 2
    reopen_seconds: Annotated[int, _count("How soon after a failure a session reopens.", 3_600)] = (
        300
    )
    reopened_share: Annotated[float, _share("Reopened sessions that mean evasion.")] = 0.2
    unbaselined_reopened_share: Annotated[
        float, _share("Reopened sessions that page with no baseline.")
    ] = 0.5
    limited_share: Annotated[
        float, _share("Sessions ending rate limited that mean a limit was hit.")
    ] = 0.5
    session_surge_factor: Annotated[
        float, _factor("Sessions x the median that then mean evasion.")
    ] = 3
    restart_factor: Annotated[float, _factor("Sessions per ended task that then mean evasion.")] = 2
    unreported_failed_share: Annotated[
        float, _share("Sessions ending in failure that rule out slow tasks.")
    ] = 0.2
    outage_identities: Annotated[int, _count("Identities hit that make an outage.")] = 3
    outage_share: Annotated[float, _share("Their least share of those judged.")] = 0.5
    outage_failed_share: Annotated[
        float, _share("Failed sessions with which a breach is a hit.")
    ] = 0.1
    down_tasks: Annotated[int, _count("Ended tasks needed to call a success rate fallen.")] = 10
    down_limited_calls: Annotated[
        int, _count("Rate-limited calls in a row that end a down hour.")
    ] = 5
    spread_identities: Annotated[int, _count("New identities that make spread.")] = 5
    restarting_identities: Annotated[
        int, _count("New identities that make spread by restarting.")
    ] = 3
    spread_tool_share: Annotated[
        float, _share("Their least share of calls to its usual tools.")
    ] = 0.8
    spread_spend_share: Annotated[float, _share("Their least spend, of its median.")] = 0.8
    send_warnings: Annotated[bool, Meta(description="Deliver WARNING incidents too.")] = False


def checked_settings(changes: dict[str, Any]) -> DetectionSettings:
    try:
        return msgspec.convert(changes, DetectionSettings)
    except msgspec.ValidationError as error:
        problem, _, field = str(error).removesuffix("`").partition(" - at `$.")
        raise BadInput(f"{field} is out of range. {problem}.", field) from None
