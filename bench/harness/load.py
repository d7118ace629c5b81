"""Filling a server through the real pipeline, without HTTP."""

import asyncio
from contextlib import aclosing

from app.db.database import Database
from app.ingest.pipeline import Pipeline
from app.ingest.results import MAX_BATCH_ITEMS
from app.ingest.screen import Items
from app.settings import Settings
from bench.harness.report import expect
from bench.harness.traffic import Traffic
from tests.support.deployment import Deployment

# Enough for the next commit to be prepared while PostgreSQL works on this one.
_FEEDERS = 4


async def load(deployment: Deployment, server_id: int, traffic: Traffic) -> None:
    batches = traffic.split(MAX_BATCH_ITEMS)

    async def feed() -> None:
        for batch in batches:
            result = await pipeline.ingest_calls(server_id, Items(batch.records()))
            expect("calls accepted", result.accepted, len(batch))

    async with aclosing(Database(deployment.database_url, 2)) as db:
        pipeline = Pipeline(db, Settings())
        await asyncio.gather(*(feed() for _ in range(_FEEDERS)))
        await pipeline.close()
