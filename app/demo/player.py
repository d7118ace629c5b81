"""Sending the story: its past at once, and the rest as it happens."""

import asyncio
from bisect import bisect_right
from contextlib import suppress
from operator import attrgetter
from typing import Any

from app import access
from app.alerts.rules import create_rule
from app.db import servers
from app.db.database import Database
from app.db.names import register_tools
from app.demo.story import PRIVILEGED_TOOL, RULE, SERVER_NAME, Story
from app.domain.caps import CallRequest
from app.domain.clock import DAY_US, from_micros, to_micros, utc_now
from app.domain.errors import NotFound, Unavailable
from app.domain.servers import Role, ServerKind
from app.ingest.kinds import CALLS, MODEL_CALLS, TASKS, EventKind
from app.ingest.pipeline import Pipeline
from app.ingest.records import CallRecord
from app.ingest.results import MAX_BATCH_ITEMS
from app.ingest.screen import Items
from app.services import Services
from app.settings import Settings

_TICK_SECONDS = 0.5
Due = dict[EventKind, list[Any]]


class Player:
    def __init__(self, story: Story) -> None:
        self._story = story
        self._hours = story.hours()
        self._made_until = story.start
        self._waiting: Due = {CALLS: [], TASKS: [], MODEL_CALLS: []}
        self.server_id = 0

    async def set_up(self, db: Database) -> str:
        """Replace the last run's server, and return an admin secret."""
        for old in await servers.list_servers(db):
            if old.name == SERVER_NAME:
                await servers.delete_server(db, old.id)
        story, start = self._story, from_micros(self._story.start)
        server = await servers.create_server(db, SERVER_NAME, ServerKind.MCP_SERVER, start)
        await servers.update_server(db, server, {"privileged_tools": [PRIVILEGED_TOOL]})
        await create_rule(db, server.id, RULE, start)
        for at in (story.start, story.rewrite):
            await register_tools(db, server.id, story.schema_bytes(at), from_micros(at))
        self.server_id = server.id
        return (await access.create_key(db, Role.ADMIN, "Demo link", None, story.now))[1]

    async def send_past(self, db: Database, settings: Settings) -> None:
        pipeline, now = Pipeline(db, settings), to_micros(self._story.now)
        due: Due = {}
        for until in (*range(self._story.start, now, DAY_US), now):
            # The next day is made up while PostgreSQL stores this one.
            due, _ = await asyncio.gather(
                asyncio.to_thread(self._take, until), self._send(pipeline, due)
            )
        await self._send(pipeline, due)

    async def trickle(self, services: Services) -> None:
        with suppress(NotFound):
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                with suppress(Unavailable):
                    due = self._take(to_micros(utc_now()))
                    for call in due[CALLS]:
                        await self._enforce_caps(services, call)
                    await self._send(services.pipeline, due)

    async def _enforce_caps(self, services: Services, call: CallRecord) -> None:
        request = CallRequest(self.server_id, call.tool_name, str(call.identity), call.session_id)
        if not (await services.gate.admit(request, utc_now())).allowed:
            call.outcome = "RATE_LIMITED"

    def _take(self, until: int) -> Due:
        while self._made_until <= until:
            self._made_until, events = next(self._hours)
            self._waiting[CALLS] += events.calls
            self._waiting[TASKS] += events.tasks
            self._waiting[MODEL_CALLS] += events.model_calls
        due = {}
        for kind, records in self._waiting.items():
            time_of = attrgetter(kind.time)
            records.sort(key=time_of)
            count = bisect_right(records, until, key=time_of)
            due[kind], records[:] = records[:count], records[count:]
        return due

    async def _send(self, pipeline: Pipeline, due: Due) -> None:
        for kind, records in due.items():
            for first in range(0, len(records), MAX_BATCH_ITEMS):
                batch = Items(records[first : first + MAX_BATCH_ITEMS])
                await pipeline.ingest(kind, self.server_id, batch)
