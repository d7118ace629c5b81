import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

from tests.ingest.ways import WIRE, counts, error_code, faults, registered, tool_figure, wire_item
from tests.support.calls import call

CAPTURES = Path(__file__).parents[1] / "captures"


async def send(server, *batch):
    return WIRE.result(await server.sender.post(WIRE.path, {"batch": batch}))


def startup(**sizes):
    tools = [{"name": name, "schema_bytes": size} for name, size in sizes.items()]
    return {"v": 1, "type": "startup", "tools": tools}


@pytest.mark.parametrize(
    ("capture", "calls", "tools"),
    [
        ("a-mcpulse-stdio-legacy", 8, 5),
        ("a-mcpulse-stdio-2026", 8, 0),
        ("a-mcpulse-http-three-clients", 24, 5),
        ("a-mcpulse-edge", 5, 0),
        ("a-mcpulse-burst-ack5s", 1_029, 5),
    ],
)
async def test_recorded_sdk_traffic_is_counted(server, capture, calls, tools):
    sent = []
    for file in sorted((CAPTURES / capture).iterdir()):
        body = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        batch = json.loads(body)["batch"]
        assert counts(WIRE.result(await server.sender.post(WIRE.path, body))) == (len(batch), 0, 0)
        sent += [item for item in batch if item["type"] == "call"]

    recorded = {"from": "2027-01-04", "to": "2027-01-04"}
    outcomes = Counter(item["outcome"] for item in sent)
    assert await server.totals("calls sessions badArgs toolErrors crashes", recorded) == {
        "calls": calls,
        "sessions": 1,
        "badArgs": outcomes["bad_args"],
        "toolErrors": outcomes["tool_error"],
        "crashes": outcomes["crashed"],
    }
    by_tool = Counter(await tool_figure(server, range=recorded))
    assert by_tool == Counter(item["tool_name"] for item in sent)
    assert len(await registered(server)) == tools


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("v", 2),
        ("v", None),
        ("type", "metric"),
        ("outcome", "fine"),
        ("outcome", ""),
        ("outcome", "\ud800"),
        ("tool_name", None),
        ("started_at", 1_700_000_000),
        ("duration_ms", "10"),
        ("response_bytes", 2**70),
        ("is_empty", "no"),
    ],
    ids=ascii,
)
async def test_a_malformed_item_is_rejected_alone(server, field, value):
    good = wire_item(call())
    result = await send(server, good, good | {field: value}, good)
    assert counts(result) == (2, 0, 1)
    assert faults(result) == [(1, field, "MALFORMED")]


async def test_indexes_are_places_in_the_batch(server):
    good, bad = wire_item(call()), wire_item(call(""))
    result = await send(server, None, startup(a=1), bad, {"v": 1, "type": "call"}, good)
    assert counts(result) == (2, 0, 3)
    assert faults(result) == [
        (0, None, "MALFORMED"),
        (2, "tool_name", "EMPTY_TEXT"),
        (3, "tool_name", "MALFORMED"),
    ]


async def test_a_number_too_large_for_a_double_costs_only_its_call(server):
    body = json.dumps(WIRE.body([call(durationMs=123.25), call()])).replace("123.25", "1e999")
    result = WIRE.result(await server.sender.post(WIRE.path, body.encode()))
    assert faults(result) == [(0, "duration_ms", "OUT_OF_RANGE")]
    assert result["accepted"] == 1


async def test_unknown_fields_are_ignored(server):
    assert counts(await send(server, wire_item(call()) | {"extra": {"a": [1]}})) == (1, 0, 0)


async def test_the_last_startup_with_tools_sets_the_list(server):
    assert counts(await send(server, startup(a=1), startup(b=2), startup())) == (3, 0, 0)
    assert await registered(server) == {"b": 2}


async def test_a_bad_tool_in_a_startup_is_named(server):
    result = await send(server, wire_item(call()), startup(a=1, b=-1))
    assert faults(result) == [(1, "tools[1].schema_bytes", "OUT_OF_RANGE")]
    assert await registered(server) == {"a": 1}


@pytest.mark.parametrize("body", [[], {}, {"batch": {}}, None])
async def test_a_body_without_a_batch_is_400(server, body):
    response = await server.sender.post(WIRE.path, body)
    assert (response.status_code, error_code(response)) == (400, "BAD_INPUT")


async def test_a_startup_with_too_many_tools_costs_only_itself(server):
    crowded = startup(**{f"t{n}": 1 for n in range(5_001)})
    result = await send(server, crowded, wire_item(call()))
    assert counts(result) == (1, 0, 1)
    assert faults(result) == [(0, "tools", "MALFORMED")]
    assert await registered(server) == {}
