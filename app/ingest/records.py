"""The records that every adapter translates into, and the rule for each of their fields.

A record is any object with these attributes, so an adapter can pass on what it decoded.
"""

from datetime import datetime
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from app.domain.calls import ABSENT, NO_SIZE, TASK_RESULTS, UNKNOWN_CLIENT, Outcome, Result
from app.domain.latency import MAX_DURATION_MS
from app.domain.text import keys_of
from app.ingest.screen import Batch, Items, Screen

Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
# RFC 3339 text, or microseconds since 1970 from an adapter that has them already.
Instant = str

_RESULTS: dict[str | None, int] = {
    spelling: int(Result[outcome]) for outcome in Outcome for spelling in (outcome, outcome.lower())
}


class CallRecord(Struct, gc=False):
    tool_name: str
    started_at: Instant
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


class TaskRecord(Struct, gc=False):
    id: str
    identity: str
    ended_at: Instant
    outcome: str


class ModelCallRecord(Struct, gc=False):
    started_at: Instant
    input_tokens: Int64
    output_tokens: Int64
    id: str | None = None
    identity: str | None = None
    session_id: str | None = None
    task_id: str | None = None
    model: str | None = None
    outcome: str | None = None
    attempt: Int64 | None = None
    prompt_hash: str | None = None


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
        "id_key": screen.key("id"),
        "session": screen.name("session_id"),
        "client": screen.name("client_name", default=UNKNOWN_CLIENT),
        "response_bytes": screen.number("response_bytes", 0, absent=NO_SIZE),
        "args_key": screen.key("args_hash"),
        "identity": screen.name("identity"),
        "task_key": screen.key("task_id"),
        "attempt": screen.number("attempt", 1, absent=ABSENT),
    }
    columns["session_key"] = keys_of(columns["session"].tolist())
    empty = np.array(screen.values("is_empty"), bool)
    columns["result"][empty & (columns["result"] == Result.OK)] = Result.EMPTY
    return screen.batch(columns)


def screen_tasks(items: Items, now: datetime) -> Batch:
    screen = Screen(items)
    return screen.batch(
        {
            "id_key": screen.key("id", required=True),
            "identity": screen.name("identity", required=True),
            "ended_at": screen.instant("ended_at", now),
            "result": screen.choice("outcome", TASK_RESULTS),
        }
    )


def screen_model_calls(items: Items, now: datetime) -> Batch:
    screen = Screen(items)
    columns = {
        "started_at": screen.instant("started_at", now),
        "input_tokens": screen.number("input_tokens", 0),
        "output_tokens": screen.number("output_tokens", 0),
        "id_key": screen.key("id"),
        "identity": screen.name("identity"),
        "session": screen.name("session_id"),
        "task_key": screen.key("task_id"),
        "model": screen.name("model"),
        "result": screen.choice("outcome", _RESULTS | dict.fromkeys((None, ""), int(Result.OK))),
        "attempt": screen.number("attempt", 1, absent=ABSENT),
        "prompt_key": screen.key("prompt_hash"),
    }
    columns["session_key"] = keys_of(columns["session"].tolist())
    return screen.batch(columns)


def screen_tools(items: Items) -> Batch:
    screen = Screen(items)
    return screen.batch(
        {
            "name": screen.name("name", required=True),
            "schema_bytes": screen.number("schema_bytes", 0),
        }
    )
