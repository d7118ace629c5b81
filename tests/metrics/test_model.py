"""Every figure against the plain model, for random ranges and filters."""

import random
import re
from collections import Counter
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import model
from tests.support.calls import call, day, days, instant

TOOLS, CLIENTS = ["a", "b", "c", "rare"], ["one", "two", "unknown"]
SCOPES = st.tuples(
    st.lists(st.integers(1, 10), min_size=2, max_size=2).map(sorted),
    st.lists(st.sampled_from([*TOOLS, "absent"]), max_size=2),
    st.lists(st.sampled_from([*CLIENTS, "absent"]), max_size=2),
)
FIGURES = f"{model.FIGURES} {model.BREAKDOWNS}"
DELTAS = "deltas { metric difference change improved }"
COMPARED = f"totals {{ {FIGURES} }} previous {{ {FIGURES} }} {DELTAS}"
METRICS = {
    re.sub("(?=[A-Z])", "_", name).upper(): name
    for name in model.figures([])
    if name
    not in ("ok", "empties", "badArgs", "toolErrors", "rateLimited", "judged", "responseBytes")
}
HIGHER_IS_BETTER = {"CALLS", "FIRST_CALL_RATE", "SESSIONS"}


def traffic(dice, count, days_ago):
    return [
        call(
            dice.choices(TOOLS, [9, 6, 4, 1])[0],
            instant(dice.choice(days_ago), dice.choice([0, 7_170, 86_370]) + dice.randrange(60)),
            durationMs=dice.choice([0, 99.9, 100, 499.9, 500, 2_000, dice.lognormvariate(5, 2)]),
            outcome=dice.choice(["OK"] * 8 + ["BAD_ARGS", "TOOL_ERROR", "CRASHED", "RATE_LIMITED"]),
            isEmpty=dice.random() < 0.1,
            responseBytes=dice.choice([None, 0, dice.randrange(90_000)]),
            sessionId=dice.choice([None, "long", f"s{dice.randrange(15)}"]),
            identity=dice.choice([None, "i"]),
            argsHash=dice.choice([None, "x", "y"]),
            clientName=dice.choice(["one", "two", None]),
        )
        for _ in range(count)
    ]


async def filled(admin, shared):
    """A server with judged days, a quiet day and a day that the pass has not seen."""
    server, dice = await admin.create_server(), random.Random(3)
    judged, unjudged = traffic(dice, 900, [5, 6, 9, 10, 11, 14]), traffic(dice, 80, [2])
    await server.ingest(judged)
    await shared.nightly(server)
    await server.ingest(unjudged)
    return server, model.load(judged + unjudged, day(3))


@pytest.fixture(scope="module")
async def history(admin, shared):
    return await filled(admin, shared)


async def read(history, scope, selection):
    """The answer, and the model's calls in the range and in the window before it."""
    (server, calls), ((last, first), tools, clients) = history, scope
    answer = await server.metrics(
        selection, days(first, last), {"tools": tools, "clients": clients}
    )
    kept = [c for c in calls if c.tool in (tools or TOOLS) and c.client in (clients or CLIENTS)]
    windows = (
        [one for one in kept if day(first + back) <= one.at.date() <= day(last + back)]
        for back in (0, first - last + 1)
    )
    return answer, *windows


def assert_compared(answer, now, before, per_tool):
    for window, calls in ("totals", now), ("previous", before):
        model.assert_figures(answer[window], calls, per_tool)
        model.assert_breakdowns(answer[window], calls)
    assert {delta["metric"] for delta in answer["deltas"]} == set(METRICS)
    for delta in answer["deltas"]:
        new, old = (answer[window][METRICS[delta["metric"]]] for window in ("totals", "previous"))
        if new is None or not old:
            assert (delta["difference"], delta["change"], delta["improved"]) == (None, None, None)
            continue
        assert (delta["difference"], delta["change"]) == pytest.approx((new - old, new / old - 1))
        better = (new > old) == (delta["metric"] in HIGHER_IS_BETTER)
        assert delta["improved"] == (new != old and better)


@settings(max_examples=25)
@given(scope=SCOPES)
async def test_totals_tools_and_clients_equal_the_model(history, scope):
    selection = f"{COMPARED} tools {{ name {COMPARED} }} clients {{ name {COMPARED} }}"
    answer, now, before = await read(history, scope, selection)
    assert_compared(answer, now, before, per_tool=bool(scope[1]))
    for part in "tool", "client":
        rows, counts = answer[f"{part}s"], Counter(getattr(one, part) for one in now)
        assert [row["name"] for row in rows] == sorted(counts, key=lambda n: (-counts[n], n))
        for row in rows:
            own = ([c for c in calls if getattr(c, part) == row["name"]] for calls in (now, before))
            assert_compared(row, *own, per_tool=part == "tool" or bool(scope[1]))
        for name in "calls", "ok", "crashes", "judged", "retries", "responseBytes":
            assert sum(row["totals"][name] or 0 for row in rows) == (answer["totals"][name] or 0)


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=5)
@given(scope=SCOPES, step=st.sampled_from(["DAY", "HOUR"]))
async def test_each_point_is_the_total_of_its_step(history, metric, scope, step):
    line = f"sparkline(metric: {metric}, step: {step}) {{ at value }}"
    selection = f"{line} tools {{ name {line} }} clients {{ name {line} }}"
    answer, now, _ = await read(history, scope, selection)
    (last, first), narrowed = scope[0], bool(scope[1])
    width = timedelta(hours=24 if step == "DAY" else 1)
    starts = [instant(first, 0) + n * width for n in range(timedelta(first - last + 1) // width)]
    lines = [(answer, now, narrowed)]
    lines += [(t, [c for c in now if c.tool == t["name"]], True) for t in answer["tools"]]
    lines += [(t, [c for c in now if c.client == t["name"]], narrowed) for t in answer["clients"]]
    name = METRICS[metric]
    for owner, calls, per_tool in lines:
        assert [datetime.fromisoformat(point["at"]) for point in owner["sparkline"]] == starts
        for start, point in zip(starts, owner["sparkline"], strict=True):
            end = start + width
            expected = model.figures([c for c in calls if start <= c.at < end], per_tool)[name]
            assert model.agrees(name, point["value"], expected), (point, expected)


async def test_deleting_every_raw_call_changes_no_figure(admin, shared):
    server, calls = await filled(admin, shared)
    lines = " ".join(f"{metric}: sparkline(metric: {metric}) {{ value }}" for metric in METRICS)
    selection = f"""{COMPARED} {lines} clients {{ name {COMPARED} }} toolPairs {{ toTool count }}
        tools {{ name health {COMPARED} }} insights {{ message }} nightlyAsOf"""
    before = await server.metrics(selection, days(8, 1))
    gone = await shared.sql("DELETE FROM calls WHERE server_id = $1 RETURNING 1", int(server.id))
    assert len(gone) == len(calls)
    assert await server.metrics(selection, days(8, 1)) == before
