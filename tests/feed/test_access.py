"""Who may subscribe, how often and for how long."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.feed.support import FEED, cursor, numbered
from tests.support.deployment import eventually
from tests.support.subscriptions import subscribe, subscribe_on, subscribe_sse, websocket


@pytest.fixture
async def one_call(server):
    """Variables for a feed that starts with one call, which shows that it is open."""
    after = await cursor(server)
    await server.ingest(numbered([1]))
    return {"id": server.id, "after": after}


async def test_only_a_reader_of_the_server_may_subscribe(transport, admin, server, one_call):
    other = await admin.create_server()
    stranger = admin.using(await admin.create_key("READ", other.id))
    for api, code in ((server.sender, "FORBIDDEN"), (stranger, "NOT_FOUND")):
        async with transport(api, FEED, **one_call) as feed:
            assert (await feed.error())["code"] == code


async def test_a_revoked_key_ends_idle_subscriptions_in_another_process(admin, elsewhere, one_call):
    made = await admin.value('mutation { createKey(role: READ, name: "x") { secret key { id } } }')
    reader = elsewhere.using(made["secret"])
    async with (
        subscribe(reader, FEED, **one_call) as socket,
        subscribe_sse(reader, FEED, **one_call) as sse,
    ):
        await asyncio.gather(socket.value(), sse.value())
        await admin.data("mutation ($id: ID!) { revokeKey(id: $id) { id } }", id=made["key"]["id"])
        async with asyncio.timeout(5):
            for feed in (socket, sse):
                assert (await feed.error())["code"] == "UNAUTHENTICATED"
        assert await sse.reply() is None


async def opens(transport, api, variables):
    async with transport(api, FEED, **variables) as feed:
        return "errors" not in await feed.reply()


async def test_a_keys_slots_come_back_on_disconnect(transport, elsewhere, one_call):
    reader = elsewhere.using(await elsewhere.create_key("READ"))
    async with AsyncExitStack() as stack:
        for _ in range(2):
            await (await stack.enter_async_context(transport(reader, FEED, **one_call))).value()
        async with transport(reader, FEED, **one_call) as third:
            assert (await third.error())["code"] == "LIMIT_EXCEEDED"
        assert await opens(transport, elsewhere, one_call)
    await eventually(lambda: opens(transport, reader, one_call), seconds=10)


async def test_a_slot_comes_back_on_unsubscribe_and_on_a_cut_socket(elsewhere, one_call):
    reader = elsewhere.using(await elsewhere.create_key("READ"))
    async with subscribe_sse(reader, FEED, **one_call) as held, websocket(reader) as session:
        await held.value()
        async with subscribe_on(session, FEED, **one_call) as feed:
            await feed.value()
            assert not await opens(subscribe, reader, one_call)

        async def reopens():
            again = await stack.enter_async_context(subscribe_on(session, FEED, **one_call))
            return "errors" not in await again.reply()

        async with AsyncExitStack() as stack:
            await eventually(reopens, seconds=10)
            session.transport.adapter.websocket.transport.abort()
            await eventually(lambda: opens(subscribe, reader, one_call), seconds=10)
            await session.transport.wait_closed()


async def test_open_subscriptions_do_not_hold_up_a_stop(shared, one_call):
    async with (
        shared.serve() as api,
        subscribe(api, FEED, **one_call) as socket,
        subscribe_sse(api, FEED, **one_call) as sse,
    ):
        await asyncio.gather(socket.value(), sse.value())
        api.running.process.terminate()
        # Half of the time that `serve` gives open requests.
        async with asyncio.timeout(10):
            assert await api.running.process.wait() == 0
    assert "Traceback" not in api.running.log
