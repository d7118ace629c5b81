"""JSON into typed items, where one bad item costs only itself."""

import codecs
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from app.domain.errors import BadInput, LimitExceeded
from app.domain.notes import RejectionReason
from app.domain.text import storable
from app.ingest.results import Rejection

# Two bytes of JSON can decode to 200, so the size of a body does not bound its memory.
MAX_JSON_VALUES = 200_000
_UP_TO_A_VALUE = rb'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]'
# An escaped backslash and a whole pair are matched only to be stepped over.
_LONE_SURROGATE = re.compile(
    rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|u(d[89a-f][0-9a-f]{2}))", re.IGNORECASE
)
_FIELD_IN_MESSAGE = re.compile(r"(?:at `\$\.|required field `)(\w+)")
_MAX_MESSAGE_LENGTH = 200
_STRICT = msgspec.json.Decoder()
# A number too large for a double becomes infinity, which costs only its item.
_LENIENT = msgspec.json.Decoder(float_hook=float)


def most_values(data: bytes) -> int:
    """A quick upper bound: each value but the outermost follows one of these marks."""
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def check_value_count(data: bytes, limit: int = MAX_JSON_VALUES) -> None:
    """Count without decoding, in constant memory."""
    if len(data) < limit or most_values(data) < limit:
        return
    if re.match(b"(?:%b){%d}+" % (_UP_TO_A_VALUE, limit), data, re.DOTALL):
        raise LimitExceeded(f"The JSON holds over {limit:,} values: send smaller batches.")


def decode_json(text: bytes | str) -> Any:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    check_value_count(data)
    try:
        try:
            return _STRICT.decode(data)
        except ValueError:
            return _LENIENT.decode(mended(data))
    except RecursionError:
        raise BadInput("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise BadInput(f"This is not valid JSON: {error}.") from None


def mended(data: bytes) -> bytearray:
    """msgspec refuses a whole body for one lone surrogate, which must cost nothing."""
    copy = bytearray(data)
    for found in _LONE_SURROGATE.finditer(data):
        if found[1]:
            copy[found.start(1) : found.end(1)] = b"fffd"
    if copy.startswith(codecs.BOM_UTF8):
        del copy[: len(codecs.BOM_UTF8)]
    return copy


def convert_each(items: Sequence[Any], kind: Any) -> tuple[dict[int, Any], list[Rejection]]:
    """The items that fit `kind`, by index, and a rejection for each that does not."""
    try:
        return dict(enumerate(msgspec.convert(items, list[kind]))), []
    except ValueError:
        converted, rejected = {}, []
        for index, item in enumerate(items):
            try:
                converted[index] = msgspec.convert(item, kind)
            except ValueError as error:
                message = storable(str(error))
                field = _FIELD_IN_MESSAGE.search(message)
                message = f"{message[:_MAX_MESSAGE_LENGTH]}."
                rejected.append(
                    Rejection(index, field and field[1], RejectionReason.MALFORMED, message)
                )
        return converted, rejected
