"""Finding identities, and what each one shows."""

from tests.evasion.story import ATTEMPTS, SESSIONS, TOOLS
from tests.raw.test_sessions import nodes
from tests.support.calls import instant

LIST = """query ($id: ID!, $after: String, $search: String, $order: IdentityOrder! = DEVIATION) {
    server(id: $id) { identities(first: 1, after: $after, search: $search, orderBy: $order) {
        nodes { name } pageInfo { hasNextPage endCursor } } } }"""


async def test_listing_searching_and_sorting(known, server):
    known.quiet_week(identity="worse")
    known.tell("q")
    known.tell("-B", identity="worse")
    known.add(2, identity="b_100%", sessions=1)

    async def listed(**variables):
        return [one["name"] for one in await nodes(server, LIST, "identities", **variables)]

    await known.judge(2)
    assert await listed() == ["worse", "agent", "b_100%"]
    assert await listed(order="LAST_SEEN") == ["b_100%", "worse", "agent"]
    assert await listed(order="NAME") == ["agent", "b_100%", "worse"]
    for search, names in {"ORS": ["worse"], "%": ["b_100%"], "_": ["b_100%"], "\0": []}.items():
        assert await listed(search=search) == names


async def test_an_hours_sessions_and_the_spend_for_each_resolved_task(story):
    story.add(0, 1, sessions=3, reopened=1, resolved=4, tokens=100)
    story.add(1, identity="other")
    await story.judge(1)
    found = await story.identity(
        f"""sessions(hour: "{story.at(1, 900).isoformat()}") {{ sessionId reopened }}
        totals(range: {{lastDays: 30}}) {{ tokensPerResolvedTask }}"""
    )
    assert found == {
        "sessions": [{"sessionId": f"agent/1/{n}", "reopened": n == 1} for n in range(3)],
        "totals": {"tokensPerResolvedTask": 25},
    }


async def test_calls_filter_by_identity_before_and_after_the_job(story, server):
    async def found():
        page = await server.read('calls(filter: {identity: "agent"}) { nodes { sessionId } }')
        return [one["sessionId"] for one in page["calls"]["nodes"]]

    story.add(0, sessions=1)
    story.add(0, 5, identity="other", sessions=1)
    await story.send()
    assert await found() == ["agent/0/0"]
    await story.judge(9)
    assert await found() == ["agent/0/0"]
    story.add(5, sessions=1)
    await story.send()
    assert await found() == ["agent/5/0", "agent/0/0"]


async def test_why_there_is_no_baseline(story):
    async def gaps(name):
        found = await story.identity("baselineGaps { ratio reason usableHours }", name)
        return [tuple(gap.values()) for gap in found["baselineGaps"]]

    story.start = instant(2, 0)
    story.add(0, 1, identity="new", resolved=0)
    story.add(-200, 0, identity="old")
    await story.judge(1)
    assert await gaps("new") == [
        (SESSIONS, "NO_RESOLVED_TASKS", 0),
        (TOOLS, "STILL_LEARNING", 2),
        (ATTEMPTS, "STILL_LEARNING", 2),
    ]
    assert await gaps("old") == [(one, "TOO_FEW_HOURS", 1) for one in (SESSIONS, TOOLS, ATTEMPTS)]


async def test_baselines_go_stale_when_the_tools_change(known, server):
    await known.judge(0)
    assert await known.identity("baselines { stale }") == {"baselines": [{"stale": False}] * 3}
    await server.register({"search": 100})
    assert await known.identity("baselines { stale }") == {"baselines": [{"stale": True}] * 3}
