"""Outages, and who hears of what: the channels and the subscription."""

import asyncio
import json

import pytest

from tests.evasion.story import BAD
from tests.support.subscriptions import subscribe

MUTE = """mutation ($id: ID!, $name: String!, $until: DateTime) {
    muteIdentity(serverId: $id, identity: $name, until: $until) { mutedUntil } }"""
ACKNOWLEDGE = """mutation ($id: ID!) {
    acknowledgeIncident(id: $id) { acknowledgedAt acknowledgedBy } }"""
UPDATE = """mutation ($id: ID!, $input: DetectionSettingsInput!) {
    updateDetection(serverId: $id, input: $input) { floor sendWarnings } }"""
FEED = "subscription ($id: ID!) { incidentFeed(serverId: $id) { severity identity { name } } }"


@pytest.fixture
async def queued(story, server, shared):
    """Takes what is waiting for the server's channel. The deployment has no worker to send it."""
    ((channel,),) = await shared.sql(
        """INSERT INTO channels (name, kind, url, created_at)
        VALUES ('test', 'SLACK', 'http://127.0.0.1:9/', now()) RETURNING id"""
    )
    link = "UPDATE servers SET channel_ids = $2 WHERE id = $1"
    await shared.sql(link, int(server.id), [channel])

    def gist(data):
        listed = data.get("incidents", [])
        changes = [(one["verdict"], story.number(one["endedAt"])) for one in listed]
        return changes or sorted(data["identities"])

    async def take():
        query = "DELETE FROM deliveries WHERE channel_id = $1 RETURNING message"
        return [gist(json.loads(text)["data"]) for (text,) in await shared.sql(query, channel)]

    yield take
    await shared.sql("DELETE FROM channels WHERE id = $1", channel)


async def test_a_page_is_sent_when_it_opens_worsens_and_ends(known, queued):
    known.tell("rrBBB")
    known.add(5, **BAD, attempts=2)
    known.add(6, **BAD, attempts=2)
    sent = {}
    for hour in range(1, 11):
        await known.judge(hour)
        sent[hour] = await queued()
    assert {hour: messages for hour, messages in sent.items() if messages} == {
        3: [[("TOOLING", None)]],
        6: [[("RETRY_STORM", None)]],
        8: [[("RETRY_STORM", 7)]],
    }


@pytest.mark.parametrize(("last", "sent"), [(48, [[("TOOLING", 2)]]), (49, [])])
async def test_what_ended_over_48_hours_ago_is_only_recorded(known, queued, last, sent):
    known.tell("BB")
    await known.judge(last)
    assert await known.spans() == [("PAGE", 0, 2)]
    assert await queued() == sent


@pytest.mark.parametrize("resolved", [1, 100], ids=["still bad", "no longer bad"])
async def test_late_events_withdraw_nothing_and_send_nothing_twice(known, queued, resolved):
    known.tell("BB")
    await known.judge(5)
    before = await known.incidents("id severity verdict startedAt endedAt")
    assert len(await queued()) == len(before) == 1
    known.add(0, 1, sessions=0, resolved=resolved)
    await known.judge(6)
    assert (await known.hours("resolvedTasks"))[1] == {"resolvedTasks": 12 + resolved}
    assert await known.incidents("id severity verdict startedAt endedAt") == before
    assert await queued() == []


async def test_an_incident_that_late_events_keep_open_is_extended_and_not_sent_again(known, queued):
    known.tell("BB")
    await known.judge(3)
    await queued()
    known.tell("BB", first=2)
    await known.judge(3)
    assert (await known.spans(), await queued()) == ([("PAGE", 0, None)], [])
    await known.judge(5)
    assert (await known.spans(), await queued()) == ([("PAGE", 0, 4)], [])


async def test_settings_are_checked_applied_and_restored(story, server, admin, queued):
    small = {"floor": 2, "baselineHours": 1, "baselineDays": 1, "sendWarnings": True}
    await admin.value(UPDATE, id=server.id, input=small)
    story.add(-1, sessions=2, resolved=2)
    story.add(0, 1, sessions=4, resolved=2)
    await story.judge(1)
    assert (await story.spans(), await queued()) == ([("WARNING", 0, None)], [[("TOOLING", None)]])
    assert "floor" in (await admin.error(UPDATE, id=server.id, input={"floor": 0}))["message"]
    restored = await admin.value(UPDATE, id=server.id, input={"floor": None})
    assert restored == {"floor": 36, "sendWarnings": True}


