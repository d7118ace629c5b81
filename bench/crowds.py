"""One process with much to do at once: feed subscribers, readers beside senders, many senders."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import msgspec
import numpy as np

from bench.harness.load import load
from bench.harness.options import Options
from bench.harness.overview import OVERVIEW
from bench.harness.race import CALLS_A_ROUND, Case, ingest_round, summary
from bench.harness.report import expect, print_table
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import Server
from tests.support.deployment import Deployment

_USUAL = Case(500, 16)
_SUBSCRIBERS = 200
_IDLE_READS = 10
_FEED = """subscription ($id: ID!) {
  callFeed(serverId: $id) { calls { id toolName startedAt durationMs outcome } skipped cursor }
}"""


async def run(options: Options) -> None:
    async with new_deployment() as deployment, deployment.serve() as admin:
        await _senders_in_crowds(deployment, await admin.create_server(), options)
        await _overview_under_load(deployment, await admin.create_server(), options)


async def _senders_in_crowds(deployment: Deployment, server: Server, options: Options) -> None:
    size = options.scaled(2 * CALLS_A_ROUND)
    parts = Traffic.generate(3 * size * (options.rounds + 1), seed=options.seed).split(size)
    tenfold = Case(_USUAL.batch, 10 * _USUAL.senders)
    alone, watched, crowded, delivered = [], [], [], []
    for _ in range(options.rounds + 1):
        alone.append(await ingest_round(deployment, server, _USUAL, next(parts).records()))
        async with _subscribers(server) as received:
            watched.append(await ingest_round(deployment, server, _USUAL, next(parts).records()))
            delivered.append(sum(received) / watched[-1].python.seconds)
        crowded.append(await ingest_round(deployment, server, tenfold, next(parts).records()))
    print_table(
        f"Ingest: medians of {options.rounds} rounds of {size:,} calls",
        [
            summary(name, rounds[1:], alone[1:], "the first")
            for name, rounds in [
                (str(_USUAL), alone),
                (f"With {_SUBSCRIBERS} subscribers", watched),
                (str(tenfold), crowded),
            ]
        ],
    )
    print_table("Meanwhile", [{"Calls a second to all subscribers": np.median(delivered[1:])}])


@asynccontextmanager
async def _subscribers(server: Server) -> AsyncIterator[list[int]]:
    """The calls in each event so far. Every subscriber must have had one by the end."""
    api, served, received = server.admin, asyncio.Semaphore(0), []
    subscribe = {"query": _FEED, "variables": {"id": server.id}}

    async def listen(socket: aiohttp.ClientWebSocketResponse) -> None:
        received.append((await socket.receive_str()).count('"toolName"'))
        served.release()
        async for message in socket:
            received.append(message.data.count('"toolName"'))

    async with AsyncExitStack() as stack:
        connector = aiohttp.TCPConnector(limit=0)
        session = await stack.enter_async_context(aiohttp.ClientSession(connector=connector))
        for _ in range(_SUBSCRIBERS):
            socket = await session.ws_connect(
                f"{api.url}/graphql", protocols=["graphql-transport-ws"]
            )
            await socket.send_json(
                {"type": "connection_init", "payload": {"Authorization": f"Bearer {api.key}"}}
            )
            await socket.receive()
            await socket.send_json({"type": "subscribe", "id": "1", "payload": subscribe})
            stack.push_async_callback(socket.close)
            stack.callback(asyncio.create_task(listen(socket)).cancel)
        await asyncio.sleep(0.5)
        yield received
        async with asyncio.timeout(60):
            for _ in range(_SUBSCRIBERS):
                await served.acquire()
    await asyncio.sleep(0.5)


async def _overview_under_load(deployment: Deployment, server: Server, options: Options) -> None:
    stored, size = options.scaled(1_000_000), options.scaled(3 * CALLS_A_ROUND)
    await load(deployment, int(server.id), Traffic.generate(stored, seed=options.seed + 1, days=29))
    await deployment.nightly(server)
    await deployment.sql("VACUUM ANALYZE")
    body = msgspec.json.encode({"query": OVERVIEW, "variables": {"id": server.id}})

    async def read(bodies: Iterable[bytes]) -> list[float]:
        replies = await send(server.admin, "/graphql", bodies, connections=1)
        expect("failed reads", sum(b'"errors"' in reply.body for reply in replies), 0)
        return [reply.seconds * 1_000 for reply in replies]

    await read([body] * 3)
    idle, loaded, rates = [], [], []
    for part in Traffic.generate(size * options.rounds, seed=options.seed + 2).split(size):
        idle += await read([body] * _IDLE_READS)
        ingest = asyncio.create_task(ingest_round(deployment, server, _USUAL, part.records()))
        # The bodies are made before the task first waits.
        await asyncio.sleep(0)
        loaded += await read(_until_done(ingest, body))
        rates.append((await ingest).rate)
    print_table(
        f"30-day overview, from {stored:,} calls stored, at {np.median(rates):,.0f} calls a second",
        [
            {
                "Ingest": name,
                "Reads": len(times),
                "Median ms": np.median(times),
                "p95 ms": np.percentile(times, 95),
                "Times idle p95": np.percentile(times, 95) / np.percentile(idle, 95),
            }
            for name, times in [("None", idle), ("Full", loaded)]
        ],
    )


def _until_done(task: asyncio.Task[object], body: bytes) -> Iterator[bytes]:
    while not task.done():
        yield body
