import asyncio

import pytest

from tests.ingest.held_commits import commits_held
from tests.ingest.ways import (
    TYPED,
    WIRE,
    counts,
    error_code,
    faults,
    notes,
    stored_calls,
    through,
    wire_item,
)
from tests.support.calls import call, instant


async def test_rows_counters_and_sessions_are_in_one_commit_before_the_reply(way, server, shared):
    result = await way.send(server.sender, [call(sessionId=name) for name in "aab"])
    tables = ("calls", "sessions", "tool_hours", "tool_days", "client_days")
    each = (f"SELECT xmin::text FROM {table} WHERE server_id = $1" for table in tables)
    assert len(await shared.sql(" UNION ".join(each), int(server.id))) == 1
    assert counts(result) == (3, 0, 0)
    assert len(await stored_calls(shared, server)) == 3
    assert await server.totals("calls sessions") == {"calls": 3, "sessions": 2}


async def test_a_repeat_counts_once_within_and_across_batches(way, server, shared):
    a, b, c = (call(id=name, sessionId=name) for name in "abc")
    assert counts(await way.send(server.sender, [a, b, a])) == (2, 1, 0)
    assert counts(await way.send(server.sender, [b, c, call("")])) == (1, 1, 1)
    assert counts(await way.send(server.sender, [a, b, c])) == (0, 3, 0)
    assert await server.totals("calls sessions") == {"calls": 3, "sessions": 3}
    assert len(await stored_calls(shared, server)) == 3
    assert await notes(shared, server) == {"EMPTY_TEXT": 1}


async def test_a_repeat_is_the_same_server_id_and_instant(way, server, admin):
    first = call(id="a", at=instant(2))
    await way.send(server.sender, [first])
    respelled = first | {"startedAt": first["startedAt"].replace("+00:00", "Z")}
    for other_way in (TYPED, WIRE):
        assert counts(await other_way.send(server.sender, [respelled])) == (0, 1, 0)
    assert counts(await way.send(server.sender, [call(id="a", at=instant(3))])) == (1, 0, 0)
    assert counts(await way.send((await admin.create_server()).sender, [first])) == (1, 0, 0)


async def test_calls_without_an_id_are_never_merged(way, server):
    for _ in range(2):
        assert counts(await way.send(server.sender, [call(), call()])) == (2, 0, 0)
    assert await server.totals("calls") == {"calls": 4}


async def test_two_processes_given_the_same_calls_count_them_once(way, server, small):
    senders = (server.sender, through(small, server))
    for turn in range(5):
        calls = [call(f"t{n % 3}", id=f"{turn}-{n}", sessionId=f"s{n % 7}") for n in range(100)]
        results = await asyncio.gather(*map(way.send, senders, (calls, calls[::-1])))
        assert sorted(map(counts, results)) == [(0, 100, 0), (100, 0, 0)]
    assert await server.totals("calls sessions") == {"calls": 500, "sessions": 7}


async def test_overload_is_refused_and_the_rest_share_a_commit_despite_bad_items(
    way, server, small, shared
):
    sender = through(small, server)
    async with commits_held(shared, server):
        # Five of these fill the queue, so the sixth's refusal shows that they are all waiting.
        batches = [[call(durationMs=-1), call(id=str(n))] for n in range(6)]
        requests = [asyncio.create_task(way.post(sender, batch)) for batch in batches]
        (first,), waiting = await asyncio.wait(requests, return_when=asyncio.FIRST_COMPLETED)
    refusal = first.result()
    assert (refusal.status_code, error_code(refusal)) == (429, "LIMIT_EXCEEDED")
    assert int(refusal.headers["Retry-After"]) >= 1

    for result in map(way.result, await asyncio.gather(*waiting)):
        assert counts(result) == (1, 0, 1)
        assert faults(result) == [(0, way.spell("durationMs"), "OUT_OF_RANGE")]
    assert len({row["commit"] for row in await stored_calls(shared, server)}) <= 2
    assert await notes(shared, server) == {"OUT_OF_RANGE": 5}

    assert counts(await way.send(sender, batches[requests.index(first)])) == (1, 0, 1)
    assert await server.totals("calls") == {"calls": 6}


async def test_a_value_of_the_wrong_graphql_type_fails_the_operation(server):
    response = await TYPED.post(server.sender, [call(), call(durationMs="slow")])
    assert error_code(response) == "BAD_INPUT"
    assert "durationMs" in response.text
    assert await server.totals("calls") == {"calls": 0}


async def test_content_is_neither_stored_nor_logged(server, admin, shared):
    content = dict.fromkeys(["arguments", "result", "prompt", "error", "stack"], "PRIVATE-TEXT")
    batch = [wire_item(call(sessionId="VISIBLE-TEXT") | content), {"v": 1, **content}]
    assert counts(WIRE.result(await server.sender.post(WIRE.path, {"batch": batch}))) == (1, 0, 1)
    assert error_code(await TYPED.post(server.sender, [call() | content])) == "BAD_INPUT"

    tables = await shared.sql(
        "SELECT table_name FROM information_schema.columns "
        "WHERE table_schema = 'public' AND column_name = 'server_id'"
    )
    each = (f"SELECT t::text FROM {table} t WHERE server_id = {server.id}" for (table,) in tables)
    stored = str([row[0] for row in await shared.sql(" UNION ALL ".join(each))])
    assert "VISIBLE-TEXT" in stored
    assert "PRIVATE-TEXT" not in stored + admin.running.log


@pytest.mark.parametrize(
    ("holder", "code", "status"),
    [("nobody", "UNAUTHENTICATED", 401), ("admin", "FORBIDDEN", 403)],
)
async def test_only_an_ingest_key_may_send(way, admin, holder, code, status):
    response = await way.post(admin if holder == "admin" else admin.using(None), [call()])
    assert error_code(response) == code
    assert response.status_code == (status if way is WIRE else 200)
