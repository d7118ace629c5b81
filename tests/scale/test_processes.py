"""Several processes on one port, and on one database."""

import asyncio
import json
import os
import re
import signal
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

import httpx
import psutil
import pytest

from tests.ingest.held_commits import commits_held
from tests.support import backends
from tests.support.api import Api
from tests.support.calls import call
from tests.support.deployment import command_line, environment, eventually, running
from tests.support.subscriptions import subscribe_sse

SERVE_TWO = ("serve", "--port", "0", "--workers", "2")
FEED = "subscription ($id: ID!) { alertFeed(serverId: $id) { id } }"


@asynccontextmanager
async def serving_two(folder, **settings):
    """Yields an admin Api that opens a new connection for each request."""
    options = {"env": environment(**settings), "log_file": folder / "serve.log"}
    limits = httpx.Limits(max_keepalive_connections=0)
    async with (
        running(*command_line(*SERVE_TWO), start_new_session=True, **options) as serve,
        httpx.AsyncClient(timeout=60, limits=limits, trust_env=False) as http,
    ):
        api = Api(http, await serve.url(), re.search(r"ADMIN_KEY=(\S+)", serve.log)[1])
        api.running = serve
        yield api


@pytest.fixture
async def two(fresh):
    urls = {"database_url": fresh.database_url, "redis_url": fresh.redis_url}
    async with serving_two(fresh.folder, **urls) as api:
        yield api


async def api_processes(api):
    """Both, once each has answered a request while the other was frozen."""

    async def both():
        found = []
        for child in psutil.Process(api.running.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] * ("--multiprocessing-fork" in child.cmdline())
        return len(found) == 2 and found

    for child in (children := await eventually(both)):
        await api.value("{ servers { id } }")
        child.suspend()
        try:
            await api.value("{ servers { id } }")
        finally:
            child.resume()
    return children


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_dead_process_is_replaced_and_jobs_run(fresh, two):
    server = await two.create_server()
    dead, survivor = await api_processes(two)
    dead.kill()
    await server.ingest([call()])
    children = await api_processes(two)
    assert survivor in children and dead not in children
    assert await server.totals("calls") == {"calls": 1}

    async def walked():
        return not await fresh.due_days(server)

    day = call()["startedAt"][:10]
    await two.data(
        f'mutation {{ rerunNightly(serverId: {server.id}, from: "{day}", to: "{day}") }}'
    )
    await eventually(walked)
    await two.using(None).post("/v1/ingest", {})
    logged = json.loads((await two.running.wait_for(r'{.*"/v1/ingest".*}', 10))[0])
    assert logged["pid"] in [child.pid for child in children]
    assert [two.running.log.count(text) for text in ("Welcome", "listening on")] == [1, 1]


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)], ids=["term", "^C"]
)
async def test_stopping_finishes_the_requests_in_flight(fresh, two, send, number):
    async def waiting():
        locked = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = "
        return await fresh.sql(locked + "current_database() AND query LIKE '%arrivals%'")

    async def refused():
        try:
            await two.http.get(f"{two.url}/healthz")
        except httpx.TransportError as error:
            return isinstance(error, httpx.ConnectError)

    server, parent = await two.create_server(), two.running.process
    await server.ingest([call()])
    children = await api_processes(two)
    async with subscribe_sse(two, FEED, id=server.id) as feed, commits_held(fresh, server):
        in_flight = asyncio.create_task(server.ingest([call(), call()]))
        await eventually(waiting)
        send(parent.pid, number)
        assert (await feed.error())["code"] == "UNAVAILABLE"
        await eventually(refused)
    assert (await in_flight)["accepted"] == 2
    assert await parent.wait() == 0
    assert all(map(has_ended, children))
    assert "Traceback" not in two.running.log


async def test_killing_the_parent_leaves_nothing_running(tmp_path):
    async def all_ended():
        return all(map(has_ended, family))

    data_dir = tmp_path.resolve() / "data"
    async with serving_two(tmp_path, data_dir=data_dir) as api:
        await api_processes(api)
        everyone = psutil.process_iter(["cmdline"])
        keepers = [one for one in everyone if str(data_dir) in (one.info["cmdline"] or ())]
        heads = [psutil.Process(api.running.process.pid), *keepers]
        family = heads + [child for head in heads for child in head.children(recursive=True)]
        assert {"postgres", "valkey-server"} < {one.name() for one in family}
        api.running.process.kill()
        await eventually(all_ended)


async def test_processes_that_start_together_share_an_empty_database(fresh):
    alone = ("serve", "--port", "0", "--no-worker")
    async with AsyncExitStack() as stack:
        commands = (alone, alone, SERVE_TWO, ("worker",), ("worker",))
        started = [await stack.enter_async_context(fresh.start(*one)) for one in commands]
        urls = [await one.url() for one in started[:3]]
        for worker in started[3:]:
            await worker.wait_for("worker is running")
        (key,) = re.findall(r"ADMIN_KEY=(\S+)", "".join(one.log for one in started))
        apis = [Api(fresh.http, url, key) for url in urls]
        assert await apis[0].value("{ keys { role } }") == [{"role": "ADMIN"}, {"role": "INGEST"}]
        assert len(await apis[1].value("{ servers { id } }")) == 1

        server = await apis[0].create_server()
        batch = [call(id=f"call-{n}") for n in range(50)]
        senders = [replace(server, sender=api.using(server.sender.key)) for api in apis]
        results = await asyncio.gather(*(one.ingest(batch) for one in senders * 2))
        assert sum(result["accepted"] for result in results) == 50
        assert await server.totals("calls") == {"calls": 50}
    assert [one.process.returncode for one in started] == [0] * 5
    assert [one.log for one in started if "Traceback" in one.log] == []


@pytest.mark.skipif("pgbouncer" in backends.CHOSEN, reason="A pooler shares connections out")
async def test_more_processes_than_postgres_has_connections_for_are_refused(fresh):
    finished = await fresh.command("serve", "--port", "0", "--workers", "16")
    assert (finished.code, finished.stdout) == (1, "")
    assert "PostgreSQL takes 200" in finished.stderr
