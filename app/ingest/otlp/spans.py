"""A span as both encodings hand it over: only what the rules read, with every value as text."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from app.domain.errors import LimitExceeded
from app.domain.notes import RejectionReason
from app.ingest.results import Rejection

MAX_SPANS = 100_000
SERVER = 2
STATUS_ERROR = 2
EXCEPTION_TYPE = "exception.type"
_INHERITED = ("service.instance.id", "firstcall.identity")


class Span(Struct, gc=False):
    # Its place in the request.
    index: int
    scope: str
    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    name: bytes
    kind: int
    start_ns: int
    end_ns: int
    attributes: dict[str, str]
    failed: bool
    # The type of the last exception that a failed span recorded.
    exception: str | None


@dataclass
class Decoded:
    spans: list[Span] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)


def malformed(index: int, problem: str) -> Rejection:
    return Rejection(index, None, RejectionReason.MALFORMED, f"{problem}.")


def check_span_count(count: int) -> None:
    if count > MAX_SPANS:
        raise LimitExceeded(f"The request has over {MAX_SPANS:,} spans: send smaller batches.")


def inherited(resource: Mapping[str, str]) -> dict[str, str]:
    """The attributes that a span takes from its resource, unless it has its own."""
    return {key: resource[key] for key in _INHERITED if key in resource}


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
