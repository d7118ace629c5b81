"""Pages of raw calls."""

import pytest

from tests.support.calls import call, instant

PAGE = """query ($id: ID!, $first: Int!, $after: String, $filter: CallFilter) {
    server(id: $id) { calls(first: $first, after: $after, filter: $filter) {
        nodes { id durationMs } pageInfo { hasNextPage endCursor } } } }"""


async def page(server, first=50, **variables):
    return (await server.admin.value(PAGE, id=server.id, first=first, **variables))["calls"]


async def walk(server, first=50, after=None, filter=None):
    """The durations, which number the calls here, of every page after the cursor."""
    found = await page(server, first, after=after, filter=filter)
    numbers = [node["durationMs"] for node in found["nodes"]]
    if found["pageInfo"]["hasNextPage"]:
        assert len(numbers) == first
        numbers += await walk(server, first, found["pageInfo"]["endCursor"], filter)
    return numbers


@pytest.fixture(scope="module")
async def varied(admin):
    server = await admin.create_server()
    await server.ingest(
        [
            call("a", durationMs=0, clientName="x", sessionId="s", identity="i"),
            call("b", durationMs=1, clientName="x", sessionId="t", outcome="CRASHED"),
            call("a", durationMs=2, clientName="y", sessionId="s", outcome="BAD_ARGS"),
            call("c", durationMs=3, identity="j", isEmpty=True),
        ]
    )
    return server


@pytest.mark.parametrize(
    ("filter", "numbers"),
    [
        ({"tools": [], "clients": [], "outcomes": []}, [3, 2, 1, 0]),
        ({"tools": ["a", "c"]}, [3, 2, 0]),
        ({"clients": ["x"]}, [1, 0]),
        ({"clients": ["unknown"]}, [3]),
        ({"outcomes": ["CRASHED", "BAD_ARGS"]}, [2, 1]),
        ({"outcomes": ["OK"]}, [3, 0]),
        ({"sessionId": "s"}, [2, 0]),
        ({"identity": "j"}, [3]),
        ({"tools": ["a"], "clients": ["x"], "sessionId": "s"}, [0]),
        ({"tools": ["nul\0"]}, []),
        ({"clients": ["absent"]}, []),
        ({"sessionId": "nul\0"}, []),
        ({"identity": "nul\0"}, []),
    ],
)
async def test_filters(varied, filter, numbers):
    assert await walk(varied, 2, filter=filter) == numbers


@pytest.mark.parametrize("first", [1, 4, 12])
async def test_newest_come_first_and_ties_go_by_arrival(server, first):
    seconds = [5, 5, 90_000, 5, 5.000001, 0, 5, 5, 90_000, 0, 5, 5]
    calls = [call(at=instant(3, second), durationMs=n) for n, second in enumerate(seconds)]
    await server.ingest(calls[:6])
    await server.ingest(calls[6:])
    assert await walk(server, first) == sorted(range(12), key=lambda n: (seconds[n], n))[::-1]


async def test_a_cursor_keeps_its_place_while_new_and_late_calls_arrive(server):
    def numbered(*numbers):
        return [call(at=instant(2, n), durationMs=n) for n in numbers]

    await server.ingest(numbered(10, 20, 30, 40))
    cursor = (await page(server, 2))["pageInfo"]["endCursor"]
    await server.ingest(numbered(50, 35, 30, 15))
    assert await walk(server, 2, cursor) == [20, 15, 10]


async def test_a_server_with_no_calls_has_an_empty_page(server):
    assert await page(server) == {
        "nodes": [],
        "pageInfo": {"hasNextPage": False, "endCursor": None},
    }


@pytest.mark.parametrize("cursor", ["nonsense", "é\0", "W10=", "9" * 40, f"{'9' * 30}.1"])
@pytest.mark.parametrize("field", ["calls", "sessions"])
async def test_a_bad_cursor_is_named(varied, field, cursor):
    query = f"""query ($id: ID!, $after: String) {{
        server(id: $id) {{ {field}(after: $after) {{ pageInfo {{ endCursor }} }} }} }}"""
    error = await varied.admin.error(query, id=varied.id, after=cursor)
    assert (error["code"], error["field"]) == ("BAD_INPUT", "after")


async def test_ids_are_unique_across_servers(admin):
    ids = []
    for _ in range(2):
        server = await admin.create_server()
        await server.ingest([call(id="same"), call(id="same", at=instant(3)), call(), call()])
        ids += [node["id"] for node in (await page(server))["nodes"]]
    assert len(set(ids)) == len(ids) == 8
