"""Spans made with OpenTelemetry's own message classes, and both ways of sending them."""

import json
import time
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

AN_HOUR_AGO_NS = (int(time.time()) - 3_600) * 10**9
_SCALARS = {str: "string_value", bool: "bool_value", int: "int_value", float: "double_value"}
_numbers = count(1)


def _value(value):
    if isinstance(value, dict):
        return AnyValue(kvlist_value={"values": pairs(value)})
    if isinstance(value, list):
        return AnyValue(array_value={"values": map(_value, value)})
    return AnyValue(**{_SCALARS[type(value)]: value})


def pairs(attributes):
    return [KeyValue(key=key, value=_value(value)) for key, value in attributes.items()]


def span(attributes, *, start_ns=AN_HOUR_AGO_NS, duration_ms=5, failed=False, trace=None, **fields):
    number = next(_numbers)
    made = {
        "trace_id": trace or number.to_bytes(16),
        "span_id": number.to_bytes(8),
        "kind": Span.SPAN_KIND_SERVER,
        "start_time_unix_nano": start_ns,
        "end_time_unix_nano": start_ns + int(duration_ms * 10**6),
        "status": {"code": 2 * failed},
    }
    return Span(attributes=pairs(attributes), **made | fields)


def tool_span(attributes=(), **fields):
    usual = {"mcp.method.name": "tools/call", "gen_ai.tool.name": "search"}
    return span(usual | dict(attributes), **fields)


def agent_span(operation, attributes=(), **fields):
    usual = {"gen_ai.operation.name": operation, "gen_ai.agent.name": "helpdesk"}
    return span(usual | dict(attributes), kind=Span.SPAN_KIND_INTERNAL, **fields)


def request(spans, scope="tests", resource=()):
    group = {
        "resource": {"attributes": pairs(dict(resource))},
        "scope_spans": [{"scope": {"name": scope}, "spans": spans}],
    }
    return ExportTraceServiceRequest(resource_spans=[group])


def as_json(message):
    document = json_format.MessageToDict(message, use_integers_for_enums=True)
    for group in document.get("resourceSpans", []):
        for one in (one for scoped in group["scopeSpans"] for one in scoped.get("spans", [])):
            for field in one.keys() & {"traceId", "spanId", "parentSpanId"}:
                one[field] = b64decode(one[field]).hex()
    return document


@dataclass(frozen=True)
class Encoding:
    media_type: str
    encode: Callable
    parse: Callable

    async def post(self, sender, body, **headers):
        content = body if isinstance(body, bytes) else self.encode(body)
        return await sender.post("/v1/traces", content, content_type=self.media_type, **headers)

    def read(self, response, kind=ExportTraceServiceResponse):
        assert response.headers["content-type"] == self.media_type
        return self.parse(response.content, kind)

    async def send(self, server, spans, **options):
        """The reply's `partial_success`."""
        response = await self.post(server.sender, request(spans, **options))
        assert response.status_code == 200, response.content
        return self.read(response).partial_success


PROTOBUF = Encoding(
    "application/x-protobuf",
    lambda message: message.SerializeToString(),
    lambda body, kind: kind.FromString(body),
)
JSON = Encoding(
    "application/json",
    lambda message: json.dumps(as_json(message)).encode(),
    lambda body, kind: json_format.Parse(body, kind()),
)
