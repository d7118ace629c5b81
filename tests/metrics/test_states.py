"""Ranges, and the difference between 0, a value and null."""

import pytest

from tests.support import model
from tests.support.calls import call, day, days, instant

NIGHTLY = "nightlyGap totals { retries firstCallRate } toolPairs { count }"


@pytest.mark.parametrize(
    ("asked", "first", "last"),
    [
        (None, 29, 0),
        ({"lastDays": 7}, 6, 0),
        ({"from": str(day(3))}, 3, 0),
        ({"to": str(day(3))}, 32, 3),
        (days(1, 5), 5, 1),
        (days(5, 1) | {"lastDays": 2}, 5, 1),
        ({"lastDays": 731}, 730, 0),
    ],
)
async def test_a_range_is_echoed_as_resolved(server, asked, first, last):
    assert await server.metrics("range { from to }", asked) == {"range": days(first, last)}


@pytest.mark.parametrize(
    ("selection", "field"),
    [
        ("metrics(range: {lastDays: 0}) { nightlyAsOf }", "lastDays"),
        ('metrics(range: {from: "2020-01-01"}) { nightlyAsOf }', "range"),
        ('metrics(range: {to: "0001-01-01"}) { nightlyAsOf }', "range"),
        ("metrics(range: {lastDays: 32}) { sparkline(metric: CALLS, step: HOUR) { at } }", "step"),
    ],
)
async def test_an_impossible_range_names_its_field(server, selection, field):
    error = await server.admin.error(f'{{ server(id: "{server.id}") {{ {selection} }} }}')
    assert (error["code"], error["field"]) == ("BAD_INPUT", field)


async def test_no_calls_give_zeros(server):
    model.assert_figures(await server.totals(model.FIGURES), [])
    totals = {"retries": 0, "firstCallRate": 0}
    assert await server.metrics(NIGHTLY) == {"nightlyGap": None, "totals": totals, "toolPairs": []}


async def test_unjudged_calls_give_null_and_say_why(server, shared):
    blank = {"totals": {"retries": None, "firstCallRate": None}, "toolPairs": None}
    await server.ingest([call("linked", sessionId="s"), call("alone")])
    assert await server.metrics(NIGHTLY) == blank | {"nightlyGap": "NOT_YET_COMPUTED"}
    await shared.nightly(server)
    alone = await server.metrics(NIGHTLY, filter={"tools": ["alone"]})
    assert alone == blank | {"nightlyGap": "NO_SEQUENCE"}


async def test_a_sparkline_has_all_three_states(server, shared):
    await server.ingest([call(at=instant(4), sessionId="s")])
    await shared.nightly(server)
    await server.ingest([call(at=instant(2), sessionId="t")])
    line = await server.metrics("sparkline(metric: FIRST_CALL_RATE) { value }", days(4, 2))
    assert [point["value"] for point in line["sparkline"]] == [1, 0, None]


async def test_one_day_is_drawn_by_the_hour_and_the_future_is_null(server):
    await server.ingest([call(at=instant(2, 3_600))])
    selection = "sparkline(metric: CALLS) { at value }"
    points = (await server.metrics(selection, days(2)))["sparkline"]
    assert points == [
        {"at": instant(2, hour * 3_600).isoformat(), "value": hour == 1} for hour in range(24)
    ]
    future = (await server.metrics(selection, days(-2)))["sparkline"]
    assert {point["value"] for point in future} == {None}


async def test_tools_are_sorted_and_include_registered_ones(server):
    await server.register({"idle": 300, "b": 100})
    await server.ingest([call("c"), call("c"), call("b"), call("a")])
    tools = (await server.metrics("tools { name schemaBytes }"))["tools"]
    listed = [(tool["name"], tool["schemaBytes"]) for tool in tools]
    assert listed == [("c", None), ("a", None), ("b", 100), ("idle", 300)]
    narrowed = await server.metrics("tools { name }", filter={"tools": ["a", "nul\0"]})
    assert narrowed == {"tools": [{"name": "a"}]}


async def test_a_session_counts_once_on_the_day_of_its_earliest_call(server):
    await server.ingest([call(at=instant(2, 5), sessionId="s", clientName="later")])
    await server.ingest([call(at=instant(3, 86_000), sessionId="s", clientName="earlier")])
    assert await server.totals("sessions", days(2)) == {"sessions": 0}
    assert await server.totals("sessions", days(3), {"clients": ["earlier"]}) == {"sessions": 1}
