from dataclasses import dataclass
from datetime import timedelta

import pytest

from app.db.outbox import enqueue
from app.delivery import courier
from app.domain.clock import utc_now
from app.domain.delivery import Message
from app.settings import Settings
from tests.support.api import Api, Server
from tests.support.deployment import Deployment
from tests.support.receivers import Mailbox, smtp_receiver

CREATE = """mutation ($kind: ChannelKind!, $url: String, $to: [String!], $secret: String) {
    createChannel(kind: $kind, name: "ops", url: $url, recipients: $to, signingSecret: $secret) {
        signingSecret channel { id host } } }"""
TEST = "mutation ($id: ID!) { testChannel(id: $id) { status error } }"
UPDATE = "mutation ($id: ID!, $url: String) { updateChannel(id: $id, url: $url) { host } }"
DELETE = "mutation ($id: ID!) { deleteChannel(id: $id) }"
DELIVERIES = """query ($first: Int! = 50, $after: String) { channels { id
    deliveries(first: $first, after: $after) { pageInfo { endCursor } nodes {
        messageId type title state nextAttemptAt attempts { number status error } } } } }"""


@dataclass
class Office:
    """A deployment that may reach loopback, and whose courier the test runs."""

    deployment: Deployment
    admin: Api
    server: Server
    settings: Settings
    mailbox: Mailbox
    ahead: timedelta = timedelta()

    async def channel(self, kind="WEBHOOK", **target):
        return (await self.admin.value(CREATE, kind=kind, **target))["channel"]["id"]

    async def queue(self, channel, *titles, lines=("A line",)):
        now = utc_now()
        messages = [Message("alert.firing", now, t, list(lines), "/look", {"n": 1}) for t in titles]
        async with self.deployment.db.transaction() as connection:
            addressed = [(message, [int(channel)]) for message in messages]
            await enqueue(connection, int(self.server.id), addressed, now)

    async def deliver(self, **later):
        self.ahead += timedelta(**later)
        await courier.deliver_due(self.deployment.db, self.settings)

    async def page(self, channel, **paging):
        channels = await self.admin.value(DELIVERIES, **paging)
        return next(one["deliveries"] for one in channels if one["id"] == channel)

    async def deliveries(self, channel):
        return (await self.page(channel))["nodes"]


@pytest.fixture(scope="package")
async def open_office(new_deployment):
    async with new_deployment() as deployment, smtp_receiver() as mailbox:
        given = {
            "allowed_destinations": "127.0.0.1",
            "public_url": "https://firstcall.example",
            "smtp_url": f"smtp://127.0.0.1:{mailbox.port}",
            "smtp_from": "Firstcall <alerts@example.com>",
        }
        async with deployment.serve(**given) as admin:
            yield deployment, admin, await admin.create_server(), Settings(**given), mailbox


@pytest.fixture
async def office(open_office, monkeypatch):
    office = Office(*open_office)
    monkeypatch.setattr(courier, "utc_now", lambda: utc_now() + office.ahead)
    yield office
    office.mailbox.mails.clear()
    await office.deployment.sql("DELETE FROM channels")
