"""Ingest beside `firstcall jobs cleanup` and alone, and what becomes of the disk space."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from time import perf_counter

from app.domain.clock import DAY_US
from bench.harness.bodies import mcpulse_body
from bench.harness.load import load
from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import Server
from tests.support.deployment import Deployment

_OLD_CALLS = 5_000_000
_OLD_DAYS = 10
_RETENTION_DAYS = 2
_BATCH = 500
_SENDERS = 16
_RETAIN = f"""mutation ($id: ID!) {{
    updateServer(id: $id, input: {{ retentionDays: {_RETENTION_DAYS} }}) {{ id }} }}"""


@dataclass(frozen=True)
class Spell:
    calls: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.calls / self.seconds


async def run(options: Options) -> None:
    size = options.scaled(_OLD_CALLS)
    old = Traffic.generate(size, seed=options.seed, days=_OLD_DAYS)
    old.columns["started_at"] -= (_RETENTION_DAYS + 1) * DAY_US
    batches = max(20, size // _BATCH)
    new = Traffic.generate(batches * _BATCH, seed=options.seed + 1)
    bodies = [mcpulse_body(part.records()) for part in new.split(_BATCH)]
    waiting, share = iter(bodies), batches // 10

    async with new_deployment() as deployment, deployment.serve() as admin:
        server = await admin.create_server()
        await load(deployment, int(server.id), old)
        await deployment.before_cleanup(server)
        await admin.data(_RETAIN, id=server.id)
        await deployment.sql("VACUUM ANALYZE")
        full = await _space(deployment, "Before cleanup")

        warm_up = await _ingest(server, islice(waiting, max(1, share // 4)))
        before = await _ingest(server, islice(waiting, share))
        after_bodies = list(islice(waiting, share))
        during, cleanup_seconds = await _ingest_beside_cleanup(deployment, server, waiting)
        after = await _ingest(server, iter(after_bodies))

        ingested = sum(spell.calls for spell in (warm_up, before, during, after))
        cleaned = await _space(deployment, "After cleanup")
        expect("calls left", cleaned["Calls"], ingested)
        expect("calls counted", await server.totals("calls"), {"calls": size + ingested})

        # Autovacuum would get there within its minute's nap.
        await deployment.sql("VACUUM calls")
        await load(deployment, int(server.id), Traffic.generate(size, seed=options.seed + 2))
        refilled = await _space(deployment, f"After a vacuum and {size:,} more calls")

    alone = Spell(before.calls + after.calls, before.seconds + after.seconds)
    print_table(
        f"Ingest into a server while {size:,} of its calls are deleted in {cleanup_seconds:.1f} s",
        [
            {
                "When": when,
                "Seconds": spell.seconds,
                "Calls a second": round(spell.rate),
                "Of ingest alone": f"{spell.rate / alone.rate:.0%}",
            }
            for when, spell in {"Before": before, "During": during, "After": after}.items()
        ],
    )
    print_table("Space of the raw calls", [full, cleaned, refilled])


async def _ingest(server: Server, bodies: Iterator[bytes]) -> Spell:
    start = perf_counter()
    replies = await send(server.sender, "/v1/ingest", bodies, connections=_SENDERS)
    return Spell(len(replies) * _BATCH, perf_counter() - start)


async def _ingest_beside_cleanup(
    deployment: Deployment, server: Server, bodies: Iterator[bytes]
) -> tuple[Spell, float]:
    """From the first seal, so that the command's start is left out, until either side ends."""

    async def clean() -> float:
        finished = await deployment.command("jobs", "cleanup")
        expect(f"exit code of cleanup ({finished.stderr})", finished.code, 0)
        return perf_counter()

    cleanup = asyncio.create_task(clean())
    while not (cleanup.done() or await deployment.sql("SELECT 1 FROM server_days WHERE sealed")):
        await asyncio.sleep(0.05)
    start = perf_counter()
    during = await _ingest(server, takewhile(lambda _: not cleanup.done(), bodies))
    return during, await cleanup - start


async def _space(deployment: Deployment, when: str) -> dict[str, object]:
    ((calls, table, indexes),) = await deployment.sql(
        "SELECT count(*), pg_table_size('calls'), pg_indexes_size('calls') FROM calls"
    )
    return {
        "When": when,
        "Calls": calls,
        "Table MB": table / 1e6,
        "Indexes MB": indexes / 1e6,
        "Bytes a call": (table + indexes) / calls,
    }
