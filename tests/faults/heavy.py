"""Bodies of up to 16 MiB that are built to take the most memory, and the status that each gets."""

import json
from itertools import count, islice

from tests.ingest.ways import TYPED, WIRE
from tests.support.api import INGEST_CALLS
from tests.support.calls import call

SIZE = 16 * 2**20 - 2_000
JSON, PROTOBUF = "application/json", "application/x-protobuf"
# One character outside the basic plane makes Python keep 4 bytes for each of the others.
_WIDE = "\N{GRINNING FACE}".encode()


def filled(template, piece, size=SIZE, glue=b","):
    """`template`, with its @ replaced by as many pieces as fit."""
    pieces = (piece + glue) * (size // len(piece + glue) - 1) + piece
    return template.replace(b"@", pieces)


def text(template):
    return filled(template, b"x", glue=b"")


def field(number, content):
    size, length = len(content), bytearray()
    while size > 0x7F:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + content


def _empty(number):
    return field(number, b"") * (SIZE // 2)


def _spans(*spans):
    return field(1, field(2, b"".join(field(2, span) for span in spans)))


def _attribute(key, value):
    return field(9, field(1, key) + field(2, value))


def _distinct_attributes():
    keys = (field(9, field(1, b"%x" % number)) for number in count())
    return _spans(*(b"".join(islice(keys, 1_000)) for _ in range(1_600)))


def _tool_span(arguments):
    return _spans(
        field(1, b"t" * 16)
        + field(2, b"s" * 8)
        + b"\x30\x02"
        + _attribute(b"mcp.method.name", field(1, b"tools/call"))
        + _attribute(b"gen_ai.tool.call.arguments", field(1, arguments))
    )


def _dumped(value):
    return json.dumps(value).encode()


_BATCH = b'{"batch":[@]}'
_CALLS = _dumped({"query": INGEST_CALLS, "variables": {"calls": ["@"]}}).replace(b'"@"', b"@")
_EXTENSIONS = b'{"query":"{__typename}","extensions":{"a":[@]}}'
_SPANS = b'{"resourceSpans":[{"scopeSpans":[{"spans":[@]}]}]}'
_RESOURCE = b'{"resourceSpans":[{"resource":{"attributes":[@]}}]}'
_NESTED = b'{"a":' * 50 + b"1" + b"}" * 50
_LONG_NAME = _dumped(WIRE.body([call("@")]))
_ATTRIBUTE = b'{"key":"k%d","value":{"stringValue":"some ordinary text %d"}}'
_SPAN = b'{"attributes":[%b]}' % b",".join(_ATTRIBUTE % (n, n) for n in range(10))

# Each is a path, a content type, a maker of the body, and a status.
CASES = {
    "objects": ("/v1/ingest", JSON, lambda: filled(_BATCH, b"{}"), 413),
    "numbers": ("/v1/ingest", JSON, lambda: filled(_BATCH, b"1"), 413),
    "strings": ("/v1/ingest", JSON, lambda: filled(_BATCH, b'"\\""'), 413),
    "nested objects": ("/v1/ingest", JSON, lambda: filled(_BATCH, _NESTED, 1_150_000), 202),
    "commas in text": ("/v1/ingest", JSON, lambda: filled(_LONG_NAME, b"[{"), 202),
    "wide text": (
        "/v1/ingest",
        JSON,
        lambda: filled(_LONG_NAME.replace(b"@", b"\\ud800@" + _WIDE), b"x", SIZE // 2, b""),
        202,
    ),
    "too many calls": ("/graphql", JSON, lambda: filled(_CALLS, _dumped(call())), 413),
    "variables": ("/graphql", JSON, lambda: filled(_CALLS, b"{}"), 413),
    "extensions": ("/graphql", JSON, lambda: filled(_EXTENSIONS, b"[]"), 413),
    "long query": ("/graphql", JSON, lambda: filled(b'{"query":"@"}', b"#\\n", glue=b""), 413),
    "comments": ("/graphql", JSON, lambda: filled(b'{"query":"@"}', b"#\\n", 740_000, b""), 200),
    "long enum": ("/graphql", JSON, lambda: text(_dumped(TYPED.body([call(outcome="@")]))), 200),
    "long key": ("/graphql", JSON, lambda: text(_dumped(TYPED.body([call(**{"@": 1})]))), 200),
    "long name": ("/graphql", JSON, lambda: text(_dumped(TYPED.body([call("@")]))), 200),
    "JSON spans": ("/v1/traces", JSON, lambda: filled(_SPANS, b"{}"), 413),
    "JSON spans, fewer": ("/v1/traces", JSON, lambda: filled(_SPANS, b"1", 1_990_000), 413),
    "JSON resource": ("/v1/traces", JSON, lambda: filled(_RESOURCE, b"{}", 1_490_000), 200),
    "JSON, ordinary": ("/v1/traces", JSON, lambda: filled(_SPANS, _SPAN, 14_000_000), 200),
    "resources": ("/v1/traces", PROTOBUF, lambda: _empty(1), 413),
    "spans": ("/v1/traces", PROTOBUF, lambda: field(1, field(2, _empty(2))), 413),
    "events": ("/v1/traces", PROTOBUF, lambda: _spans(_empty(11)), 413),
    "array": ("/v1/traces", PROTOBUF, lambda: _spans(_attribute(b"a", field(5, _empty(1)))), 413),
    "attributes": ("/v1/traces", PROTOBUF, _distinct_attributes, 413),
    "arguments": (
        "/v1/traces",
        PROTOBUF,
        lambda: _tool_span(filled(b"[@]", b"{}", SIZE // 3)),
        200,
    ),
}
