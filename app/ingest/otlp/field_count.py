"""Counts a protobuf request's fields before it is parsed: two bytes can parse to a hundred."""

from contextlib import suppress

from app.domain.errors import LimitExceeded

MAX_FIELDS = 200_000
# A message this small cannot take much memory, whatever it holds.
_HARMLESS_BYTES = 2**20
# The messages inside each message, by their field numbers in opentelemetry-proto.
_INSIDE = {
    "Request": {1: "ResourceSpans"},
    "ResourceSpans": {1: "Resource", 2: "ScopeSpans"},
    "Resource": {1: "Attribute"},
    "ScopeSpans": {2: "Span"},
    "Span": {9: "Attribute", 11: "Event"},
    "Event": {3: "Attribute"},
    "Attribute": {2: "Value"},
    "Value": {5: "Array", 6: "Map"},
    "Array": {1: "Value"},
    "Map": {1: "Entry"},
    "Entry": {2: "Value"},
}
_PARSED_ALONE = ("Request", "Span", "Attribute")
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def check_field_count(body: bytes) -> None:
    pending, count = [("Request", 0, len(body))], 0
    while pending:
        message, at, end = pending.pop()
        if message in _PARSED_ALONE and end - at <= _HARMLESS_BYTES:
            continue
        # The parser reports a message that is cut short.
        with suppress(IndexError):
            while at < end:
                if (count := count + 1) > MAX_FIELDS:
                    raise LimitExceeded(
                        f"The request has over {MAX_FIELDS:,} fields: send smaller batches."
                    )
                tag, at = _varint(body, at)
                if (wire_type := tag & 7) in (_VARINT, _DELIMITED):
                    size, at = _varint(body, at)
                    if wire_type == _DELIMITED:
                        if inner := _INSIDE[message].get(tag >> 3):
                            pending.append((inner, at, at + size))
                        at += size
                else:
                    at += _FIXED_SIZES.get(wire_type, 0)


def _varint(body: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place in range(10):
        value |= (body[at + place] & 0x7F) << 7 * place
        if body[at + place] < 0x80:
            break
    return value, at + place + 1
