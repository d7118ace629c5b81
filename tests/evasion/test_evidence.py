"""What an incident shows, before and after cleanup."""

import pytest

from tests.evasion.story import ATTEMPTS, BAD, SESSIONS, TOOLS
from tests.support.calls import call, instant
from tests.support.deployment import set_retention

EVIDENCE = """evidence { hour sessionCount reopenedSessions sessions { sessionId reopened }
    ratios { ratio value breached baseline { pageAt } } newIdentities
    worstSession { sessionId pattern badArgsShare steps { toolName } }
    privilegedCalls { toolName calls } suggestedCaps { maxSessionsPerHour } }"""


async def evidence(story):
    (incident,) = await story.incidents(EVIDENCE)
    return incident["evidence"]


async def test_it_shows_the_last_bad_hour_beside_the_baselines(known):
    await known.privilege("drop")
    known.add(0, 1, **BAD, reopened=20)
    known.calls += [call("drop", known.at(hour, 5), identity="agent") for hour in (0, 1)]
    await known.judge(4)
    found = await evidence(known)
    assert known.number(found["hour"]) == 1
    assert found["sessions"] == [
        {"sessionId": f"agent/1/{n}", "reopened": 1 <= n <= 20} for n in range(60)
    ]
    assert [tuple(one.values()) for one in found["ratios"]] == [
        (SESSIONS, 5, True, {"pageAt": 3.6}),
        (TOOLS, 1, False, {"pageAt": 3}),
        (ATTEMPTS, pytest.approx(1), False, {"pageAt": 3}),
    ]
    assert found["privilegedCalls"] == [{"toolName": "drop", "calls": 2}]
    assert found["suggestedCaps"] == {"maxSessionsPerHour": 113}
    assert (await known.incidents("advice"))[0]["advice"].startswith("Restrict the tool first")


@pytest.mark.parametrize(("tools", "pattern"), [("aaaa", "LOOP"), ("abcd", "PROBE")])
async def test_the_worst_session(story, tools, pattern):
    story.add(0, 1, reopened=50)
    for n, tool in enumerate(tools):
        fields = {"argsHash": str(n), "outcome": "BAD_ARGS" if n else "OK"}
        story.calls.append(call(tool, story.at(1, n), identity="agent", sessionId="w", **fields))
    await story.judge(1)
    steps = [{"toolName": tool} for tool in tools]
    worst = {"sessionId": "w", "pattern": pattern, "badArgsShare": 0.75, "steps": steps}
    assert (await evidence(story))["worstSession"] == worst


@pytest.mark.parametrize("newcomers", [0, 5])
async def test_it_survives_cleanup_and_being_judged_again(known, server, shared, newcomers):
    await set_retention(server, 3)
    known.add(0, 1, resolved=0, failed=55)
    for n in range(newcomers):
        known.add(0, 1, identity=f"new-{n}", sessions=8, resolved=0)
    await known.judge(5)
    before = await evidence(known)
    assert sorted(before["newIdentities"]) == [f"new-{n}" for n in range(newcomers)]
    assert len(before["sessions"]) == 55
    await shared.before_cleanup(server, instant(0))
    assert await shared.cleanup(server, instant(0))
    known.add(-30, sessions=1)
    await known.send()
    await shared.identities(server, instant(0))
    assert await evidence(known) == before
