"""Lines of JSON into records, where one bad line costs only itself."""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import msgspec

from app.domain.errors import BadInput
from app.domain.text import is_storable
from app.ingest.decoding import decode_json
from app.ingest.records import CallRecord, ModelCallRecord, TaskRecord, ToolRecord
from app.ingest.screen import camel_case

MAX_LINE_LENGTH = 2**20
_CHUNK_CHARACTERS = 3 * 2**20
_CHUNK_LINES = 20_000
_MAX_IGNORED_NAMES = 20
# Each type of line, with the field that gives it away when `type` is missing.
LINE_TYPES: dict[str, tuple[Any, str]] = {
    "call": (CallRecord, "tool_name"),
    "task": (TaskRecord, "ended_at"),
    "modelCall": (ModelCallRecord, "input_tokens"),
    "tool": (ToolRecord, "schema_bytes"),
}


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


def _exact_decoder(name: str, record: type, rename: Any) -> tuple[str, Any]:
    fields: list[Any] = [
        (one.name, one.type, *([] if one.required else [None]))
        for one in msgspec.structs.fields(record)
    ]
    fields.append(("type", Literal[name], name))
    line = msgspec.defstruct(name, fields, rename=rename, forbid_unknown_fields=True, gc=False)
    return name, msgspec.json.Decoder(line).decode


_EXACT = [
    _exact_decoder(name, record, rename)
    for rename in ("camel", None)
    for name, (record, _) in LINE_TYPES.items()
]
_FIELDS = {
    name: {_plain(one.name): one for one in msgspec.structs.fields(record)}
    for name, (record, _) in LINE_TYPES.items()
}


def read_chunks(file: io.BufferedReader) -> Iterator[list[str]]:
    """A file's lines, gunzipped if need be. One that is too long is cut short."""
    source: Any = gzip.GzipFile(fileobj=file) if file.peek(1)[:1] == b"\x1f" else file
    text = io.TextIOWrapper(source, "utf-8-sig", "surrogateescape")
    read = partial(text.readline, MAX_LINE_LENGTH)
    chunk: list[str] = []
    size = 0
    try:
        for line in iter(read, ""):
            chunk.append(line)
            size += len(line)
            while len(line) == MAX_LINE_LENGTH and not line.endswith("\n"):
                line = read()
            if size > _CHUNK_CHARACTERS or len(chunk) == _CHUNK_LINES:
                yield chunk
                chunk, size = [], 0
    except (EOFError, gzip.BadGzipFile, zlib.error):
        yield chunk
        raise BadInput(
            "The gzip data is cut short or damaged. The lines before that are in."
        ) from None
    finally:
        text.detach()
    yield chunk


@dataclass
class Parsed:
    """By type of line: the records, and their line numbers."""

    records: dict[str, tuple[list[Any], list[int]]] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)


class Parser:
    def __init__(self) -> None:
        self.ignored_fields: set[str] = set()
        # The last that fitted comes first.
        self._exact = list(_EXACT)

    def parse(self, lines: Sequence[str], first_number: int) -> Parsed:
        name, decode = self._exact[0]
        try:
            numbers = list(range(first_number, first_number + len(lines)))
            return Parsed({name: (list(map(decode, lines)), numbers)})
        except (ValueError, RecursionError):
            pass
        parsed = Parsed({name: ([], []) for name in LINE_TYPES})
        for number, line in enumerate(lines, first_number):
            # Files that were joined have a byte order mark at each seam.
            if line := line.lstrip("\ufeff") if not line.isspace() else "":
                try:
                    name, record = self._parse_line(line)
                except BadInput as error:
                    parsed.problems.append((number, str(error)))
                else:
                    parsed.records[name][0].append(record)
                    parsed.records[name][1].append(number)
        return parsed

    def _parse_line(self, line: str) -> tuple[str, Any]:
        for place, (name, decode) in enumerate(self._exact):
            try:
                record = decode(line)
            except (ValueError, RecursionError):
                continue
            self._exact.insert(0, self._exact.pop(place))
            return name, record
        return self._parse_loosely(line)

    def _parse_loosely(self, line: str) -> tuple[str, Any]:
        """Names in any case or style, numbers as text and ids as numbers."""
        if len(line) >= MAX_LINE_LENGTH:
            raise BadInput("The line is over 1 MiB: write one event to a line.")
        if not is_storable(line):
            raise BadInput("The line is not UTF-8 text: save the file as UTF-8.")
        sent = decode_json(line)
        if not isinstance(sent, dict):
            raise BadInput("The line is not a JSON object: write one event to a line, in no array.")
        spellings = {_plain(key): key for key in sent}
        name = _type_of(sent.get(spellings.pop("type", "")), spellings)
        values = {}
        for plain, key in spellings.items():
            if wanted := _FIELDS[name].get(plain):
                values[wanted.name] = _converted(sent[key], wanted)
            elif len(self.ignored_fields) < _MAX_IGNORED_NAMES:
                self.ignored_fields.add(key[:50])
        for wanted in _FIELDS[name].values():
            if wanted.required and wanted.name not in values:
                raise BadInput(f"{camel_case(wanted.name)} is missing.")
        return name, LINE_TYPES[name][0](**values)


def _type_of(stated: object, spellings: dict[str, str]) -> str:
    for name, (_, giveaway) in LINE_TYPES.items():
        if _plain(str(stated)) == _plain(name) if stated else _plain(giveaway) in spellings:
            return name
    raise BadInput(f"type must be one of {', '.join(LINE_TYPES)}.")


def _converted(value: object, wanted: msgspec.structs.FieldInfo) -> object:
    if value in ("", None) and not wanted.required:
        return None
    if wanted.type in (str, str | None) and type(value) in (str, int):
        return str(value)
    try:
        return msgspec.convert(value, wanted.type, strict=False)
    except ValueError as error:
        raise BadInput(f"{camel_case(wanted.name)} is wrong. {error}.") from None
