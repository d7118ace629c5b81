"""Text from outside, made safe to store and to compare."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from app.domain.calls import ABSENT
from app.domain.columns import Array
from app.domain.errors import BadInput

MAX_TEXT_LENGTH = 256

# PostgreSQL text can hold neither NUL nor a lone surrogate.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SIGN_BIT = 1 << 63
_WRITTEN_KEY = "firstcall:"
_WRITTEN_KEY_DIGITS = re.compile(_WRITTEN_KEY + "([89a-f][0-9a-f]{15})")


def is_storable(text: str) -> bool:
    return "\0" not in text if text.isascii() else not _UNSTORABLE.search(text)


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def checked_name(text: str, field: str = "name") -> str:
    name = storable(text).strip()
    if not 0 < len(name) <= MAX_TEXT_LENGTH:
        raise BadInput(f"{field} must be 1 to {MAX_TEXT_LENGTH} characters long.", field)
    return name


def checked_scope(text: str | None, field: str) -> str | None:
    """A name that must match what ingest stored, so its spaces stay. Empty is absent."""
    if text and len(text) > MAX_TEXT_LENGTH:
        raise BadInput(f"{field} must be at most {MAX_TEXT_LENGTH} characters long.", field)
    return storable(text) if text else None


def checked_names(texts: Iterable[str] | None, field: str) -> list[str]:
    return list(dict.fromkeys(checked_name(text, field) for text in texts or ()))


def keys_of(texts: Sequence[str | None]) -> Array:
    """An 8-byte key for each text. Keys are negative, so none equals a row id or ABSENT."""
    given = slice(None) if all(texts) else np.array(list(map(bool, texts)))
    digests = np.fromiter(map(xxh3_64_intdigest, map(str.encode, filter(None, texts))), np.uint64)
    keys = np.full(len(texts), ABSENT, np.int64)
    keys[given] = (digests | _SIGN_BIT).view(np.int64)
    return keys


def key_as_text(key: int) -> str | None:
    """How an export writes a text of which only the key was kept."""
    return None if key == ABSENT else f"{_WRITTEN_KEY}{key % 2**64:016x}"


def restored_keys_of(texts: Sequence[str | None]) -> Array:
    """As `keys_of`, but what `key_as_text` wrote becomes the key that it was."""
    keys = keys_of(texts)
    if _WRITTEN_KEY in "".join(filter(None, texts)):
        for row, text in enumerate(texts):
            if text and (written := _WRITTEN_KEY_DIGITS.fullmatch(text)):
                keys[row] = int(written[1], 16) - 2**64
    return keys


def key_of(text: str) -> int:
    return int(keys_of([storable(text)])[0])
