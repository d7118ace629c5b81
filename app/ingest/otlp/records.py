"""One span as one record. It depends on that span alone, so batching cannot change it."""

import json
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec
import rfc8785

from app.domain.calls import Outcome, TaskOutcome
from app.domain.errors import LimitExceeded
from app.ingest.decoding import check_value_count
from app.ingest.otlp.outcomes import outcome_of
from app.ingest.otlp.spans import Span
from app.ingest.records import CallRecord, Int64, ModelCallRecord, TaskRecord

UNKNOWN = "(unknown)"
_FIRST_PROTOCOL_WITHOUT_SESSIONS = "2026-07-28"
_NOT_TOOLS = ("tools/call", "execute_tool")
_EMPTY_RESULTS = ("", "[]", "{}", '""')
_NO_TRACE, _NO_SPAN = bytes(16), bytes(8)


class BadSpan(Exception):
    """Its message names the cause, and never quotes a value."""


def _overridable(record: type, **renamed: str) -> dict[str, tuple[str, Any]]:
    """For each `firstcall.*` attribute, the field that it sets and that field's type."""
    fixed = {"id", "started_at", "ended_at", "duration_ms"} - renamed.keys()
    return {
        f"firstcall.{renamed.get(field.name, field.name)}": (field.name, field.type)
        for field in msgspec.structs.fields(record)
        if field.name not in fixed
    }


_OVERRIDES: dict[type, dict[str, tuple[str, Any]]] = {
    CallRecord: _overridable(CallRecord),
    ModelCallRecord: _overridable(ModelCallRecord),
    TaskRecord: _overridable(TaskRecord, id="task_id"),
}
_ANY_OVERRIDE = frozenset(key for overrides in _OVERRIDES.values() for key in overrides)


def call_of(span: Span) -> CallRecord:
    get = span.attributes.get
    arguments, result = get("gen_ai.tool.call.arguments"), get("gen_ai.tool.call.result")
    call = CallRecord(
        get("gen_ai.tool.name") or get("mcp.tool.name") or _last_word(span.name),
        span.start_ns // 1_000,  # type: ignore[arg-type]
        (span.end_ns - span.start_ns) / 1e6,
        outcome_of(span),
        _id(span),
        _session(span),
        get("mcp.client.name"),
        args_hash=_args_hash(arguments) if arguments else None,
        identity=_identity(span),
    )
    if result is not None:
        call.response_bytes = len(result.encode(errors="surrogatepass"))
        call.is_empty = result.strip() in _EMPTY_RESULTS
    _override(call, span)
    return call


def model_call_of(span: Span) -> ModelCallRecord:
    get, outcome = span.attributes.get, outcome_of(span)
    call = ModelCallRecord(
        span.start_ns // 1_000,  # type: ignore[arg-type]
        _tokens(span, "input", "prompt") if outcome == Outcome.OK else 0,
        _tokens(span, "output", "completion") if outcome == Outcome.OK else 0,
        _id(span),
        _identity(span),
        _session(span),
        model=get("gen_ai.request.model") or get("gen_ai.response.model"),
        outcome=outcome,
    )
    _override(call, span)
    return call


def task_of(span: Span) -> TaskRecord:
    """As far as the run's own span tells: its last tool call may yet fail it."""
    task = TaskRecord(
        _id(span),
        _identity(span) or UNKNOWN,
        span.end_ns // 1_000,  # type: ignore[arg-type]
        TaskOutcome.FAILED if span.failed else TaskOutcome.RESOLVED,
    )
    _override(task, span)
    return task


def states_outcome(span: Span) -> bool:
    return bool(span.attributes.get("firstcall.outcome"))


def _id(span: Span) -> str:
    trace, own = span.trace_id, span.span_id
    if len(trace) != 16 or len(own) != 8 or trace == _NO_TRACE or own == _NO_SPAN:
        raise BadSpan("It needs a trace id of 16 bytes and a span id of 8, neither all zero")
    return (trace + own).hex()


def _last_word(name: bytes) -> str:
    word = name.decode(errors="replace").strip().rpartition(" ")[2]
    return word if word and word not in _NOT_TOOLS else UNKNOWN


def _session(span: Span) -> str | None:
    get = span.attributes.get
    # Where the protocol has no sessions, FastMCP invents an id for each request.
    has_sessions = get("mcp.protocol.version", "") < _FIRST_PROTOCOL_WITHOUT_SESSIONS
    return (
        get("gen_ai.conversation.id")
        or get("session.id")
        or (get("mcp.session.id") if has_sessions else None)
        or (get("service.instance.id") if get("network.transport") == "pipe" else None)
    )


def _identity(span: Span) -> str | None:
    get = span.attributes.get
    return (
        get("enduser.id")
        or get("user.id")
        or get("user.hash")
        or get("enduser.pseudo.id")
        or get("gen_ai.agent.id")
        or get("gen_ai.agent.name")
    )


def _args_hash(arguments: str) -> str:
    # Text that was cut short, or is no JSON, still tells equal calls from different ones.
    canonical = arguments.encode(errors="surrogatepass")
    with suppress(ValueError, RecursionError, LimitExceeded):
        check_value_count(canonical)
        canonical = rfc8785.dumps(json.loads(arguments))
    return sha256(canonical).hexdigest()[:12]


def _tokens(span: Span, *spellings: str) -> int:
    for spelling in spellings:
        if span.attributes.get(key := f"gen_ai.usage.{spelling}_tokens"):
            return int(_typed(span, key, Int64))
    return 0


def _override(record: object, span: Span) -> None:
    if not _ANY_OVERRIDE.isdisjoint(span.attributes):
        for key, (field, kind) in _OVERRIDES[type(record)].items():
            if span.attributes.get(key):
                setattr(record, field, _typed(span, key, kind))


def _typed(span: Span, key: str, kind: Any) -> Any:
    text = span.attributes[key]
    if kind in (str, str | None):
        return text
    try:
        return msgspec.convert(text, kind, strict=False)
    except ValueError:
        wanted = "true or false" if kind == bool | None else "a whole number"
        raise BadSpan(f"{key} must be {wanted}") from None
