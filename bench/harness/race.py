"""Ways of sending calls over HTTP, raced against bare binary COPY of the same rows."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from statistics import median

import asyncpg

from app.ingest.records import CallRecord
from bench.harness.bodies import graphql_body
from bench.harness.measure import Usage, measure, postgres_cpu_seconds
from bench.harness.options import Options
from bench.harness.report import expect, print_table, ratio
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import Server
from tests.support.deployment import Deployment

CALLS_A_ROUND = 40_000
_COPY_BATCH = 500
_COPY = f"Bare COPY, {_COPY_BATCH} a batch, 1 connection"


@dataclass(frozen=True)
class Case:
    batch: int
    senders: int
    name: str = "ingestCalls"
    path: str = "/graphql"
    encode: Callable[[Sequence[CallRecord]], bytes] = graphql_body
    content_type: str = "application/json"

    def __str__(self) -> str:
        return f"{self.name}, {self.batch:,} a batch, {self.senders} sending"

    def bodies(self, records: Sequence[CallRecord]) -> list[bytes]:
        starts = range(0, len(records), self.batch)
        return [self.encode(records[start : start + self.batch]) for start in starts]


@dataclass(frozen=True)
class Round:
    calls: int
    python: Usage
    postgres_cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.calls / self.python.seconds


async def race(title: str, cases: Sequence[Case], options: Options) -> None:
    size = options.scaled(CALLS_A_ROUND)
    traffic = Traffic.generate(size * (options.rounds + 1), seed=options.seed)
    rounds: dict[str, list[Round]] = defaultdict(list)
    async with (
        new_deployment() as deployment,
        deployment.serve() as admin,
        bare_table(deployment) as copier,
    ):
        servers = {case: await admin.create_server() for case in cases}
        # The cases take turns, so that other load on the machine falls on all alike.
        for number, part in enumerate(traffic.split(size)):
            records = part.records()
            for case, server in servers.items():
                rounds[str(case)].append(await ingest_round(deployment, server, case, records))
            first = servers[cases[0]]
            rounds[_COPY].append(await copy_round(deployment, copier, first, number * size, size))

        expect("copied", await copier.fetchval("SELECT count(*) FROM bare_calls"), len(traffic))
        for server in servers.values():
            await _check_stored(deployment, server, traffic)

    # The first round only warms caches and plans.
    print_table(
        f"{title}: medians of {options.rounds} rounds of {size:,} calls",
        [summary(name, measured[1:], rounds[_COPY][1:]) for name, measured in rounds.items()],
    )


async def ingest_round(
    deployment: Deployment, server: Server, case: Case, records: Sequence[CallRecord]
) -> Round:
    bodies = case.bodies(records)
    before = await postgres_cpu_seconds(deployment)
    with measure(server.admin.running.process.pid) as usage:
        await send(
            server.sender,
            case.path,
            bodies,
            connections=case.senders,
            content_type=case.content_type,
        )
    return Round(len(records), usage, await postgres_cpu_seconds(deployment) - before)


@asynccontextmanager
async def bare_table(deployment: Deployment) -> AsyncIterator[asyncpg.Connection]:
    """A connection, and an empty table with the columns and indexes of `calls`."""
    copier = await asyncpg.connect(deployment.database_url)
    await copier.execute("CREATE TABLE bare_calls (LIKE calls INCLUDING ALL)")
    yield copier
    await copier.execute("DROP TABLE bare_calls")
    await copier.close()


async def copy_round(
    deployment: Deployment, copier: asyncpg.Connection, source: Server, skip: int, count: int
) -> Round:
    """Copies the very rows that a server has stored."""
    stored = "SELECT * FROM calls WHERE server_id = $1 ORDER BY arrival OFFSET $2 LIMIT $3"
    rows = list(map(tuple, await copier.fetch(stored, int(source.id), skip, count)))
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
        ("client_days", "sum(calls)", calls),
    ]:
        query = f"SELECT {total} FROM {table} WHERE server_id = $1"
        ((found,),) = await deployment.sql(query, int(server.id))
        expect(f"{total} of {table}", found, wanted)


def summary(
    name: str, rounds: Sequence[Round], copies: Sequence[Round], of: str = "COPY"
) -> dict[str, object]:
    rates, millions = [r.rate for r in rounds], sum(r.calls for r in rounds) / 1e6
    return {
        "Path": name,
        "Calls a second": round(median(rates)),
        f"Of {of}": ratio(rates, [copy.rate for copy in copies]),
        "Python µs a call": sum(r.python.cpu_seconds for r in rounds) / millions,
        "PostgreSQL µs a call": sum(r.postgres_cpu_seconds for r in rounds) / millions,
        "Peak MB": max(r.python.peak_rss_bytes for r in rounds) // 10**6,
    }
