"""Slow readers, and a Redis that fails."""

import asyncio

import pytest

from tests.feed.support import FEED, cursor, durations, numbered, publish, read_until, skipped
from tests.support.subscriptions import subscribe, subscribe_sse
from tests.support.valkey import private_valkey

KEPT = 200


@pytest.fixture(scope="module")
async def valkey(data_dir):
    async with private_valkey(data_dir) as valkey:
        yield valkey


@pytest.fixture(scope="module")
async def api(shared, admin, valkey):
    async with shared.serve(redis_url=valkey.url, feed_calls=KEPT) as api:
        yield api


@pytest.fixture
async def server(api):
    return await api.create_server()


async def test_a_reader_is_told_exactly_how_many_it_missed_before_its_filter(api, server):
    after = await cursor(server)
    for start in range(0, 3_000, 30):
        await server.ingest(numbered(range(start, start + 30)))
    await publish(server, numbered([3_000], identity="last"))
    async with subscribe(api, FEED, id=server.id, after=after) as feed:
        events = await read_until(feed, 3_000)
    assert 0 < skipped(events) <= 3_001 - KEPT
    assert durations(events) == list(range(skipped(events), 3_001))
    async with subscribe(api, FEED, id=server.id, after=after, filter={"identity": "last"}) as feed:
        filtered = await read_until(feed, 3_000)
    assert (durations(filtered), skipped(filtered)) == ([3_000], skipped(events))


async def test_a_reader_that_stops_reading_does_not_hold_up_ingest(api, server):
    # Wide events, so that the sockets' buffers fill and the server has to wait.
    wide = " ".join(f"{'a' * 2_000}{n}: durationMs" for n in range(5))
    query = FEED.replace("calls {", f"calls {{ {wide}")
    sent = range(6_000)
    async with subscribe_sse(api, query, id=server.id, after=await cursor(server)) as feed:
        for start in sent[::100]:
            await server.ingest(numbered(sent[start : start + 100]))
        events = await read_until(feed, sent[-1])
    received = durations(events)
    assert skipped(events) > 0
    assert len(received) + skipped(events) == len(sent)
    assert received == sorted(set(received))


@pytest.mark.parametrize("sent_since", [1, 5])
async def test_a_cursor_into_a_lost_stream_says_so(api, server, valkey, sent_since):
    await publish(server, numbered(range(3)))
    after = await cursor(server)
    await valkey.empty()
    later = range(10, 10 + sent_since)
    await server.ingest(numbered(later))
    async with subscribe(api, FEED, id=server.id, after=after) as feed:
        events = await read_until(feed, later[-1])
    assert durations(events) == list(later)
    assert skipped(events) >= 1


async def send_until_received(server, feed, number):
    """Calls sent just after an outage may still be left out of the feed."""
    reading = asyncio.create_task(read_until(feed, number))
    while not reading.done():
        await server.ingest(numbered([number]))
        await asyncio.wait([reading], timeout=0.2)
    return reading.result()


async def test_the_feed_outlives_a_restart_of_redis(transport, api, server, valkey):
    async with transport(api, FEED, id=server.id, after=await cursor(server)) as feed:
        await server.ingest(numbered([1]))
        await feed.value()
        async with valkey.down():
            assert (await server.ingest(numbered([2])))["accepted"] == 1
            assert await server.totals("calls") == {"calls": 2}
        events = await send_until_received(server, feed, 3)
    assert skipped(events) >= 1
    assert 1 not in durations(events)


async def test_a_hanging_redis_stops_neither_ingest_nor_metrics(api, server, valkey):
    async with subscribe(api, FEED, id=server.id, after=await cursor(server)) as feed:
        await server.ingest(numbered([1]))
        await feed.value()
        with valkey.hanging():
            for _ in range(5):
                assert (await server.ingest(numbered([2])))["accepted"] == 1
            assert await server.totals("calls") == {"calls": 6}
            assert await cursor(server) is None
        events = await send_until_received(server, feed, 3)
    assert durations(events).count(2) + skipped(events) >= 5
    assert 1 not in durations(events)
