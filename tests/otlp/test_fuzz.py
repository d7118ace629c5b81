"""Whatever the body holds, the answer is prompt, and is 200 or 400."""

import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.otlp.spans import JSON, PROTOBUF, agent_span, as_json, request, tool_span

ATTRIBUTES = {
    "gen_ai.tool.call.arguments": {"a": [1, 2.5]},
    "gen_ai.tool.call.result": "[]",
    "gen_ai.usage.input_tokens": 5,
    "firstcall.attempt": 1,
}
OPERATIONS = ("execute_tool", "chat", "invoke_agent")
EVENT = {"attributes": [{"key": "exception.type", "value": {"string_value": "Error"}}]}
VALID = request(
    [tool_span(ATTRIBUTES, failed=True, events=[EVENT])]
    + [agent_span(operation, ATTRIBUTES) for operation in OPERATIONS]
)
KEYS = [*ATTRIBUTES, "error.type", "rpc.status_code", "user.id", "session.id"] + [
    f"firstcall.{name}"
    for name in ("outcome", "task_id", "identity", "is_empty", "response_bytes", "output_tokens")
]
ODD = ["NaN", "1e999", "9" * 5_000, "-1", "null", " ok ", "\0", '"\\ud800"', "failed", str(2**63)]
SCALARS = st.one_of(
    st.sampled_from(ODD), st.text(), st.booleans(), st.floats(), st.integers(-(2**63), 2**63 - 1)
)
SHAPES = st.recursive(
    SCALARS | st.none() | st.integers() | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
quick = settings(max_examples=120)


@pytest.fixture(scope="module")
async def senders(admin):
    return [(await admin.create_server(kind)).sender for kind in ("MCP_SERVER", "AGENT")]


@pytest.fixture(scope="module")
def post(senders):
    def post(encoding, body, allowed=(200, 400)):
        for sender in senders:
            headers = {"authorization": f"Bearer {sender.key}", "content-type": encoding.media_type}
            response = http.post(f"{sender.url}/v1/traces", content=body, headers=headers)
            assert response.status_code in allowed

    with httpx.Client(timeout=20, trust_env=False) as http:
        yield post


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@quick
@given(st.sampled_from([PROTOBUF, JSON]), st.binary())
def test_random_bytes(post, encoding, body):
    post(encoding, body)


@quick
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), min_size=1, max_size=4))
def test_mutated_protobuf(post, changes):
    body = bytearray(PROTOBUF.encode(VALID))
    for thousandths, byte in changes:
        body[len(body) * thousandths // 1_000] = byte
    post(PROTOBUF, bytes(body))


@quick
@given(st.integers(0, len(list(places(as_json(VALID)))) - 1), SHAPES)
def test_json_with_one_odd_part(post, place, shape):
    document = as_json(VALID)
    node, key = list(places(document))[place]
    node[key] = shape
    post(JSON, json.dumps(document).encode())


@quick
@given(
    st.sampled_from([PROTOBUF, JSON]),
    st.dictionaries(st.sampled_from(KEYS), SCALARS | st.lists(SCALARS, max_size=2), max_size=3),
    st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(
            ["start_time_unix_nano", "end_time_unix_nano"], st.integers(0, 2**64 - 1)
        ),
    ),
)
def test_odd_values_never_fail_the_request(post, encoding, attributes, times):
    spans = [agent_span(operation, attributes, **times) for operation in OPERATIONS]
    post(encoding, encoding.encode(request([*spans, tool_span(attributes, **times)])), [200])


def wrapped(body, *fields):
    for field in fields:
        size, prefix = len(body), bytearray([field << 3 | 2])
        while size > 127:
            prefix.append(size & 127 | 128)
            size >>= 7
        body = bytes([*prefix, size]) + body
    return body


@pytest.mark.parametrize("depth", [30, 90, 200, 300, 5_000])
def test_deep_nesting(post, depth):
    value = '{"arrayValue":{"values":[' * depth + "{}" + "]}}" * depth
    text = json.dumps(as_json(VALID)).replace('{"stringValue": "[]"}', value)
    assert value in text
    post(JSON, text.encode())
    post(PROTOBUF, wrapped(b"", *[1, 5] * depth, 2, 9, 2, 2, 1), [200])
