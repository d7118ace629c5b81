"""The nightly pass on one large day, beside two plain window queries over the same calls."""

from statistics import median
from time import perf_counter

import asyncpg

from app.domain.calls import Result
from app.domain.clock import DAY, utc_now
from app.nightly import walk_day
from bench.harness.load import load
from bench.harness.measure import peak_memory
from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import Server
from tests.support.deployment import Deployment

# The baseline gets ample memory, picks out no server or day, gives no reasons, and stores nothing.
_RETRIES = f"""
SELECT count(*) FILTER (WHERE retried) AS retries,
    count(*) FILTER (WHERE result = {Result.OK:d} AND NOT retried) AS first_call_ok
FROM (
    SELECT started_at, tool_id, client_id, result,
        coalesce(lead(started_at) OVER same_tool - started_at <= interval '30 seconds'
            AND lead(args_key) OVER same_tool <> args_key, false) AS retried
    FROM calls
    WINDOW same_tool AS (PARTITION BY session_key, tool_id ORDER BY started_at, arrival)
) AS judged GROUP BY date_bin('1 hour', started_at, timestamptz 'epoch'), tool_id, client_id"""
_PAIRS = """
SELECT count(*) FROM (
    SELECT client_id, tool_id,
        lead(tool_id) OVER (PARTITION BY session_key ORDER BY started_at, arrival) AS next_id
    FROM calls
) AS pairs WHERE next_id IS NOT NULL GROUP BY client_id, tool_id, next_id"""


async def run(options: Options) -> None:
    rows = []
    for size in (options.scaled(500_000), options.scaled(5_000_000)):
        async with new_deployment() as deployment, deployment.serve() as admin:
            server = await admin.create_server()
            await load(deployment, int(server.id), Traffic.generate(size, seed=options.seed))
            await deployment.sql("VACUUM ANALYZE")
            rounds = [await _round(deployment, server) for _ in range(options.rounds)]
            walked, plain = (median(seconds) for seconds in zip(*rounds, strict=True))
            again = ("jobs", "nightly", "--from", str(utc_now().date() - DAY))
            async with deployment.start(*again) as command:
                peak = await peak_memory(command.process)
        rows.append(
            {
                "Calls": size,
                "Pass, s": walked,
                "µs a call": walked / size * 1e6,
                "Window queries, s": plain,
                "Times as fast": plain / walked,
                "Peak MB": peak // 10**6,
            }
        )
    print_table(f"Nightly pass: medians of {options.rounds} rounds", rows)


async def _round(deployment: Deployment, server: Server) -> tuple[float, float]:
    server_id, now = int(server.id), utc_now()
    start = perf_counter()
    await walk_day(deployment.db, server_id, now.date() - DAY, now, again=True)
    walked = perf_counter() - start

    plain = await asyncpg.connect(deployment.database_url, server_settings={"work_mem": "1GB"})
    start = perf_counter()
    judged, pairs = [await plain.fetch(query) for query in (_RETRIES, _PAIRS)]
    taken = perf_counter() - start
    expect(
        "retries, first-call successes and pairs",
        (
            *await plain.fetchrow("SELECT sum(retries), sum(first_call_ok) FROM tool_days"),
            await plain.fetchval("SELECT sum(count) FROM tool_pairs"),
        ),
        (*map(sum, zip(*judged, strict=True)), sum(row[0] for row in pairs)),
    )
    await plain.close()
    return walked, taken
