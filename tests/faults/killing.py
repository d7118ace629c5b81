"""The fault run: senders at work while every kind of process gets `kill -9`."""

import asyncio
import json
import random
import re
from collections import Counter
from contextlib import aclosing, suppress
from dataclasses import dataclass
from itertools import cycle, islice

import psutil
from redis.asyncio import Redis

from app.db.redis import REDIS_FAILURES
from tests.faults.audit import audit_ingest, audit_nightly
from tests.faults.senders import Senders
from tests.support.api import Api
from tests.support.deployment import eventually

VICTIMS = ("API", "worker", "postmaster", "backend", "Valkey")
_API_PROCESSES = 2
_SETTLE_SECONDS = 120


@dataclass
class Outcome:
    kills: Counter
    senders: Senders
    # Each should be 0.
    faults: dict[str, int]
    # By logger and exception.
    errors: Counter


def postmaster_pid(site):
    return int((site.folder / "postgres/data/postmaster.pid").read_text().partition("\n")[0])


class _Supervisor:
    """Starts one command again whenever it ends, as systemd would."""

    def __init__(self, site, *arguments, ready, **settings):
        self._start = lambda: site.start(*arguments, **settings)
        self._ready = ready
        self._up = None
        self.crashes = 0

    async def keep(self, on_ready=lambda _: None):
        while True:
            async with self._start() as running:
                process = running.process
                # It may not get this far: it stops if PostgreSQL or Valkey is down as it starts.
                while process.returncode is None and not re.search(self._ready, running.log):
                    await asyncio.sleep(0.05)
                if process.returncode is None:
                    self._up = process
                    on_ready(re.search(self._ready, running.log))
                    await process.wait()
                    self.crashes += self._up is process
                    self._up = None

    async def take(self):
        """The running process, for the caller to kill."""

        async def is_up():
            return self._up

        process, self._up = await eventually(is_up, _SETTLE_SECONDS), None
        return process


class _Run:
    def __init__(self, site, key, seed):
        self._site, self._key, self._rng = site, key, random.Random(seed)
        self._reached = {}
        self.apis = []
        serve = ("serve", "--port", "0", "--no-worker")
        self.servers = [
            _Supervisor(site, *serve, ready=r"listening on (\S+)") for _ in range(_API_PROCESSES)
        ]
        self.worker = _Supervisor(site, "worker", ready="worker is running", sweep_seconds=1)

    def start(self, group):
        kept = [group.create_task(self.worker.keep())]
        for server in self.servers:
            kept.append(group.create_task(server.keep(lambda at, s=server: self._reach(s, at[1]))))
        return kept

    def _reach(self, server, url):
        self._reached[server] = Api(self._site.http, url, self._key)
        self.apis.append(self._reached[server])

    async def kill(self, victim):
        choice, delay = self._rng.random(), self._rng.uniform(0, 0.8)
        if victim in ("API", "worker"):
            supervisor = self.servers[int(choice * _API_PROCESSES)]
            supervisor = supervisor if victim == "API" else self.worker
            process = await supervisor.take()
            await asyncio.sleep(delay)
            # First, so that nothing is sent to a port that another program may get.
            if victim == "API":
                self.apis.remove(self._reached[supervisor])
            process.kill()
            return
        await asyncio.sleep(delay)

        async def killed():
            with suppress(psutil.NoSuchProcess, FileNotFoundError, ValueError, *REDIS_FAILURES):
                if process := await self._find(victim, choice):
                    process.kill()
                    return True
            return False

        await eventually(killed, _SETTLE_SECONDS)

    async def _find(self, victim, choice):
        if victim == "Valkey":
            async with aclosing(Redis.from_url(self._site.redis_url)) as redis:
                return psutil.Process((await redis.info("server"))["process_id"])
        postmaster = psutil.Process(postmaster_pid(self._site))
        if victim == "postmaster":
            return postmaster
        titles = {child: " ".join(child.cmdline()) for child in postmaster.children()}
        backends = [child for child, title in titles.items() if "[local]" in title]
        busy = [child for child in backends if not titles[child].strip().endswith("idle")]
        return busy[int(choice * len(busy))] if busy else None


async def fault_run(site, kills, seed):
    """`site` must have the embedded servers in its folder, and to itself."""
    async with site.serve() as admin:
        server = await admin.create_server()
    run = _Run(site, server.sender.key, seed)
    victims = list(islice(cycle(VICTIMS), kills))
    random.Random(seed).shuffle(victims)
    async with asyncio.TaskGroup() as group:
        kept = run.start(group)
        async with Senders(run.apis, seed).sending() as senders:
            for victim in victims:
                await senders.progress()
                await run.kill(victim)
            await senders.progress()
        server.admin = run.apis[0].using(site.admin_key)
        faults = {"Jobs unfinished": await _work_left(server.admin)}
        faults |= await audit_ingest(site, server, senders)
        faults |= await audit_nightly(site, server, senders)
        for task in kept:
            task.cancel()
    faults["Processes that ended unasked"] = sum(one.crashes for one in (run.worker, *run.servers))
    errors = _logged_errors(site)
    faults["Internal errors logged"] = sum(errors[one] for one in errors if _is_internal(one))
    return Outcome(Counter(victims), senders, faults, errors)


def _logged_errors(site):
    lines = [line for log in site.folder.glob("*.log") for line in log.read_text().splitlines()]
    entries = [json.loads(line) for line in lines if re.fullmatch(r'{.*"level": "error".*}', line)]
    return Counter(
        (one["logger"], one.get("exception", one["event"]).strip().rpartition("\n")[2])
        for one in entries
    )


def _is_internal(error):
    logger, _ = error
    return logger.startswith(("app.", "uvicorn"))


async def _work_left(admin):
    due = None

    async def is_done():
        nonlocal due
        if jobs := (await admin.reply("{ jobs { due } }")).get("data"):
            due = sum(job["due"] for job in jobs["jobs"])
        return due == 0

    with suppress(TimeoutError):
        await eventually(is_done, _SETTLE_SECONDS)
    return due
