"""Filling a server through the real screen and commit, without HTTP or the queue."""

import asyncio

from app.domain.clock import utc_now
from app.ingest.commit import Committer
from app.ingest.records import screen_calls
from app.ingest.screen import Batch, Items
from app.settings import Settings
from bench.harness.report import expect
from bench.harness.traffic import Traffic
from tests.support.deployment import Deployment

_CALLS_A_COMMIT = 50_000


async def load(deployment: Deployment, server_id: int, traffic: Traffic) -> None:
    committer = Committer(deployment.db, server_id, Settings())
    parts, in_order = traffic.split(_CALLS_A_COMMIT), asyncio.Lock()

    async def feed() -> None:
        for part in parts:
            batch = await asyncio.to_thread(_screen, part)
            async with in_order:
                (result,) = await committer.commit([batch])
            expect("calls accepted", result.accepted, len(part))

    # One prepares the next commit while PostgreSQL works on the other's.
    await asyncio.gather(feed(), feed())


def _screen(traffic: Traffic) -> Batch:
    return screen_calls(Items(traffic.records()), utc_now())
