"""A database of its own, and real `firstcall` processes on it."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import asyncpg
import httpx

from app.db.database import Database
from app.db.nightly import pass_days
from app.domain.clock import utc_now
from app.domain.jobs import JobName, Unit
from app.evasion.job import watch_identities
from app.nightly import last_finished_day, walk_day
from app.schedule.table import JOBS
from tests.support.api import Api

ROOT = Path(__file__).parents[2]
# Nothing may depend on the host's zone, so every process runs 14 hours from UTC.
FAR_ZONE = "<+14>-14"
_AT_ANOTHER_TIME = """
import sys, time_machine
time_machine.travel(float(sys.argv.pop(1)), tick=True).start()
from app.cli.main import main
main()
"""


async def eventually(check, seconds=30):
    """The first true answer of an async `check`."""
    async with asyncio.timeout(seconds):
        while not (answer := await check()):
            await asyncio.sleep(0.05)
    return answer


def environment(**settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("FIRSTCALL_")}
    given = {f"FIRSTCALL_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | given | {"TZ": FAR_ZONE}


def command_line(*arguments, at=None):
    """`at` sets the process's clock, which then runs on."""
    if at:
        return [sys.executable, "-c", _AT_ANOTHER_TIME, str(at.timestamp()), *arguments]
    return [str(Path(sys.executable).with_name("firstcall")), *arguments]


@dataclass
class Finished:
    code: int
    stdout: str
    stderr: str


async def run(*command, env, stdin=b"", **options):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, env=env, stdin=pipe, stdout=pipe, stderr=pipe, **options
    )
    stdout, stderr = await process.communicate(stdin)
    return Finished(process.returncode, stdout.decode(), stderr.decode())


@dataclass
class Running:
    process: asyncio.subprocess.Process
    log_file: Path

    @property
    def log(self):
        return self.log_file.read_text()

    async def wait_for(self, pattern, seconds=120):
        async def found():
            assert self.process.returncode is None, self.log
            return re.search(pattern, self.log)

        return await eventually(found, seconds)

    async def url(self):
        return (await self.wait_for(r"listening on (\S+)"))[1]


@asynccontextmanager
async def running(*command, env, log_file, **options):
    with log_file.open("wb") as log:
        process = await asyncio.create_subprocess_exec(
            *command, env=env, stdout=log, stderr=log, **options
        )
    try:
        yield Running(process, log_file)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


@dataclass
class Deployment:
    database_url: str
    redis_url: str
    folder: Path
    http: httpx.AsyncClient
    db: Database
    admin_key: str | None = None

    def env(self, **settings):
        urls = {"database_url": self.database_url, "redis_url": self.redis_url}
        return environment(**urls | settings)

    async def command(self, *arguments, at=None, stdin=b"", **settings):
        return await run(*command_line(*arguments, at=at), env=self.env(**settings), stdin=stdin)

    def start(self, *arguments, at=None, **settings):
        log_file = self.folder / f"{len(list(self.folder.glob('*.log')))}.log"
        log_file.touch()
        command = command_line(*arguments, at=at)
        return running(*command, env=self.env(**settings), log_file=log_file)

    @asynccontextmanager
    async def serve(self, *, worker=False, at=None, **settings):
        """Yields an admin Api, whose `running` is the process."""
        flags = [] if worker else ["--no-worker"]
        async with self.start("serve", "--port", "0", *flags, at=at, **settings) as process:
            url = await process.url()
            if first_run := re.search(r"ADMIN_KEY=(\S+)", process.log):
                self.admin_key = first_run[1]
            api = Api(self.http, url, self.admin_key)
            api.running = process
            yield api

    async def sql(self, query, *arguments):
        connection = await asyncpg.connect(self.database_url, statement_cache_size=0)
        try:
            return await connection.fetch(query, *arguments)
        finally:
            await connection.close()

    async def due_days(self, server, now=None):
        last = last_finished_day(now or utc_now())
        due = await pass_days(self.db, None, last, only_due=True, server_id=int(server.id))
        return [day for _, day in due]

    async def nightly(self, server, now=None):
        """The pass for one server, without the cost of starting a process."""
        for day in await self.due_days(server, now):
            await walk_day(self.db, int(server.id), day, now or utc_now())

    async def identities(self, server, now=None):
        now = now or utc_now()
        return await watch_identities(self.db, int(server.id), now, now)

    async def before_cleanup(self, server, now=None):
        """Every job that cleanup waits for."""
        await self.nightly(server, now)
        await self.identities(server, now)

    async def alerts(self, server, now=None):
        return await self._run(JobName.ALERTS, server, now)

    async def cleanup(self, server, now=None):
        return await self._run(JobName.CLEANUP, server, now)

    async def _run(self, job, server, now):
        return await JOBS[job].run(self.db, Unit(int(server.id)), now or utc_now())


async def set_retention(server, days):
    query = """mutation ($id: ID!, $days: Int) {
        updateServer(id: $id, input: {retentionDays: $days}) { id } }"""
    await server.admin.value(query, id=server.id, days=days)