async def test_a_muted_incident_is_recorded_and_sent_when_the_mute_runs_out(story, admin, queued):
    story.add(0, 1, 2, reopened=50)
    await story.judge(0)
    await admin.value(MUTE, id=story.server.id, name="agent", until=story.at(3).isoformat())
    await story.judge(1)
    assert (await story.spans(), await queued()) == ([("PAGE", 0, None)], [])
    await story.judge(2)
    assert await queued() == [[("EVASION", None)]]
    assert await admin.value(MUTE, id=story.server.id, name="agent") == {"mutedUntil": None}
    assert (await admin.error(MUTE, id=story.server.id, name="nobody"))["code"] == "NOT_FOUND"


async def test_the_first_acknowledgement_stays(story, admin):
    story.add(0, 1, 2, reopened=50)
    await story.judge(1)
    (incident,) = await story.incidents("id")
    reader = admin.using(await admin.create_key("READ", story.server.id))
    assert (await reader.error(ACKNOWLEDGE, **incident))["code"] == "FORBIDDEN"
    first = await admin.using(await admin.create_key("ADMIN")).value(ACKNOWLEDGE, **incident)
    assert first["acknowledgedBy"] == "test"
    await story.judge(5)
    assert await admin.value(ACKNOWLEDGE, **incident) == first


async def test_the_subscription_tells_of_a_change(story, admin):
    async with subscribe(admin, FEED, id=story.server.id) as feed:
        told = asyncio.ensure_future(feed.value())
        # Nothing says when the subscription has begun, so the incident goes on until it is heard.
        for hour in range(100):
            story.add(hour, reopened=50)
            await story.judge(hour)
            if (await asyncio.wait([told], timeout=0.3))[0]:
                break
        assert await told == {"severity": "PAGE", "identity": {"name": "agent"}}


@pytest.mark.parametrize(
    ("hit", "quiet", "evader", "outage"),
    [(3, 3, False, True), (3, 4, False, False), (2, 0, True, False), (3, 0, True, True)],
)
async def test_an_outage_is_one_page(story, server, admin, queued, hit, quiet, evader, outage):
    await admin.value(UPDATE, id=server.id, input={"baselineHours": 1, "baselineDays": 1})
    names = [f"i{n}" for n in range(hit + quiet)]
    for n, name in enumerate(names):
        story.add(-1, identity=name)
        story.tell("BBB" if n < hit else "qqq", identity=name)
    if evader:
        story.add(0, 1, 2, identity="evader", limited=55, reopened=50)
    await story.judge(1)
    expected = [(name, "WARNING" if outage else "PAGE", "TOOLING") for name in names[:hit]]
    assert await story.verdicts() == [("evader", "PAGE", "EVASION")] * evader + expected
    sent = await queued()
    assert (names[:hit] in sent, len(sent)) == (outage, outage + (evader or not outage))
    await story.judge(3)
    assert await queued() == []
    listed = (await server.read("outages { nodes { startedAt endedAt } }"))["outages"]["nodes"]
    assert [tuple(map(story.number, one.values())) for one in listed] == [(0, 3)] * outage


@pytest.mark.parametrize(("failing_sessions", "outages"), [(0, 0), (20, 1)])
async def test_a_partial_outage_pages_nobody(story, server, admin, failing_sessions, outages):
    """Two identities pass pageAt. The other three count only if their sessions fail as well."""
    await admin.value(UPDATE, id=server.id, input={"baselineHours": 1, "baselineDays": 1})
    for n, pattern in enumerate(["BB", "BB", "rr", "rr", "rr"]):
        story.add(-1, identity=f"i{n}")
        failures = {"reopened": failing_sessions} if pattern == "rr" else {}
        story.tell(pattern, identity=f"i{n}", **failures)
    await story.judge(1)
    paged = [name for name, severity, _ in await story.verdicts() if severity == "PAGE"]
    assert paged == ([] if outages else ["i0", "i1"])
    assert (
        len((await server.read("outages { nodes { startedAt } }"))["outages"]["nodes"]) == outages
    )
