"""What the feed carries."""

import asyncio
from itertools import count

import pytest
from gql import GraphQLRequest

from tests.feed.support import (
    FEED,
    FIELDS,
    cursor,
    durations,
    numbered,
    publish,
    read_until,
    skipped,
)
from tests.ingest.held_commits import commits_held
from tests.ingest.ways import TYPED, WIRE, counts
from tests.support.calls import call, instant
from tests.support.deployment import eventually
from tests.support.subscriptions import subscribe, websocket


async def test_calls_sent_to_one_process_reach_a_subscriber_on_another(
    transport, server, elsewhere
):
    reader = elsewhere.using(await elsewhere.create_key("READ", server.id))
    async with transport(reader, FEED, id=server.id, after=await cursor(server)) as feed:
        received = []
        for number, way in enumerate((TYPED, WIRE)):
            sent = numbered([number], sessionId="s", identity="é", clientName="c")
            await way.send(server.sender, sent)
            event = await feed.value()
            assert (durations([event]), event["skipped"]) == ([number], 0)
            received += event["calls"]
    stored = (await server.read(f"calls {{ nodes {{ {FIELDS} }} }}"))["calls"]["nodes"]
    assert received == stored[::-1]


async def test_without_a_cursor_the_feed_starts_now(transport, admin, server):
    await publish(server, numbered([0]))
    async with transport(admin, FEED, id=server.id) as feed:
        first, numbers = asyncio.create_task(feed.value()), count(1)

        async def delivered():
            await server.ingest(numbered([next(numbers)]))
            return first.done()

        await eventually(delivered)
    assert 0 not in durations([first.result()])
    assert first.result()["skipped"] == 0


async def test_only_newly_accepted_calls_of_this_server_appear(admin, server):
    other, after = await admin.create_server(), await cursor(server)
    once = call(id="a", durationMs=1)
    assert counts(await server.ingest([once, once, call(durationMs=-1)])) == (1, 1, 1)
    await other.ingest(numbered([9]))
    await server.ingest([once, call(at=instant(20), durationMs=2)])
    async with subscribe(admin, FEED, id=server.id, after=after) as feed:
        assert durations(await read_until(feed, 2)) == [1, 2]


async def test_a_call_appears_only_after_its_commit(admin, server, shared):
    after = await cursor(server)
    blocked = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1"
    async with subscribe(admin, FEED, id=server.id, after=after) as feed:
        first = asyncio.create_task(feed.value())
        async with commits_held(shared, server):
            sending = asyncio.create_task(server.ingest(numbered([1])))
            await eventually(lambda: shared.sql(blocked, "transactionid"))
            assert await cursor(server) == after
            assert not first.done()
        await sending
        assert durations([await first]) == [1]


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({"tools": ["a", "b"]}, [1, 2]),
        ({"clients": ["c"]}, [2, 3]),
        ({"outcomes": ["CRASHED"]}, [3]),
        ({"sessionId": "s"}, [1, 3]),
        ({"identity": "i"}, [4]),
        ({"tools": ["a", "b"], "clients": ["c"]}, [2]),
    ],
)
async def test_a_filter_picks_what_it_picks_from_stored_calls(admin, server, filter, expected):
    after = await cursor(server)
    matches_all = {"clientName": "c", "outcome": "CRASHED", "sessionId": "s", "identity": "i"}
    await server.ingest(
        [
            call("a", durationMs=1, sessionId="s"),
            call("b", durationMs=2, clientName="c"),
            call("x", durationMs=3, clientName="c", outcome="CRASHED", sessionId="s"),
            call("x", durationMs=4, identity="i"),
            call("a", durationMs=5, **matches_all),
        ]
    )
    async with subscribe(admin, FEED, id=server.id, after=after, filter=filter) as feed:
        events = await read_until(feed, 5)
    assert (durations(events), skipped(events)) == ([*expected, 5], 0)
    query = """query ($id: ID!, $filter: CallFilter) {
        server(id: $id) { calls(filter: $filter) { calls: nodes { durationMs } } } }"""
    stored = await admin.value(query, id=server.id, filter=filter)
    assert sorted(durations([stored["calls"]])) == [*expected, 5]


async def test_after_resumes_with_no_gap_or_repeat(transport, admin, server):
    sent, after, events = range(1_500), await cursor(server), []
    for start in sent[::500]:
        await server.ingest(numbered(sent[start : start + 500]))
        while start + 499 not in durations(events):
            async with transport(admin, FEED, id=server.id, after=after) as feed:
                events.append(await feed.value())
            after = events[-1]["cursor"]
    assert (durations(events), skipped(events)) == (list(sent), 0)


@pytest.mark.parametrize("after", ["nonsense", "-", "9" * 5_000], ids=["word", "dash", "long"])
async def test_a_bad_cursor_is_named(admin, server, after):
    async with subscribe(admin, FEED, id=server.id, after=after) as feed:
        error = await feed.error()
    assert (error["code"], error["field"]) == ("BAD_INPUT", "after")


async def test_queries_over_one_websocket_see_new_figures(admin, server):
    query = GraphQLRequest(
        f'{{ server(id: "{server.id}") {{ metrics {{ totals {{ calls }} }} }} }}'
    )
    async with websocket(admin) as session:
        for sent in range(3):
            assert (await session.execute(query))["server"]["metrics"]["totals"]["calls"] == sent
            await server.ingest([call()])
