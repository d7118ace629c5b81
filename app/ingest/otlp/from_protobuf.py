"""OTLP's protobuf encoding.

Making a Python object of each attribute would cost more than storing the call. So the messages here
leave attributes as bytes, and each distinct one in a request is decoded once. Text is bytes too, so
that one badly cut string does not fail the request.
"""

from base64 import b64encode
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessages
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from app.domain.errors import BadInput, LimitExceeded
from app.ingest.otlp.field_count import check_field_count
from app.ingest.otlp.spans import (
    EXCEPTION_TYPE,
    STATUS_ERROR,
    Decoded,
    Span,
    as_text,
    check_span_count,
    inherited,
    malformed,
)

MAX_ATTRIBUTES = 500_000
_MAX_CACHED_ATTRIBUTES = 20_000
_BYTES, _INT, _TIME = Field.TYPE_BYTES, Field.TYPE_INT32, Field.TYPE_FIXED64
# Each field's number in opentelemetry-proto, and its type. A list stands for a repeated field.
_LAYOUT: dict[str, dict[str, tuple[int, Any]]] = {
    "Request": {"resource_spans": (1, ["ResourceSpans"])},
    "ResourceSpans": {"resource": (1, "Resource"), "scope_spans": (2, ["ScopeSpans"])},
    "Resource": {"attributes": (1, [_BYTES])},
    "ScopeSpans": {"scope": (1, "Scope"), "spans": (2, [_BYTES])},
    "Scope": {"name": (1, _BYTES)},
    "Span": {
        "trace_id": (1, _BYTES),
        "span_id": (2, _BYTES),
        "parent_id": (4, _BYTES),
        "name": (5, _BYTES),
        "kind": (6, _INT),
        "start_ns": (7, _TIME),
        "end_ns": (8, _TIME),
        "attributes": (9, [_BYTES]),
        "events": (11, ["Event"]),
        "status": (15, "Status"),
    },
    "Event": {"attributes": (3, [_BYTES])},
    "Status": {"code": (3, _INT)},
    "Attribute": {"key": (1, _BYTES), "value": (2, "Text")},
    # Any other kind of value stays in this message as an unknown field.
    "Text": {"text": (1, _BYTES)},
}


def _messages() -> dict[str, Any]:
    file = FileDescriptorProto(name="spans.proto", syntax="proto3")
    for message, fields in _LAYOUT.items():
        declared = file.message_type.add(name=message)
        for name, (number, kind) in fields.items():
            field = declared.field.add(name=name, number=number, label=Field.LABEL_OPTIONAL)
            if isinstance(kind, list):
                field.label, (kind,) = Field.LABEL_REPEATED, kind
            if isinstance(kind, str):
                field.type, field.type_name = Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = kind
    return GetMessages([file])


_MESSAGES = _messages()


class _Attributes(dict[bytes, tuple[str, str]]):
    """Keys and values by their encoding. It lasts for one request, because it holds content."""

    def __init__(self) -> None:
        self._attribute = _MESSAGES["Attribute"]()

    def __missing__(self, encoded: bytes) -> tuple[str, str]:
        if len(self) == _MAX_CACHED_ATTRIBUTES:
            self.clear()
            # A message keeps the memory of all that it has parsed.
            self._attribute = _MESSAGES["Attribute"]()
        attribute = self._attribute
        attribute.ParseFromString(encoded)
        value = attribute.value
        text = value.text.decode(errors="replace") or as_text(
            _plain(AnyValue.FromString(value.SerializeToString()))
        )
        pair = self[encoded] = attribute.key.decode(errors="replace"), text
        return pair


def _plain(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_plain(item) for item in value.array_value.values]
        case "kvlist_value":
            return {item.key: _plain(item.value) for item in value.kvlist_value.values}
        case "bytes_value":
            return b64encode(value.bytes_value).decode()
        case scalar:
            return getattr(value, scalar)


def decode(body: bytes) -> Decoded:
    check_field_count(body)
    try:
        return _decode(_MESSAGES["Request"].FromString(body).resource_spans)
    except DecodeError:
        raise BadInput("The body is not a protobuf ExportTraceServiceRequest.") from None


def _decode(resources: Any) -> Decoded:
    check_span_count(len(resources))
    check_span_count(sum(len(group.scope_spans) for group in resources))
    check_span_count(sum(len(scope.spans) for group in resources for scope in group.scope_spans))
    decoded, pair_of, parse = Decoded(), _Attributes().__getitem__, _MESSAGES["Span"].FromString
    index, attribute_count = -1, 0
    for group in resources:
        resource = inherited(dict(map(pair_of, group.resource.attributes)))
        for scoped in group.scope_spans:
            scope = scoped.scope.name.decode(errors="replace")
            for encoded in scoped.spans[:]:
                index += 1
                try:
                    span, attributes, exception = parse(encoded), resource.copy(), None
                    attributes.update(map(pair_of, span.attributes[:]))
                    if failed := span.status.code == STATUS_ERROR:
                        noted = (one for event in span.events for one in event.attributes)
                        exception = dict(map(pair_of, noted)).get(EXCEPTION_TYPE)
                except DecodeError:
                    problem = "It is not valid protobuf, or is nested too deeply"
                    decoded.rejected.append(malformed(index, problem))
                    continue
                if (attribute_count := attribute_count + len(attributes)) > MAX_ATTRIBUTES:
                    raise LimitExceeded(
                        f"The request has over {MAX_ATTRIBUTES:,} attributes: send smaller batches."
                    )
                decoded.spans.append(
                    Span(
                        index,
                        scope,
                        span.trace_id,
                        span.span_id,
                        span.parent_id,
                        span.name,
                        span.kind,
                        span.start_ns,
                        span.end_ns,
                        attributes,
                        failed,
                        exception,
                    )
                )
    return decoded
