"""OTLP's JSON encoding. Protobuf's own parser will not do: it reads hex ids as base64."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from app.domain.errors import BadInput
from app.ingest.decoding import check_value_count, decode_json, mended
from app.ingest.otlp.spans import (
    EXCEPTION_TYPE,
    SERVER,
    STATUS_ERROR,
    Decoded,
    Span,
    as_text,
    check_span_count,
    inherited,
    malformed,
)
from app.ingest.records import Int64

_Hex = Annotated[str, Meta(pattern=r"^(?:[0-9a-fA-F]{2}){0,16}\Z")]
_Nanos = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_MAX_PROBLEM_LENGTH = 200
# More than other JSON may hold, because spans are decoded one at a time.
MAX_VALUES = 1_000_000


class _Message(Struct, rename="camel", gc=False):
    """Any field may be absent or null."""


class _Value(_Message):
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: Int64 | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Map | None" = None


class _Attribute(_Message):
    key: str | None = None
    value: _Value | None = None


class _Array(_Message):
    values: list[_Value] | None = None


class _Map(_Message):
    values: list[_Attribute] | None = None


class _Attributed(_Message):
    attributes: list[_Attribute] | None = None


class _Status(_Message):
    code: int | str | None = None


class _Span(_Attributed):
    trace_id: _Hex | None = None
    span_id: _Hex | None = None
    parent_span_id: _Hex | None = None
    name: str | None = None
    kind: int | str | None = None
    start_time_unix_nano: _Nanos | None = None
    end_time_unix_nano: _Nanos | None = None
    events: list[_Attributed] | None = None
    status: _Status | None = None


class _Scope(_Message):
    name: str | None = None


class _ScopeSpans(_Message):
    scope: _Scope | None = None
    spans: list[msgspec.Raw] | None = None


class _ResourceSpans(_Message):
    resource: _Attributed | None = None
    scope_spans: list[_ScopeSpans] | None = None


class _Request(_Message):
    resource_spans: list[_ResourceSpans] | None = None


_REQUEST = msgspec.json.Decoder(_Request, strict=False)


def decode(body: bytes) -> Decoded:
    check_value_count(body, MAX_VALUES)
    try:
        return _decode(_REQUEST.decode(mended(body)))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The body is not an OTLP trace request. {_problem(error)}.") from None


def _decode(request: _Request) -> Decoded:
    groups = request.resource_spans or []
    check_span_count(sum(len(one.spans or ()) for of in groups for one in of.scope_spans or ()))
    decoded, index = Decoded(), -1
    for group in groups:
        resource = inherited(_texts([group.resource] if group.resource else []))
        for scoped in group.scope_spans or ():
            scope = (scoped.scope.name if scoped.scope else None) or ""
            for item in scoped.spans or ():
                index += 1
                try:
                    decoded.spans.append(_span(index, scope, resource, item))
                except (ValueError, RecursionError, BadInput) as error:
                    decoded.rejected.append(malformed(index, _problem(error)))
    return decoded


def _span(index: int, scope: str, resource: dict[str, str], item: msgspec.Raw) -> Span:
    span = msgspec.convert(decode_json(bytes(item)), _Span, strict=False)
    # OTLP asks for enums as numbers, but protobuf's own printers write their names.
    failed = bool(span.status and span.status.code in (STATUS_ERROR, "STATUS_CODE_ERROR"))
    return Span(
        index,
        scope,
        bytes.fromhex(span.trace_id or ""),
        bytes.fromhex(span.span_id or ""),
        bytes.fromhex(span.parent_span_id or ""),
        (span.name or "").encode(errors="replace"),
        SERVER if span.kind in (SERVER, "SPAN_KIND_SERVER") else 0,
        span.start_time_unix_nano or 0,
        span.end_time_unix_nano or 0,
        resource | _texts([span]),
        failed,
        _texts(span.events or ()).get(EXCEPTION_TYPE) if failed else None,
    )


def _texts(holders: Iterable[_Attributed]) -> dict[str, str]:
    attributes = (one for holder in holders for one in holder.attributes or ())
    return {one.key or "": as_text(_plain(one.value)) for one in attributes}


def _plain(value: _Value | None) -> Any:
    if value is None:
        return None
    if value.array_value:
        return [_plain(item) for item in value.array_value.values or ()]
    if value.kvlist_value:
        return {item.key or "": _plain(item.value) for item in value.kvlist_value.values or ()}
    return next((one for one in msgspec.structs.astuple(value) if one is not None), None)


def _problem(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "It is nested too deeply"
    return str(error)[:_MAX_PROBLEM_LENGTH].rstrip(".")
