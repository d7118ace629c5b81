"""The overview over HTTP beside plain SQL on raw calls, and the reads most likely to be slow."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any

import msgspec

from app.domain.clock import DAY, utc_now
from app.domain.ranges import DEFAULT_DAYS, MAX_DAYS, DayRange
from bench.harness.load import load
from bench.harness.options import Options
from bench.harness.overview import OVERVIEW, check_agreement, plain_figures
from bench.harness.pages import page_queries
from bench.harness.report import expect, print_table
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import Api, Server
from tests.support.deployment import Deployment


@dataclass(frozen=True)
class Shape:
    calls: int
    days: int = DEFAULT_DAYS
    tools: int = 30

    def __str__(self) -> str:
        return f"{self.calls:,} calls, {self.days} days, {self.tools:,} tools"

    @property
    def range(self) -> DayRange:
        return DayRange.resolve(None, None, self.days, utc_now().date() - DAY)


async def run(options: Options) -> None:
    shapes = [
        Shape(options.scaled(10_000_000)),
        Shape(options.scaled(1_000_000)),
        Shape(options.scaled(500_000), days=MAX_DAYS),
        Shape(options.scaled(500_000), tools=2_000),
    ]
    async with new_deployment() as deployment, deployment.serve() as admin:
        servers = {shape: await _fill(deployment, admin, shape, options.seed) for shape in shapes}
        await deployment.sql("VACUUM ANALYZE")
        pages = await page_queries(deployment, servers[shapes[0]])
        seconds, _ = await _time_in_turns(admin, pages, options.rounds)
        print_table(
            f"Raw views on {shapes[0]}: medians of {options.rounds} rounds",
            [{"Page": name, "ms": taken * 1_000} for name, taken in seconds.items()],
        )
        await _time_overviews(deployment, servers, options.rounds)


async def _fill(deployment: Deployment, admin: Api, shape: Shape, seed: int) -> Server:
    server = await admin.create_server()
    traffic = Traffic.generate(shape.calls, seed=seed, days=shape.days, tools=shape.tools)
    await load(deployment, int(server.id), traffic)
    await deployment.nightly(server)
    return server


async def _time_overviews(
    deployment: Deployment, servers: dict[Shape, Server], rounds: int
) -> None:
    large, small, *_ = servers
    requests = {str(shape): _overview(server, shape.range) for shape, server in servers.items()}
    seconds, answers = await _time_in_turns(servers[large].admin, requests, rounds)
    for shape in servers:
        expect(f"calls in {shape}", answers[str(shape)]["metrics"]["totals"]["calls"], shape.calls)
    print_table(
        f"Overview over HTTP: medians of {rounds} rounds",
        [
            {"Data": name, "ms": taken * 1_000, "Times the second": taken / seconds[str(small)]}
            for name, taken in seconds.items()
        ],
    )

    # Statistics that Firstcall does without, and that a scan of everything is planned better with.
    await deployment.sql("ALTER TABLE calls ALTER COLUMN server_id SET STATISTICS -1")
    await deployment.sql("ANALYZE calls")
    start = perf_counter()
    plain = [
        await plain_figures(deployment.database_url, int(servers[large].id), days)
        for days in (large.range, large.range.previous)
    ]
    taken = perf_counter() - start
    result = {
        "ms": taken * 1_000,
        "Times the overview": taken / seconds[str(large)],
        "Figures that agree": check_agreement(answers[str(large)]["metrics"], *plain),
    }
    print_table(f"Plain SQL on {large}: one round", [result])


def _overview(server: Server, days: DayRange) -> dict[str, Any]:
    variables = {"id": server.id, "range": {"from": days.first, "to": days.last}}
    return {"query": OVERVIEW, "variables": variables}


async def _time_in_turns(
    api: Api, requests: dict[str, dict[str, Any]], rounds: int
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each request's median seconds, and its `server`. The first round only warms up."""
    seconds: dict[str, list[float]] = defaultdict(list)
    answers = {}
    for _ in range(rounds + 1):
        for name, request in requests.items():
            (reply,) = await send(api, "/graphql", [msgspec.json.encode(request)], connections=1)
            answer = msgspec.json.decode(reply.body)
            expect(f"errors of {name}", answer.get("errors"), None)
            seconds[name].append(reply.seconds)
            answers[name] = answer["data"]["server"]
    return {name: median(taken[1:]) for name, taken in seconds.items()}, answers
