"""Calls a second over HTTP, beside bare binary COPY of the same rows."""

from bench.harness.bodies import mcpulse_body
from bench.harness.options import Options
from bench.harness.race import Case, race

_PLAIN_ROUTE = ("/v1/ingest", "/v1/ingest", mcpulse_body)
_CASES = [
    Case(500, 16),
    Case(500, 16, *_PLAIN_ROUTE),
    Case(500, 1),
    Case(30, 64),
    Case(30, 64, *_PLAIN_ROUTE),
]


async def run(options: Options) -> None:
    await race("Ingest", _CASES, options)
