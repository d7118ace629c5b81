"""Whatever a receiver or a worker does, a message arrives later under the same id."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta
from email.utils import format_datetime

import pytest

from app.delivery import sending
from app.delivery.courier import run_courier
from app.domain.clock import utc_now
from tests.delivery.conftest import DELETE, TEST, UPDATE
from tests.support.deployment import eventually
from tests.support.receivers import HANG, REPLY_BODY, URL_SECRET, http_receiver


@asynccontextmanager
async def working(office):
    task = asyncio.create_task(run_courier(office.deployment.db, office.settings))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


def titles(receiver):
    return [request.json["data"]["title"] for request in receiver.requests]


@pytest.mark.parametrize("status", [500, 404, 429, 302, 307])
async def test_a_refused_message_comes_again_and_keeps_its_place(office, status, caplog):
    async with http_receiver() as other, http_receiver((status, {"location": other.url})) as hook:
        channel = await office.channel(url=hook.url)
        await office.queue(channel, "first", "second")
        await office.deliver()
        await office.deliver(seconds=6)
    assert titles(hook) == ["first", "first", "second"]
    assert other.requests == []
    second, first = await office.deliveries(channel)
    ids = [request.headers["webhook-id"] for request in hook.requests]
    assert ids == [first["messageId"], first["messageId"], second["messageId"]]
    assert [attempt["status"] for attempt in first["attempts"]] == [status, 200]
    assert first["state"] == "DELIVERED"
    assert str(status) in caplog.text
    for secret in (URL_SECRET, REPLY_BODY):
        assert secret not in caplog.text + str(first)


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_is_honoured(office, as_date):
    wait = format_datetime(utc_now() + timedelta(hours=1), usegmt=True) if as_date else "3600"
    async with http_receiver((429, {"retry-after": wait})) as hook:
        await office.queue(await office.channel(url=hook.url), "one")
        await office.deliver()
        await office.deliver(minutes=55)
        assert len(hook.requests) == 1
        await office.deliver(minutes=6)
        assert len(hook.requests) == 2


async def test_a_hanging_receiver_times_out(office, monkeypatch):
    async with http_receiver(HANG) as hook:
        channel = await office.channel(url=hook.url)
        await office.queue(channel, "one")
        with monkeypatch.context() as patch:
            patch.setattr(sending, "SEND_SECONDS", 1)
            await office.deliver()
        hook.answers.clear()
        await office.deliver(seconds=6)
    (delivery,) = await office.deliveries(channel)
    assert [one["error"] for one in delivery["attempts"]] == ["No answer within 1 seconds.", None]
    assert hook.requests[-1].headers["webhook-id"] == delivery["messageId"]


async def test_a_hang_delays_no_other_channel_and_a_lost_worker_loses_nothing(office):
    async with http_receiver(HANG) as stuck, http_receiver() as healthy:
        channel = await office.channel(url=stuck.url)
        await office.queue(channel, "one", "two")
        async with working(office):
            await stuck.received()
            await office.queue(await office.channel(url=healthy.url), "other")
            await healthy.received()
            # Neither an edit nor a second worker breaks into the attempt in flight.
            await office.admin.value(UPDATE, id=channel)
            await office.deliver()
            assert titles(stuck) == ["one"]
            assert (await office.deliveries(channel))[1]["attempts"] == []
        await office.deliver(seconds=46)
    assert titles(stuck) == ["one", "one", "two"]
    assert stuck.requests[0].headers["webhook-id"] == stuck.requests[1].headers["webhook-id"]


async def test_workers_at_once_send_each_message_once_and_in_order(office):
    wanted = [str(number) for number in range(20)]
    async with http_receiver() as hook:
        await office.queue(await office.channel(url=hook.url), *wanted)
        await asyncio.gather(*(office.deliver() for _ in range(3)))
    assert titles(hook) == wanted


async def test_the_courier_outlasts_an_outage(office, shared, caplog):
    (row,) = await office.deployment.sql("SELECT current_database()")
    async with http_receiver() as hook:
        await office.queue(await office.channel(url=hook.url), "one")
        await office.deployment.db.aclose()
        await shared.sql(f"ALTER DATABASE {row[0]} ALLOW_CONNECTIONS false")
        # A pooler would still have some open.
        cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1"
        await shared.sql(cut, row[0])

        async def noticed():
            return caplog.text

        async with working(office):
            try:
                await eventually(noticed)
            finally:
                await shared.sql(f"ALTER DATABASE {row[0]} ALLOW_CONNECTIONS true")
            assert (await hook.received()).json["data"]["title"] == "one"


async def test_backoff_is_capped_then_gives_up_and_is_pruned(office):
    async with http_receiver(*[(500, {})] * 20) as hook:
        channel = await office.channel(url=hook.url)
        await office.queue(channel, "one")
        for _ in range(10):
            await office.deliver(minutes=10)
        await office.deliver(minutes=5)
        assert len(hook.requests) == 10
        await office.deliver(days=3)
        await office.deliver(days=86)
        assert len(hook.requests) == 11
    (delivery,) = await office.deliveries(channel)
    assert (delivery["state"], delivery["nextAttemptAt"]) == ("FAILED", None)
    await office.deliver(days=2)
    assert await office.deliveries(channel) == []


@pytest.mark.parametrize("mutation", [UPDATE, TEST], ids=["edit", "test"])
async def test_an_edit_or_a_good_test_ends_the_wait(office, mutation):
    async with http_receiver((503, {"retry-after": "9" * 400})) as hook:
        channel = await office.channel(url=hook.url)
        await office.queue(channel, "one")
        await office.deliver()
        await office.admin.value(mutation, id=channel)
        await office.deliver()
    assert titles(hook).count("one") == 2


async def test_a_channel_can_be_deleted_in_mid_attempt(office):
    async with http_receiver(HANG) as hook:
        channel = await office.channel(url=hook.url)
        await office.queue(channel, "one", "two")
        delivering = asyncio.create_task(office.deliver())
        await hook.received()
        await office.admin.value(DELETE, id=channel)
        hook.released.set()
        await delivering
    assert titles(hook) == ["one"]
