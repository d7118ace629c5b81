"""How much one operation, and one key, may ask for."""

import asyncio
from contextlib import asynccontextmanager

import asyncpg
import pytest
from graphql import get_introspection_query

from tests.ingest.ways import TYPED, WIRE, counts, error_code
from tests.support.calls import call
from tests.support.valkey import private_valkey

SET_RATE_LIMIT = """mutation ($id: ID!, $limit: Int) {
    setRateLimit(keyId: $id, eventsPerMinute: $limit) { id } }"""


def fragment_bomb(root, on, leaf, levels=40):
    doubling = (f"fragment F{n} on {on} {{ ...F{n + 1} ...F{n + 1} }}" for n in range(levels))
    return f"{root} {' '.join(doubling)} fragment F{levels} on {on} {{ {leaf} }}"


def aliased(field, times):
    return " ".join(f"a{n}: {field}" for n in range(times))


TOO_LARGE = {
    "depth": "{ __schema { queryType { " + "ofType { " * 40 + "name" + " }" * 43,
    "aliases": f"{{ {aliased('__typename', 2_000)} }}",
    "tokens": f"{{ server(id: [{'1 ' * 40_000}]) {{ id }} }}",
    "repeated fields": f"{{ {'servers { id } ' * 3_000} }}",
    "fragment bomb": fragment_bomb("{ ...F0 }", "Query", "__typename"),
    "introspection bomb": fragment_bomb("{ __schema { ...F0 } }", "__Schema", "description"),
    "unused fragment bomb": fragment_bomb("{ __typename }", "Query", "__typename"),
}


@pytest.mark.parametrize("query", TOO_LARGE.values(), ids=TOO_LARGE)
async def test_too_large_an_operation_is_refused(admin, query):
    assert (await admin.error(query))["code"] == "LIMIT_EXCEEDED"


async def test_an_answer_that_costs_too_much_is_refused(server):
    await server.ingest([call()] * 1_000)
    page = f"calls(first: 1000) {{ nodes {{ {aliased('toolName', 50)} }} }}"
    assert len((await server.read(page))["calls"]["nodes"]) == 1_000
    pages = aliased("calls(first: 1000) { nodes { ...Call } }", 190)
    fields = "id toolName clientName startedAt durationMs outcome sessionId identity isEmpty"
    query = f"""{{ server(id: "{server.id}") {{ {pages} }} }}
        fragment Call on Call {{ {fields} responseBytes attempt argsFingerprint }}"""
    error = await server.admin.error(query)
    assert error["code"] == "LIMIT_EXCEEDED"
    assert "cost" in error["message"]


async def test_a_query_too_deep_to_parse_is_refused(admin):
    error = await admin.error("{ a " * 5_000 + "}" * 5_000)
    assert error["code"] in ("BAD_INPUT", "LIMIT_EXCEEDED")
    assert "nested too deeply" in error["message"]


async def test_a_fragment_cycle_is_refused(admin):
    error = await admin.error("{ ...A } fragment A on Query { ...B } fragment B on Query { ...A }")
    assert error["code"] in ("BAD_INPUT", "LIMIT_EXCEEDED")


async def test_the_standard_introspection_query_passes(admin):
    query = get_introspection_query(specified_by_url=True, input_value_deprecation=True)
    assert "Subscription" in {type["name"] for type in (await admin.value(query))["types"]}


@pytest.mark.parametrize("field", ["calls", "sessions"])
async def test_page_sizes(admin, server, field):
    query = f"""query ($id: ID!, $first: Int!) {{
        server(id: $id) {{ {field}(first: $first) {{ nodes {{ id }} }} }} }}"""
    assert await admin.value(query, id=server.id, first=1_000) == {field: {"nodes": []}}
    assert (await admin.error(query, id=server.id, first=1_001))["code"] == "LIMIT_EXCEEDED"
    assert (await admin.error(query, id=server.id, first=-1))["code"] == "BAD_INPUT"


@pytest.mark.parametrize("depth", [500, 100_000])
async def test_deeply_nested_json_is_refused(admin, depth):
    query = "query ($id: ID!) { server(id: $id) { id } }"
    body = f'{{"query": "{query}", "variables": {{"id": {"[" * depth}{"]" * depth}}}}}'
    response = await admin.post("/graphql", body.encode())
    assert error_code(response) in ("BAD_INPUT", "LIMIT_EXCEEDED")


@pytest.fixture(scope="module")
async def valkey(data_dir):
    async with private_valkey(data_dir) as valkey:
        yield valkey


@pytest.fixture(scope="module")
async def pair(shared, admin, valkey):
    """Two processes on a private Valkey. The second gives a statement one second."""
    async with (
        shared.serve(redis_url=valkey.url) as first,
        shared.serve(redis_url=valkey.url, statement_timeout_seconds=1) as second,
    ):
        yield first, second


@asynccontextmanager
async def calls_locked(deployment):
    connection = await asyncpg.connect(deployment.database_url)
    try:
        async with connection.transaction():
            await connection.execute("LOCK TABLE calls")
            yield
    finally:
        await connection.close()


async def test_a_statement_that_takes_too_long_is_unavailable(pair, server, shared):
    query = f'{{ server(id: "{server.id}") {{ calls {{ nodes {{ id }} }} }} }}'
    async with calls_locked(shared), asyncio.timeout(10):
        assert (await pair[1].error(query))["code"] == "UNAVAILABLE"
    assert await pair[1].value(query) == {"calls": {"nodes": []}}


async def limited_key(server, limit):
    query = """mutation ($id: ID) {
        createKey(role: INGEST, name: "limited", serverId: $id) { secret key { id } } }"""
    made = await server.admin.value(query, id=server.id)
    await server.admin.data(SET_RATE_LIMIT, id=made["key"]["id"], limit=limit)
    return made["key"]["id"], made["secret"]


@pytest.mark.parametrize("way", [TYPED, WIRE], ids=["typed", "wire"])
async def test_processes_share_a_keys_rate_limit(pair, server, way):
    _, secret = await limited_key(server, 3)
    first, second = (api.using(secret) for api in pair)
    assert counts(await way.send(first, [call()] * 3)) == (3, 0, 0)
    response = await way.post(second, [call()] * 3)
    assert (response.status_code, error_code(response)) == (429, "LIMIT_EXCEEDED")
    assert 1 <= int(response.headers["Retry-After"]) <= 60
    assert await server.totals("calls") == {"calls": 3}


async def test_a_key_has_no_rate_limit_until_one_is_set(server):
    for _ in range(3):
        assert counts(await server.ingest([call()] * 2_000)) == (2_000, 0, 0)


async def test_a_rate_limit_can_be_lifted_but_only_by_an_admin(admin, server):
    key_id, secret = await limited_key(server, 1)
    sender = admin.using(secret)
    await WIRE.send(sender, [call()])
    assert (await sender.error(SET_RATE_LIMIT, id=key_id, limit=None))["code"] == "FORBIDDEN"
    assert (await admin.error(SET_RATE_LIMIT, id=key_id, limit=0))["code"] == "BAD_INPUT"
    assert (await WIRE.post(sender, [call()])).status_code == 429
    await admin.data(SET_RATE_LIMIT, id=key_id, limit=None)
    assert counts(await WIRE.send(sender, [call()])) == (1, 0, 0)


async def test_calls_get_through_while_redis_is_down(pair, server, valkey):
    _, secret = await limited_key(server, 1)
    async with valkey.down():
        for way in (TYPED, WIRE):
            assert counts(await way.send(pair[0].using(secret), [call()])) == (1, 0, 0)
