"""A repeated mutation whose arguments are variables is compiled; any other is executed."""

import secrets

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingest.ways import stored_calls
from tests.support.api import INGEST_CALLS, RESULT
from tests.support.calls import call

texts = st.sampled_from(["a", "b", "é😀", "", " ", "a\0", "\ud800", "x" * 256, "x" * 257])
integers = st.sampled_from([-(2**31), -1, 0, 1, 7, 2**31 - 1])
REQUIRED = {
    "toolName": st.just("search") | texts,
    "startedAt": st.sampled_from(
        ["2024-05-01T10:00:00Z"] * 3
        + ["2024-05-01 12:00:00.123456789+02:00", "2024-05-01T10:00:00", "2019-01-01T00:00:00Z", ""]
    ),
    "durationMs": st.integers(-1, 100) | st.floats(-1, 9e7),
    "outcome": st.sampled_from(["OK", "BAD_ARGS", "TOOL_ERROR", "CRASHED", "RATE_LIMITED"]),
}
OPTIONAL = {
    **dict.fromkeys(["id", "sessionId", "clientName", "argsHash", "identity", "taskId"], texts),
    **dict.fromkeys(["responseBytes", "attempt"], integers),
    "isEmpty": st.booleans(),
}
well_typed = st.fixed_dictionaries(
    REQUIRED, optional={field: values | st.none() for field, values in OPTIONAL.items()}
)
ODD_VALUES = [None, True, 1, 1.0, 1.5, 2**31, 2**53 + 1, 10**400, 1e300, "1", "ok", [], {}]
FIELDS = [*REQUIRED, *OPTIONAL, "tool_name", "extra"]


async def answer(server, query, variables):
    reply = await server.sender.reply(query, **variables)
    return reply.get("data"), {error["extensions"]["code"] for error in reply.get("errors", ())}


async def send_both_ways(bulk, ordinary, calls):
    items = {f"c{index}": item for index, item in enumerate(calls)}
    declared = ", ".join(f"${name}: CallInput!" for name in items)
    listed = ", ".join(f"${name}" for name in items)
    query = f"mutation ({declared}) {{ ingestCalls(calls: [{listed}]) {{ {RESULT} }} }}"
    data, codes = await answer(bulk, INGEST_CALLS, {"calls": calls})
    assert (data, codes) == await answer(ordinary, query, items), calls
    assert codes <= {"BAD_INPUT"}, calls
    return data


async def assert_stored_alike(deployment, *servers):
    first, second = [
        [{**row, "server_id": 0, "commit": 0} for row in await stored_calls(deployment, server)]
        for server in servers
    ]
    assert first == second


@settings(max_examples=40)
@given(calls=st.lists(well_typed, min_size=1, max_size=8))
async def test_well_typed_calls_are_answered_and_stored_alike(admin, shared, calls):
    servers = await admin.create_server(), await admin.create_server()
    assert await send_both_ways(*servers, calls)
    await assert_stored_alike(shared, *servers)


async def test_ill_typed_calls_are_answered_and_stored_alike(admin, shared):
    servers = await admin.create_server(), await admin.create_server()
    odd = [call() | {field: value} for field in FIELDS for value in ODD_VALUES]
    odd += [{name: value for name, value in call().items() if name != gone} for gone in REQUIRED]
    for item in [*odd, None, "call", 1]:
        await send_both_ways(*servers, [call(), item])
    await assert_stored_alike(shared, *servers)


async def test_two_lists_in_one_operation_stay_apart(server):
    query = """mutation ($a: [CallInput!]!, $b: [CallInput!]!) {
        a: ingestCalls(calls: $a) { accepted } b: ingestCalls(calls: $b) { accepted } }"""
    data = await server.sender.data(query, a=[call()] * 2, b=call())
    assert data == {"a": {"accepted": 2}, "b": {"accepted": 1}}


@pytest.mark.parametrize(
    "fields",
    [
        "a: ingestCalls(calls: $c) { __typename n: accepted rejected { __typename field } }",
        "ingestCalls(calls: $c) { accepted } admitCall(toolName: $t) { allowed reason }",
        "ingestCalls(calls: $c) { ... on IngestResult { accepted } duplicates @skip(if: true) }",
        "a: ingestCalls(calls: $c) { accepted } b: ingestCalls(calls: $c) { accepted }",
        "ingestCalls(calls: $c) { rejected { index } rejected { reason } }",
    ],
)
async def test_a_mutation_is_answered_alike_before_and_after_it_is_compiled(admin, server, fields):
    declared = "$c: [CallInput!]!" + (", $t: String!" if "$t" in fields else "")
    for api in (server.sender, admin):
        query = f"mutation M{secrets.token_hex(8)} ({declared}) {{ {fields} }}"
        first, second = [await api.reply(query, c=[call(), call("")], t="a") for _ in range(2)]
        assert first == second
        assert ("errors" in first) == (api is admin)
