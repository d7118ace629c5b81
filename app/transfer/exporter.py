"""Writing raw events as JSON Lines or CSV, and daily figures as CSV."""

import csv
import io
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Sequence
from datetime import date, datetime
from typing import Any

import msgspec

from app.db import tables
from app.db.counters import sum_counters
from app.db.database import Database
from app.db.export import stream_events
from app.db.names import registered_tools
from app.domain.calls import NO_SIZE, TASK_RESULTS, Result
from app.domain.clock import to_micros
from app.domain.counters import COUNTERS
from app.domain.figures import Figures
from app.domain.ranges import DayRange
from app.domain.scope import Breakdown, Dimension, Scope
from app.domain.servers import Server
from app.domain.text import key_as_text
from app.ingest.records import CallRecord
from app.ingest.screen import camel_case

_OUTCOMES = [result.outcome for result in Result]
_TASK_OUTCOMES = {code: outcome for outcome, code in TASK_RESULTS.items()}
_CALL_COLUMNS = list(map(camel_case, CallRecord.__struct_fields__))
_DAILY_FIGURES = """
    calls ok empties bad_args tool_errors crashes rate_limited error_rate empty_rate judged retries
    first_call_rate p50_latency_ms p95_latency_ms p99_latency_ms response_bytes avg_response_bytes
    cost_usd sessions cost_per_session_usd
""".split()  # noqa: SIM905
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
Line = dict[str, Any]


def _id(server: Server, row: Any) -> str | None:
    """An event that came with no id gets one, so that exports which overlap can be merged."""
    return (
        key_as_text(row.id_key)
        if row.id_key < 0
        else f"{to_micros(server.created_at):x}-{row.id_key}"
    )


def _shared(server: Server, row: Any) -> Line:
    return {
        "startedAt": row.started_at,
        "outcome": _OUTCOMES[row.result],
        "id": _id(server, row),
        "sessionId": row.session,
        "identity": row.identity,
        "taskId": key_as_text(row.task_key),
        "attempt": row.attempt or None,
    }


def _call(server: Server, row: Any) -> Line:
    return {
        "type": "call",
        "toolName": row.tool,
        **_shared(server, row),
        "durationMs": row.duration_ms,
        "clientName": row.client,
        "responseBytes": None if row.response_bytes == NO_SIZE else row.response_bytes,
        "isEmpty": row.result == Result.EMPTY,
        "argsHash": key_as_text(row.args_key),
    }


def _model_call(server: Server, row: Any) -> Line:
    return {
        "type": "modelCall",
        **_shared(server, row),
        "inputTokens": row.input_tokens,
        "outputTokens": row.output_tokens,
        "model": row.model,
        "promptHash": key_as_text(row.prompt_key),
    }


def _task(server: Server, row: Any) -> Line:
    return {
        "type": "task",
        "id": _id(server, row),
        "identity": row.identity,
        "endedAt": row.ended_at,
        "outcome": _TASK_OUTCOMES[row.result],
    }


_LINES: dict[Any, Callable[[Server, Any], Line]] = {
    tables.calls: _call,
    tables.model_calls: _model_call,
    tables.tasks: _task,
}


async def _lines(
    db: Database, server: Server, days: DayRange, table: Any
) -> AsyncIterator[list[Line]]:
    async with db.transaction() as connection:
        async for rows in stream_events(connection, table, server.id, days):
            yield [_LINES[table](server, row) for row in rows]


async def events_as_json_lines(
    db: Database, server: Server, days: DayRange
) -> AsyncGenerator[bytes]:
    encode = msgspec.json.Encoder().encode_lines
    tools = sorted((await registered_tools(db, server.id)).items())
    yield encode([{"type": "tool", "name": name, "schemaBytes": size} for name, size in tools])
    for table in _LINES:
        async for lines in _lines(db, server, days, table):
            yield encode([{k: v for k, v in line.items() if v is not None} for line in lines])


async def calls_as_csv(db: Database, server: Server, days: DayRange) -> AsyncGenerator[bytes]:
    yield _csv([_CALL_COLUMNS])
    async for lines in _lines(db, server, days, tables.calls):
        yield _csv([line[column] for column in _CALL_COLUMNS] for line in lines)


async def days_as_csv(
    db: Database, server: Server, days: Sequence[date], by: tuple[Dimension, ...]
) -> AsyncGenerator[bytes]:
    yield _csv([["day", *by, *map(camel_case, _DAILY_FIGURES)]])
    for day in days:
        breakdown = Breakdown(Scope(DayRange(day, day)), by)
        groups = (await sum_counters(db, [server.id], breakdown, COUNTERS))[server.id]
        figures = {
            names: Figures(groups[names], server.pricing, "tool" in by) for names in sorted(groups)
        }
        yield _csv(
            [day, *names, *(getattr(one, n) for n in _DAILY_FIGURES)]
            for names, one in figures.items()
        )


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet would run it.
        risky = value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r", "\n"))
        return f"'{value}" if risky else value
    return value.isoformat() if isinstance(value, datetime) else value


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    # Quoted, so that a spreadsheet which splits at semicolons cannot start a cell inside a name.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()
