"""The overview screen, from the API and by plain SQL on raw calls."""

from collections.abc import Mapping
from datetime import date
from math import isclose
from typing import Any

import asyncpg
import click

from app.domain.calls import Result
from app.domain.clock import midnight
from app.domain.ranges import DayRange

OVERVIEW = """
query ($id: ID!, $range: RangeInput) { server(id: $id) { metrics(range: $range) {
  totals { ...figures sessions }
  previous { ...figures sessions }
  calls: sparkline(metric: CALLS) { at value }
  errorRate: sparkline(metric: ERROR_RATE) { at value }
  firstCallRate: sparkline(metric: FIRST_CALL_RATE) { at value }
  tools { name totals { ...figures } sparkline(metric: CALLS) { at value } }
  clients { name totals { ...figures } }
  insights { kind severity toolName value message }
} } }
fragment figures on Figures {
  calls errorRate emptyRate retries firstCallRate avgResponseBytes p50LatencyMs p95LatencyMs
}"""

_IN_RANGE = "FROM calls WHERE server_id = $1 AND started_at >= $2 AND started_at < $3"
# The baseline gets every break: one pass for all counts, names joined last, ample memory, and no
# handling of calls without a session or of what lies just outside the range.
_COUNTS = f"""
WITH judged AS (
    SELECT started_at, tool_id, client_id, result, response_bytes, duration_ms,
        coalesce(lead(started_at) OVER same_tool - started_at <= interval '30 seconds'
            AND lead(args_key) OVER same_tool <> args_key, false) AS retried
    {_IN_RANGE}
    WINDOW same_tool AS (PARTITION BY session_key, tool_id ORDER BY started_at, arrival)
), cells AS (
    SELECT CAST(started_at AT TIME ZONE 'UTC' AS date) AS day, tool_id, client_id,
        count(*) AS calls, sum(response_bytes) AS bytes,
        count(*) FILTER (WHERE result > {Result.EMPTY:d}) AS errors,
        count(*) FILTER (WHERE result = {Result.EMPTY:d}) AS empties,
        count(*) FILTER (WHERE duration_ms >= 2000) AS slow,
        count(*) FILTER (WHERE retried) AS retries,
        count(*) FILTER (WHERE result = {Result.OK:d} AND NOT retried) AS first_call_ok
    FROM judged GROUP BY 1, 2, 3
)
SELECT tool_id, client_id, day, coalesce(sum(calls), 0) AS calls, sum(retries) AS retries,
    sum(errors) / sum(calls) AS "errorRate", sum(empties) / sum(calls) AS "emptyRate",
    sum(first_call_ok) / sum(calls) AS "firstCallRate", sum(slow) / sum(calls) AS "slowShare",
    sum(bytes) / sum(calls) AS "avgResponseBytes"
FROM cells GROUP BY GROUPING SETS ((), tool_id, client_id, day, (tool_id, day))"""
_PERCENTILES = f"""
SELECT tool_id, client_id, CAST(NULL AS date) AS day,
    percentile_disc(0.5) WITHIN GROUP (ORDER BY duration_ms) AS "p50LatencyMs",
    percentile_disc(0.95) WITHIN GROUP (ORDER BY duration_ms) AS "p95LatencyMs"
{_IN_RANGE} GROUP BY GROUPING SETS ((), tool_id, client_id)"""
_SESSIONS = f"""
SELECT CAST(NULL AS int) AS tool_id, CAST(NULL AS int) AS client_id, CAST(NULL AS date) AS day,
    count(*) AS sessions
FROM (SELECT DISTINCT session_key {_IN_RANGE}) AS seen"""
_NAMED = """
SELECT tools.name AS tool, clients.name AS client, found.* FROM ({}) AS found
LEFT JOIN tools ON (tools.server_id, tools.id) = ($1, tool_id)
LEFT JOIN clients ON (clients.server_id, clients.id) = ($1, client_id)"""
_INSIGHT_FIGURES = {
    "LOW_FIRST_CALL": "firstCallRate",
    "HEAVY_PAYLOAD": "avgResponseBytes",
    "SILENT_EMPTIES": "emptyRate",
    "SLOW_TOOL": "slowShare",
}

# By tool, client and day, each None where the figures cover them all.
PlainFigures = dict[tuple[str | None, str | None, date | None], dict[str, Any]]


async def plain_figures(database_url: str, server_id: int, days: DayRange) -> PlainFigures:
    figures: PlainFigures = {}
    connection = await asyncpg.connect(database_url, server_settings={"work_mem": "1GB"})
    try:
        for query in (_COUNTS, _PERCENTILES, _SESSIONS):
            bounds = midnight(days.first), days.end
            for row in await connection.fetch(_NAMED.format(query), server_id, *bounds):
                figures.setdefault((row["tool"], row["client"], row["day"]), {}).update(row)
    finally:
        await connection.close()
    return figures


def check_agreement(
    overview: Mapping[str, Any], plain: PlainFigures, previous: PlainFigures
) -> int:
    """How many figures were compared. One that differs ends the run."""
    pairs: list[tuple[object, str, float | None, Any]] = []

    def compare(source: PlainFigures, key: Any, figures: Mapping[str, float | None]) -> None:
        wanted = source.get(key, {})
        pairs.extend((key, name, value, wanted.get(name)) for name, value in figures.items())

    def compare_line(tool: str | None, name: str, points: list[dict[str, Any]]) -> None:
        for point in points:
            key = tool, None, date.fromisoformat(point["at"][:10])
            compare(plain, key, {name: point["value"]})

    compare(plain, (None, None, None), overview["totals"])
    compare(previous, (None, None, None), overview["previous"])
    for name in ("calls", "errorRate", "firstCallRate"):
        compare_line(None, name, overview[name])
    for tool in overview["tools"]:
        compare(plain, (tool["name"], None, None), tool["totals"])
        compare_line(tool["name"], "calls", tool["sparkline"])
    for client in overview["clients"]:
        compare(plain, (None, client["name"], None), client["totals"])
    for insight in overview["insights"]:
        figure = {_INSIGHT_FIGURES[insight["kind"]]: insight["value"]}
        compare(plain, (insight["toolName"], None, None), figure)
    for listed in ("tools", "clients"):
        calls = sum(each["totals"]["calls"] for each in overview[listed])
        compare(plain, (None, None, None), {"calls": calls})

    for key, name, found, wanted in pairs:
        relative, absolute = (0.05, 1) if name.endswith("LatencyMs") else (1e-9, 0)
        if not isclose(found or 0, wanted or 0, rel_tol=relative, abs_tol=absolute):
            raise click.ClickException(f"{name} of {key}: found {found}, expected {wanted}.")
    return len(pairs)
