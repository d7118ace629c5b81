"""`firstcall serve` with no URLs, from its first start through every way of stopping."""

import asyncio
import os
import re
import signal
from contextlib import aclosing

import asyncpg
import pytest
from redis.asyncio import Redis

from app import embedded
from tests.embedded.support import (
    Installation,
    is_ready,
    live_processes,
    process_named,
    processes_of,
    server_names,
)
from tests.support.deployment import eventually, run


@pytest.fixture(scope="module")
async def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded").resolve()
    # Far too long for a socket's path.
    installation = Installation(folder, folder / "my data" / ("long " * 12 + "name"))
    async with installation.serve() as api:
        await server_names(api)
    return installation, api.key, api.running.log


@pytest.fixture
def home(first_run):
    return first_run[0]


@pytest.fixture
def key(first_run):
    return first_run[1]


async def all_end(processes):
    async def ended():
        return not live_processes().keys() & {process.pid for process in processes}

    await eventually(ended)


def test_the_first_start_prints_each_key_once(first_run):
    _, _, log = first_run
    keys = re.findall(r"export (\w+)=(\S+)", log)
    assert [name for name, _ in keys] == ["ADMIN_KEY", "INGEST_KEY"]
    assert [log.count(secret) for _, secret in keys] == [1, 1]


async def test_commands_work_beside_serve(home, key):
    async with home.serve(key) as api:
        assert api.running.log == f"Firstcall is listening on {api.url}\n"
        postgres = process_named("postgres", home.data_dir)
        secret, walked, url = await asyncio.gather(
            home.output("keys", "create", "--role", "read"),
            home.output("jobs", "nightly"),
            home.output("db", "url"),
        )
        assert await server_names(api.using(secret)) == await server_names(api)
        assert walked == "Days walked: 0"

        connection = await asyncpg.connect(url)
        shown = [await connection.fetchval(f"SHOW {it}") for it in ("fsync", "listen_addresses")]
        await connection.close()
        assert shown == ["on", ""]
        assert connection.get_server_version().major == 18

        dump = await run(embedded.program_path(home.data_dir, "pg_dump"), url, env={})
        assert dump.code == 0, dump.stderr
        assert (await server_names(api))[0] in dump.stdout

        assert process_named("postgres", home.data_dir).pid == postgres.pid
        assert 0 not in (postgres.uid, process_named("valkey-server", home.data_dir).uid)


async def test_commands_work_without_serve(home):
    secret, walked, url = await asyncio.gather(
        home.output("keys", "create", "--role", "admin"),
        home.output("jobs", "nightly"),
        home.output("db", "url"),
    )
    assert walked == "Days walked: 0"
    await all_end(processes_of(home.data_dir))
    async with home.serve(secret) as api:
        connection = await asyncpg.connect(url)
        assert await connection.fetchval("SELECT count(*) FROM servers") == len(
            await server_names(api)
        )
        await connection.close()


async def test_no_way_of_stopping_leaves_an_orphan_or_loses_data(home, key):
    stops = [
        (os.killpg, signal.SIGINT, 0),  # Ctrl-C reaches the whole group.
        (os.kill, signal.SIGTERM, 0),
        (os.kill, signal.SIGKILL, -signal.SIGKILL),
        (os.killpg, signal.SIGKILL, -signal.SIGKILL),
    ]
    written = set()
    for send, number, status in stops:
        async with home.serve(key) as api:
            assert written <= set(await server_names(api))
            written.add((await api.create_server()).name)
            started = processes_of(home.data_dir)
            assert {"postgres", "valkey-server"} <= {process.name for process in started}
            send(api.running.process.pid, number)
            assert await api.running.process.wait() == status
            assert "Traceback" not in api.running.log
            await all_end(started)
    listed = await home.output("servers", "list")
    assert written <= {line.split("\t")[2] for line in listed.splitlines()}


async def test_killed_servers_and_keepers_are_replaced(home, key):
    async def replace(name, *, kill_keeper=False):
        old = process_named(name, home.data_dir)
        os.kill(old.parent if kill_keeper else old.pid, signal.SIGKILL)
        await all_end([old])

        async def is_back():
            return process_named(name, home.data_dir) and await is_ready(api)

        await eventually(is_back)

    async with home.serve(key) as api:
        written = (await api.create_server()).name
        await replace("postgres")
        assert written in await server_names(api)
        await replace("postgres", kill_keeper=True)
        assert written in await server_names(api)
        await replace("valkey-server")

        restarted = process_named("valkey-server", home.data_dir)
        with embedded.valkey(home.data_dir) as url:
            async with aclosing(Redis.from_url(url)) as redis:
                assert (await redis.info("server"))["process_id"] == restarted.pid

                async def worker_polls():
                    return "cmdstat_zrangebyscore" in await redis.info("commandstats")

                await eventually(worker_polls)
        started = processes_of(home.data_dir)
    await all_end(started)


async def test_a_path_too_long_and_odd_for_the_programs(tmp_path):
    home = Installation(tmp_path, tmp_path / ("long" * 40) / ("it's 100% café " * 8))
    assert await home.output("jobs", "nightly") == "Days walked: 0"
    assert (home.data_dir / "postgres/data/PG_VERSION").read_text() == "18\n"
