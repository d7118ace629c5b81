"""Senders that repeat whatever was not acknowledged, and remember what was."""

import asyncio
import random
from collections import Counter
from contextlib import asynccontextmanager
from datetime import timedelta
from itertools import count

import httpx

from app.domain.clock import utc_now
from tests.ingest.ways import TYPED, WIRE
from tests.support.api import INGEST_TASKS
from tests.support.calls import call, instant
from tests.support.deployment import eventually

DAYS_AGO = (0, 2, 3, 4, 5)
NO_REPLY = "no reply"
_OUTCOMES = ["OK"] * 12 + ["BAD_ARGS", "TOOL_ERROR", "CRASHED", "RATE_LIMITED"]


def _conversation(rng, name):
    start = instant(rng.choice(DAYS_AGO), 0)
    at = start + min(utc_now() - start, timedelta(days=1)) * rng.random()
    shared = {
        "sessionId": name if rng.random() < 0.9 else None,
        "identity": f"user-{rng.randrange(200)}",
        "clientName": rng.choice(["editor", "chat", None]),
    }
    for number in range(rng.randint(1, 20)):
        at += timedelta(seconds=rng.uniform(0.01, 40))
        yield shared | call(
            f"tool-{rng.randrange(6)}",
            at,
            id=f"{name}-{number}",
            durationMs=rng.randrange(3_000),
            outcome=rng.choice(_OUTCOMES),
            isEmpty=rng.random() < 0.1,
            responseBytes=rng.randrange(5_000),
            argsHash=f"{rng.randrange(3)}",
        )


def _calls(rng, sender):
    """Many conversations at once, so that each spans several batches."""
    upcoming = (_conversation(rng, f"{sender}-{number}") for number in count())
    ongoing = [next(upcoming) for _ in range(20)]
    while True:
        place = rng.randrange(len(ongoing))
        if sent := next(ongoing[place], None):
            yield sent
        else:
            ongoing[place] = next(upcoming)


def _task(sent):
    ended = {"endedAt": sent["startedAt"], "outcome": "RESOLVED"}
    return {"id": sent["id"], "identity": sent["identity"], **ended}


class Senders:
    """`apis` lists the processes that are up, each with the ingest key, and may change."""

    def __init__(self, apis, seed=1):
        self.calls, self.tasks = [], []
        self.replies = Counter()
        self.duplicates = 0
        # Replies that were neither a full acknowledgement nor a clear request to wait.
        self.wrong = []
        self._apis, self._seed = apis, seed
        self._stopping = False

    @asynccontextmanager
    async def sending(self, senders=6):
        """On leaving, each sender goes on until its last batch is acknowledged."""
        async with asyncio.TaskGroup() as group:
            for number in range(senders):
                group.create_task(self._send(number))
            yield self
            self._stopping = True

    async def progress(self):
        before = len(self.calls)

        async def has_grown():
            return len(self.calls) > before

        await eventually(has_grown, 120)

    async def _send(self, number):
        rng = random.Random(f"{self._seed}-{number}")
        upcoming = _calls(rng, number)
        while not self._stopping:
            calls = [next(upcoming) for _ in range(rng.choice([1, 30, 30, 100]))]
            way = rng.choice([TYPED, WIRE])
            await self._deliver(way.path, way.body(calls), len(calls), rng.random())
            self.calls += calls
            if rng.random() < 0.2:
                tasks = list(map(_task, calls[:5]))
                body = {"query": INGEST_TASKS, "variables": {"tasks": tasks}}
                await self._deliver("/graphql", body, len(tasks), rng.random())
                self.tasks += tasks
            await asyncio.sleep(rng.uniform(0, 0.05))

    async def _deliver(self, path, body, size, choice):
        for turn in count(int(choice * 100)):
            if self._apis and await self._try(self._apis[turn % len(self._apis)], path, body, size):
                return
            await asyncio.sleep(0.05)

    async def _try(self, api, path, body, size):
        try:
            response = await api.post(path, body)
        except httpx.TransportError as error:
            self.replies[NO_REPLY] += 1
            if isinstance(error, httpx.TimeoutException):
                self.wrong.append(repr(error))
            return False
        self.replies[response.status_code] += 1
        if response.status_code in (429, 503) and "Retry-After" in response.headers:
            return False
        if not response.is_success or "errors" in (result := response.json()):
            self.wrong.append(response.text)
            return False
        (result,) = result["data"].values() if "data" in result else [result]
        self.duplicates += result["duplicates"]
        if result["accepted"] + result["duplicates"] != size:
            self.wrong.append(response.text)
        return True
