"""Calls a second over HTTP, beside bare binary COPY of the same rows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import asyncpg

from app.ingest.records import CallRecord
from bench.harness.bodies import graphql_body, mcpulse_body
from bench.harness.measure import Usage, measure, postgres_cpu_seconds
from bench.harness.options import Options
from bench.harness.report import expect, print_table, ratio
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import Server
from tests.support.deployment import Deployment

_CALLS_A_ROUND = 20_000
_COPY_BATCH = 500
_COPY = f"Bare COPY, {_COPY_BATCH} a batch, 1 connection"


@dataclass(frozen=True)
class Case:
    name: str
    path: str
    encode: Callable[[Sequence[CallRecord]], bytes]
    batch: int
    senders: int

    def __str__(self) -> str:
        return f"{self.name}, {self.batch} a batch, {self.senders} sending"


_CASES = [
    Case("ingestCalls", "/graphql", graphql_body, 500, 16),
    Case("/v1/ingest", "/v1/ingest", mcpulse_body, 500, 16),
    Case("ingestCalls", "/graphql", graphql_body, 500, 1),
    Case("ingestCalls", "/graphql", graphql_body, 30, 64),
    Case("/v1/ingest", "/v1/ingest", mcpulse_body, 30, 64),
]


@dataclass(frozen=True)
class Round:
    calls: int
    python: Usage
    postgres_cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.calls / self.python.seconds


async def run(options: Options) -> None:
    size = options.scaled(_CALLS_A_ROUND)
    traffic = Traffic.generate(size * (options.rounds + 1), seed=options.seed)
    rounds: dict[str, list[Round]] = defaultdict(list)
    async with new_deployment() as deployment, deployment.serve() as admin:
        servers = {case: await admin.create_server() for case in _CASES}
        copier = await asyncpg.connect(deployment.database_url)
        await copier.execute("CREATE TABLE bare_calls (LIKE calls INCLUDING ALL)")
        # The cases take turns, so that other load on the machine falls on all alike.
        for number, part in enumerate(traffic.split(size)):
            records = part.records()
            for case, server in servers.items():
                rounds[str(case)].append(await _ingest(deployment, server, case, records))
            rows = await copier.fetch(
                "SELECT * FROM calls WHERE server_id = $1 ORDER BY arrival OFFSET $2",
                int(servers[_CASES[0]].id),
                number * size,
            )
            rounds[_COPY].append(await _copy(deployment, copier, list(map(tuple, rows))))

        expect("copied", await copier.fetchval("SELECT count(*) FROM bare_calls"), len(traffic))
        await copier.close()
        for server in servers.values():
            await _check_stored(deployment, server, traffic)

    # The first round only warms caches and plans.
    print_table(
        f"Ingest: medians of {options.rounds} rounds of {size:,} calls",
        [_summary(name, measured[1:], rounds[_COPY][1:]) for name, measured in rounds.items()],
    )


async def _ingest(
    deployment: Deployment, server: Server, case: Case, records: Sequence[CallRecord]
) -> Round:
    starts = range(0, len(records), case.batch)
    bodies = [case.encode(records[start : start + case.batch]) for start in starts]
    before = await postgres_cpu_seconds(deployment)
    with measure(server.admin.running.process.pid) as usage:
        await send(server.sender, case.path, bodies, connections=case.senders)
    return Round(len(records), usage, await postgres_cpu_seconds(deployment) - before)


async def _copy(
    deployment: Deployment, copier: asyncpg.Connection, rows: Sequence[tuple[object, ...]]
) -> Round:
    before = await postgres_cpu_seconds(deployment)
    with measure() as usage:
        for start in range(0, len(rows), _COPY_BATCH):
            batch = rows[start : start + _COPY_BATCH]
            await copier.copy_records_to_table("bare_calls", records=batch)
    return Round(len(rows), usage, await postgres_cpu_seconds(deployment) - before)


async def _check_stored(deployment: Deployment, server: Server, traffic: Traffic) -> None:
    calls, sessions = len(traffic), len(set(traffic.columns["session"].tolist()))
    for table, total, wanted in [
        ("calls", "count(*)", calls),
        ("sessions", "count(*)", sessions),
        ("sessions", "sum(calls)", calls),
        ("tool_hours", "sum(calls)", calls),
        ("tool_days", "sum(calls)", calls),
        ("tool_days", "sum(sessions)", sessions),
    ]:
        query = f"SELECT {total} FROM {table} WHERE server_id = $1"
        ((found,),) = await deployment.sql(query, int(server.id))
        expect(f"{total} of {table}", found, wanted)


def _summary(name: str, rounds: Sequence[Round], copies: Sequence[Round]) -> dict[str, object]:
    rates, millions = [r.rate for r in rounds], sum(r.calls for r in rounds) / 1e6
    return {
        "Path": name,
        "Calls a second": round(median(rates)),
        "Of COPY": ratio(rates, [copy.rate for copy in copies]),
        "Python µs a call": sum(r.python.cpu_seconds for r in rounds) / millions,
        "PostgreSQL µs a call": sum(r.postgres_cpu_seconds for r in rounds) / millions,
        "Peak MB": max(r.python.peak_rss_bytes for r in rounds) // 10**6,
    }
