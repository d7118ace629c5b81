"""What a baseline is learned from, and what can and cannot move it."""

import pytest

from tests.evasion.story import ATTEMPTS, BAD, FIRST_HOUR, SESSIONS, TOOLS

REBASELINE = """mutation ($id: ID!, $from: Date!, $to: Date!, $identity: String) {
    rebaseline(serverId: $id, from: $from, to: $to, identity: $identity) { name } }"""
STEADY = (1, 1, 1, 1.25, 3, 36)
WORKED = {SESSIONS: (1.1, 1.8, 1.8, 1.8, 3.6, 36), TOOLS: STEADY, ATTEMPTS: STEADY}


def first_hours(count):
    return range(FIRST_HOUR, FIRST_HOUR + count)


async def rebaseline(story, first, last, **only):
    variables = {"id": story.server.id, **story.days(first, last), **only}
    return sorted(one["name"] for one in await story.server.admin.value(REBASELINE, **variables))


async def test_it_takes_seven_whole_days_and_judges_only_later_hours(known):
    await known.judge(-2)
    assert await known.baselines() == {}
    known.tell("BB", first=-1)
    await known.judge(0)
    assert set(await known.baselines()) == set(WORKED)
    assert await known.spans() == []


async def test_the_percentile_is_interpolated(story):
    for n, hour in enumerate(first_hours(24)):
        story.add(hour, sessions=40 + n, resolved=10)
    await story.judge(0)
    assert (await story.baselines())[SESSIONS] == (5.15, 6.185, 6.185, 6.4375, 15.45, 36)


@pytest.mark.parametrize(
    ("last", "learned"),
    [
        pytest.param({"limited": 4}, {SESSIONS, TOOLS, ATTEMPTS}, id="a tenth limited"),
        pytest.param({"limited": 5}, set(), id="more limited"),
        pytest.param({"sessions": 35, "resolved": 35}, set(), id="under the floor"),
        pytest.param({"sessions": 35, "resolved": 36}, {SESSIONS}, id="enough tasks"),
        pytest.param({"sessions": 18, "resolved": 9, "attempts": 2}, {ATTEMPTS}, id="enough calls"),
        pytest.param({"resolved": 0}, {TOOLS, ATTEMPTS}, id="unreported"),
    ],
)
async def test_each_ratio_needs_24_sound_hours(story, last, learned):
    story.add(*first_hours(23), sessions=36, resolved=36)
    story.add(-1, **{"sessions": 40} | last)
    await story.judge(0)
    assert set(await story.baselines()) == learned


async def test_an_identity_that_resolves_nothing_has_no_first_ratio(story):
    story.quiet_week(resolved=0, failed=50)
    await story.judge(0)
    assert set(await story.baselines()) == {TOOLS, ATTEMPTS}


async def test_hours_of_a_page_teach_nothing(known):
    known.add(-30, -29, -28, sessions=200, reopened=150)
    await known.judge(0)
    assert await known.spans() == [("PAGE", -30, -27)]
    assert await known.baselines() == WORKED


async def test_the_window_slides_to_the_first_seven_days_that_suffice(story):
    story.add(FIRST_HOUR, sessions=500)
    story.add(*range(-12, 12))
    await story.judge(22)
    assert await story.baselines() == {}
    await story.judge(24)
    assert (await story.baselines())[SESSIONS] == (1.1, 1.1, 1.1, 1.375, 3.3, 36)


async def test_neither_later_nor_older_history_moves_a_baseline(known):
    await known.judge(0)
    known.add(*range(FIRST_HOUR - 24, FIRST_HOUR), -50, -49, *range(24), sessions=80)
    await known.judge(200)
    assert await known.baselines() == WORKED
    assert await known.spans() == []


async def test_rebaseline_learns_from_the_chosen_days(known):
    known.quiet_week(identity="other")
    for name in ("agent", "other"):
        known.add(*range(24), identity=name, sessions=40, resolved=20)
    await known.judge(24)
    assert await rebaseline(known, 0, 0, identity="agent") == ["agent"]
    assert (await known.baselines())[SESSIONS] == (2, 2, 2, 2.5, 6, 36)
    assert await known.baselines("other") == WORKED
    assert await rebaseline(known, -7, -1) == ["agent", "other"]
    assert await known.baselines() == WORKED


async def test_rebaseline_leaves_out_paged_hours_and_needs_an_admin(known, admin):
    known.add(0, 1, 2, **BAD)
    await known.judge(30)
    await rebaseline(known, -7, 0)
    assert await known.baselines() == WORKED
    reader = admin.using(await admin.create_key("READ", known.server.id))
    refused = await reader.error(REBASELINE, id=known.server.id, **known.days(-7, 0))
    assert refused["code"] == "FORBIDDEN"
