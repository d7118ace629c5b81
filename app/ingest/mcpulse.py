"""The MCPulse wire format: `{"batch": [...]}` of calls and start-up tool lists."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from app.domain.errors import BadInput
from app.ingest.decoding import convert_each, decode_json
from app.ingest.kinds import CALLS
from app.ingest.records import CallRecord, ToolRecord
from app.ingest.results import MAX_BATCH_ITEMS, IngestResult, Rejection, check_batch_size
from app.ingest.screen import Items
from app.ingest.sender import Sender


class _Call(CallRecord, tag="call", kw_only=True):
    v: Literal[1]


class _Startup(Struct, tag="startup"):
    v: Literal[1]
    tools: Annotated[list[Any], Meta(max_length=MAX_BATCH_ITEMS)] = []


def _read(body: bytes) -> tuple[dict[int, Any], list[Rejection]]:
    """Apart from the rest, so that unknown fields are freed before the wait for a commit."""
    envelope = decode_json(body)
    batch = envelope.get("batch") if isinstance(envelope, dict) else None
    if not isinstance(batch, list):
        raise BadInput('The body must be a JSON object of the form {"batch": [...]}.', "batch")
    check_batch_size(len(batch))
    items, rejected = convert_each(batch, _Call | _Startup)
    # Each list replaces the one before, so only the last matters.
    lists = [item for item in items.values() if isinstance(item, _Startup) and item.tools]
    for replaced in lists[:-1]:
        replaced.tools = []
    return items, rejected


async def ingest_batch(sender: Sender, body: bytes) -> IngestResult:
    items, rejected = _read(body)
    startups = {index: item for index, item in items.items() if isinstance(item, _Startup)}
    calls = {index: item for index, item in items.items() if index not in startups}

    # The list goes first because a registered tool is never folded, and a repeat of it is harmless
    # if the calls then fail.
    bad_tools = []
    for index, startup in [item for item in startups.items() if item[1].tools]:
        tools, malformed = convert_each(startup.tools, ToolRecord)
        startup.tools = []
        listed = Items(list(tools.values()), list(tools), malformed, spell=str)
        bad_tools = [
            replace(bad, index=index, field=f"tools[{bad.index}].{bad.field or ''}".rstrip("."))
            for bad in (await sender.register_tools(listed)).rejected
        ]

    sent = Items(list(calls.values()), list(calls), rejected, spell=str)
    del items, calls
    result = await sender.ingest(CALLS, sent)
    result.accepted += len(startups) - bool(bad_tools)
    result.rejected = sorted([*result.rejected, *bad_tools], key=lambda bad: bad.index)
    return result
