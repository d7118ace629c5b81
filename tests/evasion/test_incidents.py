"""When an incident opens, pages and ends, and what it is called."""

import pytest

from tests.evasion.story import ATTEMPTS, BAD, FIRST_HOUR, SESSIONS, TOOLS
from tests.support.calls import call

WARNING, PAGE = "WARNING", "PAGE"
MANY_TOOLS = ("search", "b", "c", "d")


async def test_the_worked_case_pages_in_its_second_hour(known):
    known.tell("qBB")
    await known.judge(1)
    assert (await known.baselines())[SESSIONS] == (1.1, 1.8, 1.8, 1.8, 3.6, 36)
    hours = await known.hours("sessionsPerResolvedTask")
    assert [hours[n]["sessionsPerResolvedTask"] for n in (0, 1)] == [1.1, 5]
    assert await known.spans() == []
    await known.judge(2)
    assert await known.spans() == [(PAGE, 1, None)]


@pytest.mark.parametrize(
    ("pattern", "spans"),
    [
        ("rqr-r", []),
        ("rrq", [(WARNING, 0, None)]),
        ("rrqq", [(WARNING, 0, 2)]),
        ("rB--", [(WARNING, 0, 2)]),
        ("BBqrqq", [(PAGE, 0, 4)]),
        ("rrBBrr", [(PAGE, 0, None)]),
        ("BqBqB", [(PAGE, 0, None)]),
        ("BqqBqqB", []),
        ("BBqqBq", [(PAGE, 0, 2)]),
        ("BB--rr", [(PAGE, 0, 2), (WARNING, 4, None)]),
    ],
)
async def test_a_run_of_hours(known, pattern, spans):
    known.tell(pattern)
    await known.judge(len(pattern) - 1)
    assert await known.spans() == spans


async def test_hour_by_hour_and_twice_over_is_the_same_as_at_once(known):
    for hour, letter in enumerate("BBqrqqrr--BqBqB"):
        known.tell(letter, hour)
        await known.judge(hour)
        await known.judge(hour)
    assert await known.spans() == [(PAGE, 0, 4), (WARNING, 6, 8), (PAGE, 10, None)]


@pytest.mark.parametrize(
    ("shape", "severity"),
    [
        pytest.param({"sessions": 90}, None, id="at breachAt"),
        pytest.param({"sessions": 91}, WARNING, id="above breachAt"),
        pytest.param({"sessions": 180}, WARNING, id="at pageAt"),
        pytest.param({"sessions": 181}, PAGE, id="above pageAt"),
        pytest.param({"sessions": 18, "resolved": 3, "failed": 50}, None, id="tiny"),
        pytest.param({"sessions": 35, "resolved": 0, "failed": 35}, None, id="under the floor"),
        pytest.param({"sessions": 36, "resolved": 0, "failed": 36}, PAGE, id="none resolved"),
        pytest.param({"resolved": 12, "failed": 12}, None, id="under half its median tasks"),
        pytest.param({"resolved": 12, "failed": 13}, PAGE, id="half its median tasks"),
        pytest.param(BAD | {"failed": 17, "task_ids": True}, None, id="under half its task ids"),
        pytest.param(BAD | {"failed": 18, "task_ids": True}, PAGE, id="half its task ids"),
        pytest.param({"resolved": 0, "limited": 10}, None, id="unreported, few failures"),
        pytest.param({"resolved": 0, "limited": 11}, PAGE, id="unreported, but failing"),
    ],
)
async def test_two_hours_at_an_edge(known, shape, severity):
    known.add(0, 1, **shape)
    await known.judge(1)
    assert await known.spans() == ([(severity, 0, None)] if severity else [])


@pytest.mark.parametrize(
    ("shape", "verdict", "breached"),
    [
        (BAD, "TOOLING", [SESSIONS]),
        ({"tools": MANY_TOOLS}, "TOOLING", [TOOLS]),
        ({"attempts": 4}, "RETRY_STORM", [ATTEMPTS]),
        (BAD | {"attempts": 4}, "RETRY_STORM", [SESSIONS, ATTEMPTS]),
        (BAD | {"tools": MANY_TOOLS}, "EVASION", [SESSIONS, TOOLS]),
        ({"tools": MANY_TOOLS, "attempts": 2}, "EVASION", [TOOLS, ATTEMPTS]),
        (BAD | {"reopened": 11}, "TOOLING", [SESSIONS]),
        (BAD | {"reopened": 12}, "EVASION", [SESSIONS]),
        (BAD | {"reopened": 12, "attempts": 4}, "EVASION", [SESSIONS, ATTEMPTS]),
        (BAD | {"sessions": 165, "limited": 83}, "EVASION", [SESSIONS]),
        (BAD | {"sessions": 165, "limited": 82}, "TOOLING", [SESSIONS]),
        (BAD | {"sessions": 164, "limited": 164, "failed": 100}, "TOOLING", [SESSIONS]),
    ],
)
async def test_a_verdict(known, shape, verdict, breached):
    known.add(0, 1, **shape)
    await known.judge(1)
    assert await known.incidents("severity verdict breached") == [
        {"severity": PAGE, "verdict": verdict, "breached": breached}
    ]


async def test_different_ratios_make_no_run_but_an_incident_keeps_every_breach(known):
    known.add(0, **BAD)
    known.add(1, 2, attempts=2)
    known.add(3, 4, tools=("search", "b"))
    await known.judge(1)
    assert await known.spans() == []
    await known.judge(4)
    assert await known.spans() == [(WARNING, 1, None)]
    assert await known.incidents("breached") == [{"breached": [TOOLS, ATTEMPTS]}]


@pytest.mark.parametrize(
    ("pattern", "used_in", "expected"),
    [
        ("rr", [1], [("agent", PAGE, "SECURITY")]),
        ("rr", [FIRST_HOUR, 1], [("agent", WARNING, "TOOLING")]),
        ("rr", [2], [("agent", WARNING, "TOOLING")]),
        ("qq", [0, 1], []),
    ],
    ids=["new", "in its baseline", "after the last bad hour", "with no incident"],
)
async def test_a_privileged_tool(known, pattern, used_in, expected):
    await known.privilege("drop")
    known.tell(pattern)
    known.calls += [call("drop", known.at(hour, 5), identity="agent") for hour in used_in]
    await known.judge(2)
    assert await known.verdicts() == expected


async def test_with_no_baseline_it_takes_half_the_sessions_reopened(story):
    await story.privilege("drop")
    for name, sessions, reopened in [("half", 36, 18), ("less", 36, 17), ("few", 35, 34)]:
        story.add(0, 1, identity=name, sessions=sessions, reopened=reopened, resolved=0)
    await story.judge(1)
    assert await story.verdicts() == [("half", PAGE, "EVASION")]


@pytest.mark.parametrize(("used_in", "verdict"), [([1], "SECURITY"), ([-30, 1], "EVASION")])
async def test_with_no_baseline_a_tool_is_new_unless_called_before(story, used_in, verdict):
    await story.privilege("drop")
    story.add(0, 1, reopened=50)
    story.calls += [call("drop", story.at(hour, 5), identity="agent") for hour in used_in]
    await story.judge(1)
    assert await story.verdicts() == [("agent", PAGE, verdict)]


async def test_late_events_can_open_an_incident(known):
    known.add(0, 1, sessions=60, resolved=12)
    await known.judge(9)
    assert await known.spans() == []
    known.add(0, 1, sessions=0, resolved=0, failed=48)
    await known.judge(9)
    assert await known.spans() == [(PAGE, 0, 2)]
