"""Sessions, and their calls in order."""

import random

import pytest

from tests.support import model
from tests.support.calls import call, day, days, instant

CALLS = """query ($id: ID!, $first: Int!, $after: String) { server(id: $id) {
    session(sessionId: "s") { calls(first: $first, after: $after) {
        nodes { responseBytes retried miss } pageInfo { hasNextPage endCursor } } } } }"""
SESSIONS = """query ($id: ID!, $after: String, $filter: SessionFilter) { server(id: $id) {
    sessions(first: 1, after: $after, filter: $filter) {
        nodes { sessionId } pageInfo { hasNextPage endCursor } } } }"""


async def nodes(server, query, *path, after=None, **variables):
    page = await server.admin.value(query, id=server.id, after=after, **variables)
    for step in path:
        page = page[step]
    if not page["pageInfo"]["hasNextPage"]:
        return page["nodes"]
    after = page["pageInfo"]["endCursor"]
    return page["nodes"] + await nodes(server, query, *path, after=after, **variables)


@pytest.mark.parametrize("first", [1, 3, 100])
async def test_calls_are_in_order_and_marked_wherever_a_page_ends(server, first):
    dice = random.Random(first)
    sent = [
        call(
            dice.choice("abc"),
            instant(3, 86_300 + 10 * dice.randrange(20)),
            sessionId=dice.choice("ssst"),
            argsHash=dice.choice([None, "x", "y"]),
            durationMs=dice.choice([0, 15_000]),
            outcome=dice.choice(["OK", "OK", "OK", "BAD_ARGS"]),
            responseBytes=n,
        )
        for n in range(40)
    ]
    await server.ingest(sent)
    assert await nodes(server, CALLS, "session", "calls", first=first) == [
        {"responseBytes": one.size, "retried": one.retried, "miss": one.miss}
        for one in model.load(sent, day(1))
        if one.session == "s"
    ]


async def test_sessions_are_newest_first_and_filter_by_their_earliest_call(server):
    await server.ingest([call(at=instant(1), sessionId="old", clientName="y"), call()])
    await server.ingest([call(at=instant(4), sessionId="old", clientName="x", identity="i")])
    await server.ingest([call(sessionId=name, clientName="y") for name in ("tie", "tied")])

    async def listed(**filter):
        found = await nodes(server, SESSIONS, "sessions", filter=filter)
        return [one["sessionId"] for one in found]

    assert await listed() in (["tie", "tied", "old"], ["tied", "tie", "old"])
    for filter in {"clients": ["x"]}, {"identity": "i"}, {"range": days(4)}:
        assert await listed(**filter) == ["old"]
    answer = await server.read(
        'session(sessionId: "old") { callCount lastCallAt } none: session(sessionId: "?") { id }'
    )
    old = {"callCount": 2, "lastCallAt": instant(1).isoformat()}
    assert answer == {"session": old, "none": None}
