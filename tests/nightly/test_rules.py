"""What counts as a retry, a first-call success and a pair."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.db import binary_copy
from tests.support import model
from tests.support.calls import call, day, days, instant

PAIRS = "toolPairs(includeSelf: true, first: 100) { fromTool toTool count }"
MARKS = {"": {}, "empty": {"isEmpty": True}, "crashed": {"outcome": "CRASHED"}}


def written(text, **fields):
    """`a(x)@10` is tool a with hash x at second 10."""
    return [
        call(tool, instant(2, float(second)), argsHash=args, **MARKS[mark], **fields)
        for tool, args, second, mark in re.findall(r"(\w)\((\w?)\)@([\d.]+):?(\w*)", text)
    ]


def pairs_of(answer):
    return {(pair["fromTool"], pair["toTool"]): pair["count"] for pair in answer["toolPairs"]}


async def judged(server, shared, calls, span=None):
    await server.ingest(calls)
    await shared.nightly(server)
    answer = await server.metrics(f"totals {{ retries firstCallRate }} {PAIRS}", span or days(2))
    return answer["totals"]["retries"], answer["totals"]["firstCallRate"], pairs_of(answer)


@pytest.mark.parametrize(
    ("calls", "retries", "rate", "pairs"),
    [
        ("a(x)@0 a(y)@10", 1, 1 / 2, "aa"),
        ("a(x)@0 a(x)@10", 0, 1, "aa"),
        ("a(x)@0 a(y)@30", 1, 1 / 2, "aa"),
        ("a(x)@0 a(y)@30.001", 0, 1, "aa"),
        ("a(x)@0 a(x)@5 a(y)@10", 1, 2 / 3, "aa aa"),
        ("a(x)@0 b(z)@5 a(y)@10", 1, 2 / 3, "ab ba"),
        ("a(x)@0:empty b(z)@5:crashed", 0, 0, "ab"),
        ("a()@0 a()@10", 1, 1 / 2, "aa"),
        ("a(x)@0 a()@10", 1, 1 / 2, "aa"),
        ("b(x)@7 a(x)@7 c(x)@7", 0, 1, "ba ac"),
    ],
)
async def test_one_session(server, shared, calls, retries, rate, pairs):
    expected = retries, rate, Counter(map(tuple, pairs.split()))
    assert await judged(server, shared, written(calls, sessionId="s")) == expected


async def test_sessions_do_not_retry_each_other(server, shared):
    calls = written("a(x)@0", sessionId="1") + written("a(y)@10", sessionId="2")
    assert await judged(server, shared, calls) == (0, 1, {})


async def test_a_retry_past_midnight_is_credited_to_the_first_day(server, shared):
    calls = written("a(x)@86390 a(y)@86405", sessionId="s")
    assert await judged(server, shared, calls) == (1, 0, {("a", "a"): 1})
    assert await judged(server, shared, [], days(1)) == (0, 1, {})


@pytest.mark.parametrize(("requests", "retries"), [(19, 0), (20, 19)])
async def test_an_id_per_request_falls_back_to_the_identity(server, shared, requests, retries):
    calls = [call(at=instant(2, n), sessionId=str(n), identity="i") for n in range(requests)]
    assert (await judged(server, shared, calls))[0] == retries


EDGES = [0, 86_370, 86_400, 86_430, 172_800]
CALLS = st.builds(
    lambda tool, edge, step, nudge, **fields: call(tool, instant(4, edge + step + nudge), **fields),
    tool=st.sampled_from("abc"),
    edge=st.sampled_from(EDGES),
    step=st.sampled_from([-30, -10, 0, 0, 10, 30]),
    nudge=st.sampled_from([0, 0, -1e-6, 1e-6]),
    durationMs=st.sampled_from([0, 10_000, 25_000]),
    outcome=st.sampled_from(["OK", "OK", "OK", "BAD_ARGS", "CRASHED"]),
    isEmpty=st.sampled_from([False, False, True]),
    sessionId=st.sampled_from([None, "s", "t"]),
    identity=st.sampled_from([None, "s", "i"]),
    argsHash=st.sampled_from([None, "x", "y"]),
    clientName=st.sampled_from(["one", "two"]),
)


@settings(max_examples=30)
@given(batches=st.lists(st.lists(CALLS, min_size=5, max_size=30), min_size=1, max_size=3))
async def test_the_pass_equals_the_model(admin, shared, batches):
    server = await admin.create_server()
    with pytest.MonkeyPatch.context() as patch:
        # Tiny chunks put an edge inside nearly every sequence.
        patch.setattr(binary_copy, "_CHUNK_ROWS", 3)
        for batch in batches:
            await server.ingest(batch)
            await shared.nightly(server)
    calls = model.load([one for batch in batches for one in batch], day(1))
    for days_ago in range(2, 6):
        selection = f"tools {{ name totals {{ {model.FIGURES} }} }} {PAIRS}"
        answer = await server.metrics(selection, days(days_ago), {"clients": ["one"]})
        own = [one for one in calls if one.at.date() == day(days_ago) and one.client == "one"]
        assert {tool["name"] for tool in answer["tools"]} == {one.tool for one in own}
        for tool in answer["tools"]:
            of_tool = [one for one in own if one.tool == tool["name"]]
            model.assert_figures(tool["totals"], of_tool, per_tool=True)
        if any(one.judged for one in own):
            assert pairs_of(answer) == model.pairs(own)
