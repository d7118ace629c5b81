"""The records that every adapter translates into, and the rule for each of their fields.

A record is any object with these attributes, so an adapter can pass on what it decoded.
"""

from datetime import datetime
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from app.domain.calls import ABSENT, NO_SIZE, UNKNOWN_CLIENT, Outcome, Result
from app.domain.latency import MAX_DURATION_MS
from app.domain.text import keys_of
from app.ingest.screen import Batch, Items, Screen

Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]

_RESULTS = {
    spelling: int(Result[outcome]) for outcome in Outcome for spelling in (outcome, outcome.lower())
}


class CallRecord(Struct, gc=False):
    tool_name: str
    started_at: str
    duration_ms: float
    outcome: str
    id: str | None = None
    session_id: str | None = None
    client_name: str | None = None
    response_bytes: Int64 | None = None
    is_empty: bool | None = None
    args_hash: str | None = None
    identity: str | None = None
    task_id: str | None = None
    attempt: Int64 | None = None


class ToolRecord(Struct, gc=False):
    name: str
    schema_bytes: Int64


def screen_calls(items: Items, now: datetime) -> Batch:
    screen = Screen(items)
    columns = {
        "tool": screen.name("tool_name", required=True),
        "started_at": screen.instant("started_at", now),
        "duration_ms": screen.number("duration_ms", 0, MAX_DURATION_MS),
        "result": screen.choice("outcome", _RESULTS),
        "id_key": keys_of(screen.text("id")),
        "session": screen.name("session_id"),
        "client": screen.name("client_name", default=UNKNOWN_CLIENT),
        "response_bytes": screen.number("response_bytes", 0, absent=NO_SIZE),
        "args_key": keys_of(screen.text("args_hash")),
        "identity": screen.name("identity"),
        "task_key": keys_of(screen.text("task_id")),
        "attempt": screen.number("attempt", 1, absent=ABSENT),
    }
    columns["session_key"] = keys_of(columns["session"].tolist())
    empty = np.array(screen.values("is_empty"), bool)
    columns["result"][empty & (columns["result"] == Result.OK)] = Result.EMPTY
    return screen.batch(columns)


def screen_tools(items: Items) -> Batch:
    screen = Screen(items)
    return screen.batch(
        {
            "name": screen.name("name", required=True),
            "schema_bytes": screen.number("schema_bytes", 0),
        }
    )
