"""Every argument in the schema is given odd values, so that a new one is covered too."""

import math
import random
from base64 import urlsafe_b64encode
from collections import deque

import msgspec
import pytest
from graphql import (
    build_client_schema,
    get_introspection_query,
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_object_type,
    is_required_argument,
)

from tests.api.test_roles import fill
from tests.faults import odd
from tests.support.calls import day, instant
from tests.support.subscriptions import subscribe_sse

_EDGES = [0, 1, -1, 2**31 - 1, 2**31, 2**56, 2**62, -(2**63), 2**64 - 1, 1e308, "\0", "a", None]
_PLACES = [*_EDGES, *([one, other] for one in _EDGES for other in (0, one))]
CURSORS = [urlsafe_b64encode(msgspec.msgpack.encode(place)).decode() for place in _PLACES]
ODD = {
    "Int": odd.NUMBERS[:7],
    "BigInt": [*odd.NUMBERS, "a"],
    "Float": odd.NUMBERS,
    "Boolean": [True, False],
    "String": odd.WORDS,
    "ID": odd.IDS + odd.WORDS[:5],
    "Date": [*odd.DAYS, 1, "\0"],
    "DateTime": [*odd.INSTANTS, "\0", ""],
}
# All of them take several times as long as the rest of this folder's fuzzing.
SHARE_TRIED = 0.25
NAME = "ours"
SENDERS_FIELDS = ("ingest", "registerTools", "admitCall")


def paths_to_arguments(root):
    """For each field that has arguments, the shortest path to it as (name, field) pairs."""
    pending, seen = deque([(root, ())]), {root}
    while pending:
        kind, path = pending.popleft()
        for step in kind.fields.items():
            if step[1].args:
                yield (*path, step)
            if is_object_type(inner := get_named_type(step[1].type)) and inner not in seen:
                seen.add(inner)
                pending.append((inner, (*path, step)))


def plain_value(name, kind, known):
    """One that passes, so that the odd value beside it is reached."""
    kind = get_nullable_type(kind)
    if name in known:
        return known[name]
    if is_list_type(kind):
        return [plain_value(name, kind.of_type, known)]
    if is_input_object_type(kind):
        return required_values(kind.fields, known)
    if is_enum_type(kind):
        return next(iter(kind.values))
    return known[kind.name]


def required_values(members, known):
    return {
        name: plain_value(name, member.type, known)
        for name, member in members.items()
        if is_required_argument(member)
    }


def odd_values(name, kind, known):
    kind = get_nullable_type(kind)
    yield None
    if is_list_type(kind):
        yield []
        yield from ([value] * 2 for value in odd_values(name, kind.of_type, known))
    elif is_input_object_type(kind):
        plain = required_values(kind.fields, known)
        for member, field in kind.fields.items():
            yield from (plain | {member: one} for one in odd_values(member, field.type, known))
    elif is_enum_type(kind):
        yield from kind.values
    else:
        yield from ODD[kind.name] + (CURSORS if name == "after" else [])


def selection(kind, depth=2):
    """Every field that needs no argument, so that lazy ones run too."""
    if is_leaf_type(kind := get_named_type(kind)):
        return ""
    fields = [
        name + selection(field.type, depth - 1)
        for name, field in kind.fields.items()
        if not any(map(is_required_argument, field.args.values()))
        and (is_leaf_type(get_named_type(field.type)) or (depth > 1 and kind.name != "Server"))
    ]
    return f" {{ __typename {' '.join(fields)} }}"


def operations(keyword, path, known):
    """Each has one odd value among the arguments of the path's last field."""
    *way, (last_name, last) = path
    known = known | known.get(last_name, {})
    for name, argument in last.args.items():
        declared, plain, opened = [], {}, []
        for level, (field_name, field) in enumerate(path):
            given = required_values(field.args, known | known.get(field_name, {}))
            given |= {name: None} if level == len(way) else {}
            plain |= {f"{one}{level}": value for one, value in given.items()}
            declared += [f"${one}{level}: {field.args[one].type}" for one in given]
            passed = ", ".join(f"{one}: ${one}{level}" for one in given)
            opened.append(f"{field_name}({passed})" if passed else field_name)
        body = " { ".join(opened) + selection(last.type) + " }" * len(way)
        query = f"{keyword} ({', '.join(declared)}) {{ {body} }}"
        for value in odd_values(name, argument.type, known):
            yield query, plain | {f"{name}{len(way)}": value}


@pytest.fixture(scope="module")
async def world(new_deployment):
    """No worker runs, so nothing is sent to any channel."""
    async with (
        new_deployment() as deployment,
        deployment.serve(allowed_destinations="127.0.0.1") as admin,
    ):
        server = await admin.create_server()
        rule_id, (*_, incident_id) = await fill(deployment, server, NAME)
        url = "http://127.0.0.1:9/"
        create = f'createChannel(kind: WEBHOOK, name: "a", url: "{url}") {{ channel {{ id }} }}'
        channel_id = (await admin.value(f"mutation {{ {create} }}"))["channel"]["id"]
        known = {
            "String": NAME,
            "ID": server.id,
            "Int": 1,
            "Float": 0.5,
            "Date": str(day(2)),
            "DateTime": instant(12, 0).isoformat(),
            "incident": {"id": incident_id},
            "updateAlertRule": {"id": rule_id},
            "updateChannel": {"id": channel_id},
            "eraseIdentity": {"identity": "nobody"},
        }
        schema = build_client_schema(await admin.data(get_introspection_query()))
        yield server, schema, known


@pytest.mark.parametrize("keyword", ["query", "mutation"])
async def test_odd_arguments_are_no_internal_error(world, keyword):
    server, schema, known = world
    failures, answered, rng = {}, 0, random.Random(1)
    for path in paths_to_arguments(getattr(schema, f"{keyword}_type")):
        if keyword == "mutation" and len(path) > 1:
            continue
        api = server.sender if path[0][0].startswith(SENDERS_FIELDS) else server.admin
        every = list(operations(keyword, path, known))
        for query, variables in rng.sample(every, math.ceil(len(every) * SHARE_TRIED)):
            response = await api.post("/graphql", {"query": query, "variables": variables})
            answered += "errors" not in response.json()
            if not odd.is_answered(response):
                failures[".".join(name for name, _ in path)] = str(variables)[:300]
    assert not failures, failures
    assert answered > 100


async def test_odd_feed_cursors(world):
    server, _, _ = world
    query = """subscription ($id: ID!, $after: String) {
        callFeed(serverId: $id, after: $after) { __typename } }"""
    for after in ["\0", "a", "1-" + "9" * 30, "9" * 5_000, "\u00b2-\u00b2", "-1"]:
        async with subscribe_sse(server.admin, query, id=server.id, after=after) as feed:
            assert (await feed.error())["code"] == "BAD_INPUT"
