"""Records as request bodies."""

from collections.abc import Sequence
from functools import cache

import msgspec

from app.ingest.records import CallRecord
from app.ingest.screen import camel_case
from tests.support.api import INGEST_CALLS

_camel_case = cache(camel_case)


def graphql_body(
    records: Sequence[msgspec.Struct], query: str = INGEST_CALLS, variable: str = "calls"
) -> bytes:
    items = [{_camel_case(name): value for name, value in _given(r).items()} for r in records]
    return msgspec.json.encode({"query": query, "variables": {variable: items}})


def mcpulse_body(records: Sequence[CallRecord]) -> bytes:
    batch = [_given(r) | {"v": 1, "type": "call", "outcome": r.outcome.lower()} for r in records]
    return msgspec.json.encode({"batch": batch})


def _given(record: msgspec.Struct) -> dict[str, object]:
    fields = msgspec.structs.asdict(record)
    return {name: value for name, value in fields.items() if value is not None}
