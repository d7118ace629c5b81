"""Simulated traffic, through the real pipeline and the real job."""

import asyncio
from datetime import timedelta

from app.domain.clock import DAY, from_micros, midnight, to_micros, utc_now
from app.evasion.job import watch_identities
from app.ingest.kinds import CALLS, MODEL_CALLS, TASKS
from app.ingest.pipeline import Pipeline
from app.ingest.results import MAX_BATCH_ITEMS
from app.ingest.screen import Items
from app.settings import Settings

_JOB_DELAY = timedelta(minutes=5)
_PRIVILEGE = """mutation ($id: ID!, $tools: [String!]) {
    updateServer(id: $id, input: {privilegedTools: $tools}) { id } }"""
_INCIDENTS = """query ($id: ID!, $after: String) { server(id: $id) { incidents(after: $after) {
    nodes { identity { name } severity verdict breached startedAt endedAt }
    pageInfo { hasNextPage endCursor } } } }"""


def past_monday(weeks):
    """The start of a Monday with that many whole weeks behind it, in microseconds."""
    today = utc_now().date()
    return to_micros(midnight(today - DAY * (today.weekday() + 7 * (weeks + 1))))


class Stage:
    """A server on which a simulated world plays."""

    def __init__(self, deployment, server):
        self.server = server
        self._db = deployment.db
        self._pipeline = Pipeline(deployment.db, Settings())

    @classmethod
    async def create(cls, deployment, admin, tools):
        server = await admin.create_server()
        await admin.value(_PRIVILEGE, id=server.id, tools=[t.name for t in tools if t.privileged])
        return cls(deployment, server)

    async def send(self, events):
        kinds = (CALLS, events.calls), (TASKS, events.tasks), (MODEL_CALLS, events.model_calls)
        await asyncio.gather(*(self._ingest(kind, records) for kind, records in kinds))

    async def judge(self, hour_end):
        now = from_micros(hour_end) + _JOB_DELAY
        await watch_identities(self._db, int(self.server.id), now, now)

    async def incidents(self):
        found, after = [], None
        while True:
            server = await self.server.admin.value(_INCIDENTS, id=self.server.id, after=after)
            page = server["incidents"]
            found += [node | {"identity": node["identity"]["name"]} for node in page["nodes"]]
            if not page["pageInfo"]["hasNextPage"]:
                return sorted(found, key=lambda one: (one["startedAt"], one["identity"]))
            after = page["pageInfo"]["endCursor"]

    async def _ingest(self, kind, records):
        for first in range(0, len(records), MAX_BATCH_ITEMS):
            batch = records[first : first + MAX_BATCH_ITEMS]
            result = await self._pipeline.ingest(kind, int(self.server.id), Items(list(batch)))
            assert result.accepted == len(batch), result
