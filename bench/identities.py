"""The identities job on one busy hour, and tasks and model calls over HTTP beside calls."""

import asyncio
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import aclosing
from datetime import datetime
from multiprocessing import get_context
from statistics import median

import msgspec
import numpy as np
import psutil

from app.db.database import Database
from app.domain.clock import DAY, HOUR, HOUR_US, midnight, to_micros, utc_now
from app.domain.columns import take
from app.evasion.job import watch_identities
from app.ingest.records import CallRecord, ModelCallRecord, TaskRecord
from bench.harness.bodies import graphql_body
from bench.harness.load import load
from bench.harness.measure import count_statements, measure
from bench.harness.options import Options
from bench.harness.report import expect, print_table, ratio
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import INGEST_CALLS, INGEST_MODEL_CALLS, INGEST_TASKS, Api
from tests.support.deployment import Deployment

_CALLS = 1_000_000
_IDENTITIES = 10_000
_EVENTS_A_ROUND = 20_000
_BATCH = 500
_SENDERS = 16


def _task(call: CallRecord) -> TaskRecord:
    return TaskRecord(call.id, call.identity, call.started_at, "RESOLVED")


def _model_call(call: CallRecord) -> ModelCallRecord:
    who = call.identity, call.session_id, call.session_id
    return ModelCallRecord(
        call.started_at, call.response_bytes, 200, call.id, *who, "large", "OK", 1, call.args_hash
    )


_MUTATIONS = {
    "ingestCalls": (INGEST_CALLS, "calls", lambda call: call),
    "ingestTasks": (INGEST_TASKS, "tasks", _task),
    "ingestModelCalls": (INGEST_MODEL_CALLS, "modelCalls", _model_call),
}


async def run(options: Options) -> None:
    calls, identities = options.scaled(_CALLS), options.scaled(_IDENTITIES)
    sizes = [(calls // 10, identities // 10), (calls // 10, identities), (calls, identities)]
    async with new_deployment() as deployment, deployment.serve() as admin:
        await _ingest(admin, options)
        rows = [await _busy_hour(deployment, admin, options.seed, *size) for size in sizes]
    print_table("The identities job on one hour", rows)


async def _busy_hour(
    deployment: Deployment, admin: Api, seed: int, calls: int, identities: int
) -> dict[str, object]:
    hour, server = midnight(utc_now().date()) - DAY, await admin.create_server()
    columns = Traffic.generate(calls, seed=seed).columns
    columns["started_at"] = to_micros(hour) + columns["started_at"] % HOUR_US
    columns["identity"] = columns["session"] % max(1, identities)
    await load(deployment, int(server.id), Traffic(take(columns, columns["started_at"].argsort())))
    await deployment.sql("VACUUM ANALYZE")

    # A process of its own, so that its memory is the job's alone.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        job = pool.submit(_run_job, deployment.database_url, int(server.id), hour + 1.1 * HOUR)
        figures = await asyncio.wrap_future(job)
    ((judged, counted),) = await deployment.sql(
        "SELECT count(*), sum(calls) FROM identity_hours WHERE server_id = $1", int(server.id)
    )
    expect("identities", judged, len(np.unique(columns["identity"])))
    expect("calls", counted, calls)
    per_call = {"µs a call": figures["Seconds"] / calls * 1e6}
    return {"Calls": calls, "Identities": judged} | figures | per_call


def _run_job(database_url: str, server_id: int, now: datetime) -> dict[str, float]:
    async def job() -> None:
        async with aclosing(Database(database_url, 2)) as db:
            await watch_identities(db, server_id, now, now)

    idle = psutil.Process().memory_info().rss
    with count_statements() as statements, measure() as usage:
        asyncio.run(job())
    return {
        "Statements": statements.total,
        "MB before": idle // 10**6,
        "Peak MB": usage.peak_rss_bytes // 10**6,
        "Seconds": usage.seconds,
    }


async def _ingest(admin: Api, options: Options) -> None:
    size, server = options.scaled(_EVENTS_A_ROUND), await admin.create_server()
    rates: dict[str, list[float]] = defaultdict(list)
    for part in Traffic.generate(size * (options.rounds + 1), seed=options.seed).split(size):
        batches = [batch.records() for batch in part.split(_BATCH)]
        for name, (query, variable, convert) in _MUTATIONS.items():
            bodies = [graphql_body(list(map(convert, one)), query, variable) for one in batches]
            with measure() as usage:
                replies = await send(server.sender, "/graphql", bodies, connections=_SENDERS)
            results = [msgspec.json.decode(reply.body)["data"][name] for reply in replies]
            expect(f"accepted by {name}", sum(result["accepted"] for result in results), size)
            rates[name].append(size / usage.seconds)

    # The first round only warms caches and plans.
    print_table(
        f"Ingest: medians of {options.rounds} rounds of {size:,} events, {_BATCH} a batch",
        [
            {
                "Mutation": name,
                "Events a second": round(median(measured[1:])),
                "Of ingestCalls": ratio(measured[1:], rates["ingestCalls"][1:]),
            }
            for name, measured in rates.items()
        ],
    )
