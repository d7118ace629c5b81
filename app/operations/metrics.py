"""Prometheus metrics. All but those with a `process` label are the same from every process."""

import asyncio
import os
import socket
from collections.abc import Coroutine, Iterable, Mapping
from datetime import datetime
from typing import Any

from arq import ArqRedis
from prometheus_client import Metric

from app.db import monitoring as stored
from app.db.database import Database
from app.db.redis import REDIS_FAILURES
from app.domain.clock import DAY, utc_now
from app.domain.delivery import DeliveryState
from app.domain.errors import Unavailable
from app.domain.notes import RejectionReason
from app.schedule.table import JOBS, Job

# Well inside Prometheus's default of 10 seconds for a scrape.
PATIENCE_SECONDS = 3
_METRICS = {
    "up": ("gauge", "Whether a backend answered this scrape."),
    "ingested_events": ("counter", "Events stored, without duplicates."),
    "rejected_events": ("counter", "Events that ingest refused."),
    "ingest_notes": ("counter", "Events that ingest folded, ignored or could not be sure of."),
    "pending_events": ("gauge", "Events awaiting commit in one process."),
    "http_replies": ("counter", "Replies that one process has sent."),
    "queued_jobs": ("gauge", "Jobs waiting for a worker."),
    "job_due_units": ("gauge", "Servers, or days of servers, that a job has to do."),
    "job_lag_seconds": ("gauge", "How long ago a job should have done work that it has missed."),
    "job_recent_failures": ("gauge", "Failed runs in the last 24 hours."),
    "deliveries": ("gauge", "Messages on record."),
    "oldest_pending_delivery_seconds": ("gauge", "The age of the oldest unsent message."),
    "unfinished_erasures": ("gauge", "Erasures that are running or were interrupted."),
}


class Scrape:
    """One reading, as a collector for prometheus_client."""

    def __init__(self) -> None:
        self._metrics = {
            name: Metric(f"firstcall_{name}", meaning, kind)
            for name, (kind, meaning) in _METRICS.items()
        }

    def collect(self) -> Iterable[Metric]:
        return [metric for metric in self._metrics.values() if metric.samples]

    def read_process(self, pending_events: int, replies: Mapping[int, int]) -> None:
        process = f"{socket.gethostname()}:{os.getpid()}"
        self._add("pending_events", pending_events, process=process)
        for status, count in sorted(replies.items()):
            self._add("http_replies", count, process=process, status=str(status))

    async def read_backends(self, db: Database | None, redis: ArqRedis) -> None:
        """With no `db`, PostgreSQL is already known to be down."""
        await asyncio.gather(
            self._try("postgresql", self._read_postgres(db) if db else None),
            self._try("redis", self._read_redis(redis)),
        )

    async def _try(self, backend: str, reading: Coroutine[Any, Any, None] | None) -> None:
        try:
            if reading:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await reading
        except (Unavailable, *REDIS_FAILURES):
            reading = None
        self._add("up", reading is not None, backend=backend)

    async def _read_redis(self, redis: ArqRedis) -> None:
        self._add("queued_jobs", await stored.queued_jobs(redis))

    async def _read_postgres(self, db: Database) -> None:
        now = utc_now()
        for server, *totals in await stored.events_by_server(db):
            for kind, total in zip(stored.EVENT_KINDS, totals, strict=True):
                self._add("ingested_events", total, server=server, kind=kind)
        for server, note, total in await stored.notes_by_server(db):
            if note in RejectionReason.__members__:
                self._add("rejected_events", total, server=server, reason=note)
            else:
                self._add("ingest_notes", total, server=server, note=note)

        deliveries = dict.fromkeys(map(str, DeliveryState), (0, now))
        deliveries |= await stored.deliveries_by_state(db)
        for state, (count, _) in deliveries.items():
            self._add("deliveries", count, state=state)
        waited = now - deliveries[DeliveryState.PENDING][1]
        self._add("oldest_pending_delivery_seconds", waited.total_seconds())
        self._add("unfinished_erasures", await stored.unfinished_erasures(db))

        failures = await stored.failures_by_job(db, now - DAY)
        for name, job in JOBS.items():
            # Prometheus keeps the label `job` for itself.
            self._add("job_due_units", len(await job.due(db, job.timing.last(now))), name=name)
            self._add("job_lag_seconds", await _lag_seconds(db, job, now), name=name)
            self._add("job_recent_failures", failures.get(name, 0), name=name)

    def _add(self, metric_name: str, value: float, /, **labels: str) -> None:
        metric = self._metrics[metric_name]
        suffix = "_total" if metric.type == "counter" else ""
        metric.add_sample(metric.name + suffix, labels, float(value))


async def _lag_seconds(db: Database, job: Job, now: datetime) -> float:
    scheduled = job.timing.last(now)
    if not await job.missed(db, scheduled):
        return 0
    first_missed = job.timing.next(await stored.last_start(db, job.name) or now)
    return (now - min(first_missed, scheduled)).total_seconds()
