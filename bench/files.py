"""`firstcall import` beside bare binary COPY of the same rows, and its memory as files grow."""

import asyncio
import time
from pathlib import Path

import msgspec

from app.ingest.screen import camel_case
from bench.harness.measure import measure
from bench.harness.options import Options
from bench.harness.race import bare_table, copy_round
from bench.harness.report import expect, print_table
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.deployment import Deployment

_SIZES = (100_000, 1_000_000)
_COPY_ROWS = 200_000


async def run(options: Options) -> None:
    rows = []
    async with new_deployment() as deployment, deployment.serve() as admin:
        for size, ids in [(size, ids) for ids in (True, False) for size in _SIZES]:
            size = options.scaled(size)
            file, server = deployment.folder / "calls.jsonl", await admin.create_server()
            _write(file, Traffic.generate(size, seed=options.seed), ids)
            loading, whole, peak = await _import(deployment, server.name, file)
            expect("calls", (await server.totals("calls", {"lastDays": 731}))["calls"], size)
            async with bare_table(deployment) as copier:
                copy_rate = (await copy_round(deployment, copier, server, 0, _COPY_ROWS)).rate
            began = time.perf_counter()
            await deployment.command("export", "--server", server.name, "-o", str(file))
            rows.append(
                {
                    "Lines": size,
                    "Ids": ids,
                    "Loaded a second": round(size / loading),
                    "Of COPY": f"{size / loading / copy_rate:.0%}",
                    "Seconds with start-up and jobs": whole,
                    "Peak MB": peak // 10**6,
                    "Exported a second": round(size / (time.perf_counter() - began)),
                }
            )
    print_table("Import and export", rows)


def _write(file: Path, traffic: Traffic, ids: bool) -> None:
    with file.open("wb") as out:
        for part in traffic.split(50_000):
            lines = msgspec.to_builtins(part.records())
            names = {name: camel_case(name) for name in lines[0] if ids or name != "id"}
            kept = [
                {new: line[old] for old, new in names.items() if line[old] is not None}
                for line in lines
            ]
            out.write(msgspec.json.Encoder().encode_lines(kept))


async def _import(deployment: Deployment, name: str, file: Path) -> tuple[float, float, int]:
    """Seconds from taking the lease to the summary, seconds in all, and peak memory."""
    leased = "SELECT FROM servers WHERE name = $1 AND sealing_held_through IS NOT NULL"
    async with deployment.start("import", "--server", name, str(file)) as running:
        with measure(running.process.pid) as usage:
            while not await deployment.sql(leased, name):
                await asyncio.sleep(0.02)
            began = time.perf_counter()
            await running.wait_for("Imported", 3_600)
            loading = time.perf_counter() - began
            while "Rule days" not in running.log:
                await asyncio.sleep(0.02)
    return loading, usage.seconds, usage.peak_rss_bytes
