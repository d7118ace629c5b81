"""JSON into typed items, where one bad item costs only itself."""

import json
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import msgspec

from app.domain.errors import BadInput
from app.domain.notes import RejectionReason
from app.domain.text import storable
from app.ingest.results import Rejection

_FIELD_IN_MESSAGE = re.compile(r"(?:at `\$\.|required field `)(\w+)")
_MAX_MESSAGE_LENGTH = 200


def decode_json(data: bytes | str) -> Any:
    try:
        try:
            return msgspec.json.decode(data)
        except ValueError:
            # msgspec refuses a whole body for one lone surrogate, which must cost nothing.
            return json.loads(data, parse_constant=_refuse_constant)
    except RecursionError:
        raise BadInput("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise BadInput(f"This is not valid JSON: {error}.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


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
