"""PostgreSQL fails under load, and the same API process carries on once it is back."""

import asyncio
import errno
import json
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import pytest

from bench.harness.stack import deployment
from tests.faults.audit import audit_ingest
from tests.faults.killing import postmaster_pid
from tests.faults.senders import NO_REPLY, Senders
from tests.ingest.held_commits import commits_held
from tests.ingest.ways import TYPED, WIRE, counts, through
from tests.support.calls import call
from tests.support.deployment import eventually

OTHER_BACKENDS = """FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend'
    AND pid <> pg_backend_pid()"""


@pytest.fixture(scope="module")
async def own():
    """A deployment whose PostgreSQL nothing else uses."""
    async with deployment() as site:
        yield site


@pytest.fixture(scope="module")
async def own_admin(own):
    async with own.serve() as api:
        yield api


async def assert_nothing_lost(site, server, senders):
    faults = await audit_ingest(site, server, senders)
    assert not any(faults.values()), (faults, senders.wrong[:3])
    assert senders.replies[503]
    assert not senders.replies[NO_REPLY]


async def test_connections_cut(own, own_admin):
    server = await own_admin.create_server()
    async with Senders([server.sender]).sending() as senders:
        for _ in range(15):
            await senders.progress()
            await own.sql(f"SELECT pg_terminate_backend(pid) {OTHER_BACKENDS}")
    await assert_nothing_lost(own, server, senders)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGQUIT], ids=["fast", "immediate"])
async def test_postgres_restarts(own, own_admin, stop):
    async def has_refused():
        return senders.replies[503]

    server = await own_admin.create_server()
    async with Senders([server.sender]).sending() as senders:
        await senders.progress()
        os.kill(postmaster_pid(own), stop)
        await eventually(has_refused)
        await senders.progress()
    await assert_nothing_lost(own, server, senders)


@contextmanager
def small_disk():
    with tempfile.TemporaryDirectory(prefix="firstcall-disk-") as folder:
        try:
            mount = ["mount", "-t", "tmpfs", "-o", "size=512m", "tmpfs", folder]
            subprocess.run(mount, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("This user cannot mount a tmpfs")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    no_space = pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC)
    with (disk / "ballast").open("wb", buffering=0) as ballast, no_space:
        while True:
            ballast.write(bytes(2**20))
    try:
        yield
    finally:
        (disk / "ballast").unlink()


async def test_a_full_disk(monkeypatch):
    async def refused(times):
        async def often_enough():
            return senders.replies[503] >= wanted

        wanted = senders.replies[503] + times
        await eventually(often_enough)

    with small_disk() as disk:
        monkeypatch.setattr(tempfile, "tempdir", str(disk))
        async with deployment() as site, site.serve(worker=True) as admin:
            server = await admin.create_server()
            async with Senders([server.sender]).sending() as senders:
                await senders.progress()
                with filled(disk):
                    await refused(10)
                    # With no room for its next log file, PostgreSQL stops altogether.
                    with pytest.raises((asyncpg.PostgresError, asyncpg.InterfaceError, OSError)):
                        for _ in range(10):
                            await site.sql("SELECT pg_logical_emit_message(true, '', '')")
                            await site.sql("SELECT pg_switch_wal()")
                    await refused(150)
                await senders.progress()
            await assert_nothing_lost(site, server, senders)


async def test_sigterm_finishes_the_requests_in_flight(shared, server):
    async def port_is_closed():
        try:
            _, writer = await asyncio.open_connection(address.hostname, address.port)
        except ConnectionError:
            return True
        writer.close()
        return False

    async def in_two_halves():
        body = json.dumps(WIRE.body([call(id="c")])).encode()
        yield body[:20]
        await eventually(port_is_closed)
        yield body[20:]

    async with shared.serve() as api, commits_held(shared, server) as release:
        sender, address = through(api, server), urlsplit(api.url)
        headers = {"authorization": f"Bearer {sender.key}"}
        unfinished = api.http.post(api.url + WIRE.path, content=in_two_halves(), headers=headers)
        requests = asyncio.gather(unfinished, TYPED.send(sender, [call(id="a"), call(id="b")]))
        await eventually(
            lambda: shared.sql(f"SELECT {OTHER_BACKENDS} AND wait_event_type = 'Lock'")
        )
        api.running.process.terminate()
        await eventually(port_is_closed)
        await release()
        half_sent, waiting = await requests
        assert await api.running.process.wait() == 0
    assert (counts(WIRE.result(half_sent)), counts(waiting)) == ((1, 0, 0), (2, 0, 0))
    assert await server.totals("calls") == {"calls": 3}
