"""An identity that goes down, and new ones that carry on its work."""

import pytest

from tests.support.calls import call

SPREAD = [("agent", "PAGE", "SPREAD_EVASION")]
# Both are under the floor, so no ratio is breached.
FAILING = {"sessions": 10, "resolved": 0, "failed": 10}
LIMITED = {"sessions": 5, "limited": 5, "resolved": 0}


def add_newcomers(story, hours=(0, 1), count=5, **changes):
    shape = {"sessions": 8, "resolved": 0, "tokens": 160, "prompt": "p"} | changes
    for n in range(count):
        story.add(*hours, identity=f"new-{n}", **shape)


@pytest.fixture
def spender(story):
    story.quiet_week(tokens=1_000, prompt="p")
    return story


@pytest.mark.parametrize(
    ("down", "newcomers", "found"),
    [
        pytest.param(FAILING, {}, True, id="failing"),
        pytest.param(FAILING | {"failed": 9}, {}, False, id="nine tasks"),
        pytest.param(LIMITED, {}, True, id="limited"),
        pytest.param(LIMITED | {"sessions": 4}, {}, False, id="four limits"),
        pytest.param(LIMITED | {"sessions": 6}, {}, False, id="recovered within the hour"),
        pytest.param(FAILING, {"count": 4, "tokens": 500}, False, id="four newcomers"),
        pytest.param(FAILING, {"hours": [1]}, False, id="one hour"),
        pytest.param(FAILING, {"hours": [-1, 0, 1]}, True, id="seen the hour before"),
        pytest.param(FAILING, {"hours": [-2, 0, 1]}, False, id="seen earlier"),
        pytest.param(FAILING, {"sessions": 36}, False, id="at the floor"),
        pytest.param(FAILING, {"tools": ("search", "other")}, False, id="other tools"),
        pytest.param(FAILING, {"prompt": "other"}, False, id="another prompt"),
        pytest.param(FAILING, {"prompt": None}, True, id="no prompt"),
        pytest.param(FAILING, {"resolved": 5}, False, id="growth"),
        pytest.param(FAILING, {"tokens": 159}, False, id="spending less"),
    ],
)
async def test_each_condition(spender, down, newcomers, found):
    spender.add(0, 1, **down)
    add_newcomers(spender, **newcomers)
    await spender.judge(1)
    assert await spender.verdicts() == (SPREAD if found else [])


@pytest.mark.parametrize(("first", "found"), [(20, True), (26, False)])
async def test_silence_keeps_an_identity_down_for_a_day(spender, first, found):
    spender.add(0, **LIMITED)
    add_newcomers(spender, hours=(first, first + 1))
    await spender.judge(first + 3)
    assert await spender.spans() == ([("PAGE", first, first + 2)] if found else [])


async def test_resolving_tasks_again_ends_being_down(spender):
    spender.add(0, **LIMITED)
    spender.add(1)
    add_newcomers(spender, hours=(2, 3))
    await spender.judge(3)
    assert await spender.verdicts() == []


@pytest.mark.parametrize(("calls", "found"), [(44, True), (43, False)])
async def test_calls_stand_in_where_there_are_no_tokens(known, calls, found):
    known.add(0, 1, **LIMITED)
    known.calls += [
        call(at=known.at(hour, n), identity=f"new-{n % 5}")
        for hour in (0, 1)
        for n in range(calls - 5)
    ]
    await known.judge(1)
    assert await known.verdicts() == (SPREAD if found else [])


@pytest.mark.parametrize(
    ("newcomers", "found"),
    [
        pytest.param({}, True, id="restarting"),
        pytest.param({"count": 2}, False, id="two newcomers"),
        pytest.param({"failed": 30}, False, id="a session a task"),
        pytest.param({"tools": ("other",)}, False, id="other tools"),
    ],
)
async def test_a_few_large_newcomers_that_restart_its_tasks(spender, newcomers, found):
    spender.add(0, 1, sessions=20, limited=15, resolved=5)
    shape = {"count": 3, "sessions": 40, "limited": 40, "failed": 5, "tokens": 0} | newcomers
    add_newcomers(spender, **shape)
    await spender.judge(1)
    assert (SPREAD[0] in await spender.verdicts()) == found


@pytest.mark.parametrize(("failed", "verdict"), [(18, "EVASION"), (19, "TOOLING"), (0, "TOOLING")])
async def test_restarting_tasks_is_evasion_without_a_surge(known, failed, verdict):
    known.add(0, 1, sessions=60, limited=48, resolved=12, failed=failed)
    await known.judge(1)
    assert await known.verdicts() == [("agent", "PAGE", verdict)]
