"""Arguments and results, reduced to a hash, a size and a flag."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import rfc8785
from pydantic import BaseModel
from pydantic_core import to_json

_HOLLOW_TEXT = re.compile(r'\s*+(?:\[\s*+\]|\{\s*+\}|"\s*+"|null)?\s*+')


def args_hash(arguments: Any) -> str | None:
    """The first 12 hex digits of SHA-256 over the RFC 8785 form; None if there is no such form."""
    try:
        try:
            canonical = rfc8785.dumps({} if arguments is None else arguments)
        except rfc8785.IntegerDomainError:
            # The RFC's numbers are doubles, and the library will not round by itself.
            canonical = rfc8785.dumps(json.loads(json.dumps(arguments), parse_int=float))
    except (ValueError, RecursionError):
        return None
    return sha256(canonical).hexdigest()[:12]


def on_the_wire(value: BaseModel | dict[str, Any] | None) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, mode="json", exclude_none=True)
    return value or {}


def json_size(value: object) -> int:
    return len(to_json(value))


def result_size(result: Mapping[str, Any]) -> int:
    """Without the envelope, which differs between protocol versions and which no model reads."""
    structured = result.get("structuredContent")
    return json_size(result["content"]) + (0 if structured is None else json_size(structured))


def is_empty(result: Mapping[str, Any]) -> bool:
    parts = result["content"]
    if any(part.get("type") != "text" for part in parts):
        return False
    structured = result.get("structuredContent")
    if structured is None:
        return all(_is_hollow(part.get("text")) for part in parts)
    # Both frameworks wrap a value that is not an object.
    if isinstance(structured, dict) and len(structured) == 1:
        return _is_hollow(structured.get("result", structured))
    return _is_hollow(structured)


def _is_hollow(value: object) -> bool:
    if isinstance(value, str):
        return _HOLLOW_TEXT.fullmatch(value) is not None
    return value is None or value == [] or value == {}
