"""One tool's page, and the catalogue."""

import pytest

from tests.support.calls import call, day, days, instant


async def detail(server, name, selection, range=None, filter=None):
    return (await server.metrics(f'tool(name: "{name}") {{ {selection} }}', range, filter))["tool"]


async def test_clients_misses_and_neighbours(server, shared):
    calls = [call(t, instant(2, n), sessionId="s", clientName="x") for n, t in enumerate("abbc")]
    await server.ingest([*calls, call("b", sessionId="t", clientName="y", outcome="CRASHED")])
    assert await detail(server, "b", "before { count }") == {"before": None}
    await shared.nightly(server)
    selection = """clients { name totals { calls sessions } } totals { misses { reason calls } }
        before { fromTool count } after(includeSelf: true) { toTool }"""
    answer = await detail(server, "b", selection)
    assert answer["clients"] == [
        {"name": "x", "totals": {"calls": 2, "sessions": None}},
        {"name": "y", "totals": {"calls": 1, "sessions": None}},
    ]
    misses = {miss["reason"]: miss["calls"] for miss in answer["totals"]["misses"]}
    assert misses == {"FAILED": 1, "ASKED_AGAIN": 1}
    assert answer["before"] == [{"fromTool": "a", "count": 1}]
    assert answer["after"] == [{"toTool": "b"}, {"toTool": "c"}]
    assert await detail(server, "b", "before { count }", filter={"clients": ["y"]}) == {
        "before": []
    }
    assert await detail(server, "b", "name", filter={"tools": ["a"]}) is None
    assert await detail(server, "absent", "name") is None


async def test_a_schema_is_priced_over_every_session_and_its_changes_are_dated(server):
    await server.register({"idle": 1_000})
    await server.register({"idle": 4_000})
    await server.ingest([call(sessionId=name) for name in "st"])
    selection = "dead schemaTokens schemaCostUsd schemaChanges { day fromBytes toBytes }"
    assert await detail(server, "idle", selection) == {
        "dead": True,
        "schemaTokens": 1_000,
        "schemaCostUsd": pytest.approx(0.006),
        "schemaChanges": [{"day": str(day(0)), "fromBytes": 1_000, "toBytes": 4_000}],
    }
    assert await detail(server, "idle", "schemaChanges { day }", days(2)) == {"schemaChanges": []}
    unregistered = {"dead": False, "schemaTokens": None, "schemaCostUsd": None, "schemaChanges": []}
    assert await detail(server, "search", selection) == unregistered


async def test_the_catalogue_describes_every_metric(admin):
    answer = await admin.data("""{ metricCatalogue { metric unit better nightly perTool }
        __type(name: "Metric") { enumValues { name } } }""")
    listed = {info.pop("metric"): tuple(info.values()) for info in answer["metricCatalogue"]}
    assert set(listed) == {value["name"] for value in answer["__type"]["enumValues"]}
    assert listed["FIRST_CALL_RATE"] == ("FRACTION", "HIGHER", True, True)
    assert listed["COST_PER_SESSION_USD"] == ("USD", "LOWER", False, False)
