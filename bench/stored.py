"""Ingest into a full database beside ingest into an empty one, and the disk that a call takes."""

from bench.harness.load import load
from bench.harness.options import Options
from bench.harness.race import CALLS_A_ROUND, Case, ingest_round, summary
from bench.harness.report import print_table
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic

_SIZES = """
SELECT name, pg_table_size(CAST(name AS regclass)), pg_indexes_size(CAST(name AS regclass))
FROM unnest(ARRAY['calls', 'sessions', 'tool_hours', 'tool_days', 'client_days']) AS name"""


async def run(options: Options) -> None:
    stored, size = options.scaled(20_000_000), options.scaled(CALLS_A_ROUND)
    sent = size * (options.rounds + 1)
    # One stream of traffic, so that what is sent follows on from what is stored.
    past, present = Traffic.generate(stored + sent, seed=options.seed, days=30).split(stored)
    async with (
        new_deployment() as empty,
        empty.serve() as empty_admin,
        new_deployment() as full,
        full.serve() as full_admin,
    ):
        sides = [
            (empty, await empty_admin.create_server()),
            (full, await full_admin.create_server()),
        ]
        await load(full, int(sides[1][1].id), past)
        # As on a database that took weeks to fill: vacuumed, and just past a checkpoint.
        await full.sql("VACUUM ANALYZE")
        await full.sql("CHECKPOINT")
        rounds = [
            [await ingest_round(*side, Case(500, 16), part.records()) for side in sides]
            for part in present.split(size)
        ]
        sizes = await full.sql(_SIZES)

    on_empty, on_full = zip(*rounds[1:], strict=True)
    print_table(
        f"ingestCalls: medians of {options.rounds} rounds of {size:,} calls",
        [
            summary("Empty", on_empty, on_empty, "empty"),
            summary(f"{stored:,} calls stored", on_full, on_empty, "empty"),
        ],
    )
    calls = stored + sent
    print_table(
        "Bytes a call, with 16-character ids",
        [
            {
                "Table": name,
                "Rows": rows / calls,
                "Indexes": indexes / calls,
                "Both": (rows + indexes) / calls,
            }
            for name, rows, indexes in sizes
        ],
    )
