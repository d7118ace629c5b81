"""Whatever a sender or a file holds, the answer is prompt and is never an internal error."""

import copy
import gzip
import io
import json
from contextlib import suppress

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import BadInput, LimitExceeded
from app.domain.text import is_storable, storable
from app.ingest.decoding import check_value_count, decode_json
from app.settings import Settings
from app.transfer.importer import Importer
from tests.faults.odd import SHAPES, TEXTS, assert_answered
from tests.ingest.ways import TYPED, WIRE, wire_item
from tests.otlp.test_fuzz import places
from tests.support.api import INGEST_MODEL_CALLS, INGEST_TASKS, REGISTER_TOOLS
from tests.support.calls import call, instant

NOW = instant(1).isoformat()
SHARED = {"id": "a", "identity": "i", "sessionId": "s", "taskId": "t", "attempt": 1}
CALL = call(clientName="c", responseBytes=1, isEmpty=False, argsHash="h", **SHARED)
TASK = {"id": "t", "identity": "i", "endedAt": NOW, "outcome": "RESOLVED"}
MODEL_CALL = {"startedAt": NOW, "inputTokens": 1, "outputTokens": 1, "model": "m", **SHARED}
TOOL = {"name": "search", "schemaBytes": 1}
STARTUP = {"v": 1, "type": "startup", "tools": [{"name": "search", "schema_bytes": 1}]}
ADMIT = """mutation ($tool: String!, $who: String, $session: String) {
    admitCall(toolName: $tool, identity: $who, sessionId: $session) { __typename } }"""
REQUESTS = [
    (WIRE.path, {"batch": [wire_item(CALL), STARTUP]}),
    (TYPED.path, TYPED.body([CALL]) | {"operationName": None, "extensions": {}}),
    (TYPED.path, {"query": INGEST_TASKS, "variables": {"tasks": [TASK]}}),
    (TYPED.path, {"query": INGEST_MODEL_CALLS, "variables": {"modelCalls": [MODEL_CALL]}}),
    (TYPED.path, {"query": REGISTER_TOOLS, "variables": {"tools": [TOOL]}}),
    (TYPED.path, {"query": ADMIT, "variables": {"tool": "a", "who": "b", "session": "c"}}),
]
ENVELOPE = {"query": "query a { __typename }", "variables": {}, "operationName": "a"}
ENVELOPE |= {"extensions": {}}
CHANGES = st.lists(st.tuples(st.integers(0, 999), st.binary(max_size=3)), min_size=1, max_size=3)


@pytest.fixture(scope="module")
async def target(admin):
    return await admin.create_server()


@pytest.fixture(scope="module")
def http(target):
    headers = {"authorization": f"Bearer {target.sender.key}", "content-type": "application/json"}
    options = {"timeout": 20, "trust_env": False, "headers": headers}
    with httpx.Client(base_url=target.sender.url, **options) as client:
        yield client


def with_odd_part(document, place, shape):
    holder = [copy.deepcopy(document)]
    everywhere = list(places(holder))
    parent, key = everywhere[place % len(everywhere)]
    parent[key] = shape
    return json.dumps(holder[0]).replace("Infinity", "1e999").encode()


def mutated(body, changes):
    body = bytearray(body)
    for place, replacement in changes:
        body[place % len(body) : place % len(body) + 1] = replacement
    return bytes(body)


@settings(max_examples=400)
@given(st.sampled_from(REQUESTS), st.integers(0, 99), SHAPES, st.booleans())
def test_a_request_with_one_odd_part(http, request_, place, shape, ordinary):
    path, body = request_
    if ordinary and "query" in body:
        # A directive keeps it from being prepared.
        body = body | {"query": body["query"].replace("accepted", "accepted @skip(if: false)")}
    assert_answered(http.post(path, content=with_odd_part(body, place, shape)))


@settings(max_examples=150)
@given(st.sampled_from(REQUESTS), CHANGES, st.booleans())
def test_mutated_bytes(http, request_, changes, zipped):
    path, body = request_[0], json.dumps(request_[1]).encode()
    body = mutated(gzip.compress(body, mtime=0) if zipped else body, changes)
    headers = {"content-encoding": "gzip" if zipped else "identity"}
    assert_answered(http.post(path, content=body, headers=headers))


@settings(max_examples=250)
@given(
    st.integers(0, 4),
    SHAPES,
    st.sampled_from(["*/*", "text/event-stream", "text/html", "multipart/mixed;boundary=graphql"]),
    st.sampled_from(["application/json"] * 4 + ["", ";=;", "multipart/form-data", "text/plain"]),
    st.sampled_from(["POST", "POST", "GET", "PUT"]),
)
def test_odd_envelopes(http, place, shape, accept, content_type, method):
    body, parameters = with_odd_part(ENVELOPE, place, shape), {}
    if method == "GET":
        name = list(ENVELOPE)[place % len(ENVELOPE)]
        parameters = {"query": ENVELOPE["query"], name: json.dumps(shape)}
    headers = {"accept": accept, "content-type": content_type}
    assert_answered(
        http.request(method, "/graphql", content=body, params=parameters, headers=headers)
    )


@given(st.lists(TEXTS), st.integers(1, 10))
def test_marks_inside_text_are_not_counted_as_values(texts, spare):
    body = json.dumps([f'{text},"[{{\\' for text in texts]).encode()
    check_value_count(body, max(len(texts), 1) + spare)
    with pytest.raises(LimitExceeded):
        check_value_count(body, max(len(texts), 1))


@given(st.lists(st.sampled_from(["\ud800", "\udc00", "\\", "u", "d800", "\N{GRINNING FACE}"])))
def test_only_lone_surrogates_are_replaced(pieces):
    body = json.dumps("".join(pieces))
    assert decode_json(body) == storable(json.loads(body))


LINES = st.builds(
    with_odd_part,
    st.sampled_from([CALL, wire_item(CALL), TASK, MODEL_CALL, TOOL]),
    st.integers(0, 99),
    SHAPES,
)


@settings(max_examples=60)
@given(st.lists(LINES | st.builds(mutated, LINES, CHANGES), max_size=30), CHANGES, st.booleans())
async def test_import(shared, target, lines, changes, damaged):
    content, problems = b"\n".join([*lines, json.dumps(call(id="good")).encode()]), []
    importer = Importer(shared.db, int(target.id), Settings())
    if damaged:
        with suppress(BadInput):
            zipped = mutated(gzip.compress(content, mtime=0), changes)
            await importer.load(io.BufferedReader(io.BytesIO(zipped)), problems.extend)
    else:
        await importer.load(io.BufferedReader(io.BytesIO(content)), problems.extend)
        assert importer.accepted + importer.duplicates >= 1
    assert all(is_storable(message) for _, message in problems)
