"""Changing rules, and reading their alerts."""

import asyncio

import pytest

from tests.alerts.support import CREATE, DELETE, FIRING, PAUSE, PREVIEW, RESOLVED, UPDATE, rule
from tests.support.deployment import eventually
from tests.support.subscriptions import subscribe, subscribe_sse

FEED = "subscription ($id: ID!) { alertFeed(serverId: $id) { ruleId state value } }"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"threshold": 60}, "did you mean 0.6?"),
        ({"comparator": "BELOW", "recoverAt": 70}, "did you mean 0.7?"),
        ({"threshold": 1}, "could never fire"),
        ({"metric": "CALLS", "comparator": "BELOW", "threshold": 0}, "could never fire"),
        ({"threshold": -1}, "threshold"),
        ({"metric": "SESSIONS", "toolName": "search"}, "A session has no tool"),
        ({"recoverAt": 0.6}, "at or below the threshold"),
        ({"comparator": "BELOW", "recoverAt": 0.4}, "at or above the threshold"),
        ({"minCalls": -1}, "minCalls"),
        ({"name": ""}, "name"),
    ],
)
async def test_a_rule_that_cannot_work_is_refused(history, server, admin, fields, reason):
    for query, id_ in (CREATE, server.id), (PREVIEW, server.id), (UPDATE, await history.add_rule()):
        assert reason in (await admin.error(query, id=id_, input=rule(**fields)))["message"]


async def test_an_unknown_channel_is_refused(server, admin):
    error = await admin.error(CREATE, id=server.id, input=rule(channelIds=["999999"]))
    assert "channel" in error["message"].lower()


async def test_a_new_server_has_starter_rules(server):
    rules = (await server.read("alertRules { metric paused firing }"))["alertRules"]
    assert rules == [
        {"metric": metric, "paused": False, "firing": False}
        for metric in ("FIRST_CALL_RATE", "ERROR_RATE", "P95_LATENCY_MS")
    ]


async def test_an_alert_keeps_its_facts(history, admin):
    errors = await history.add_rule(toolName="search")
    await history.failures(9)
    await history.judge(0)
    facts = {"ruleName": "Errors", "toolName": "search", "value": 0.9, "threshold": 0.5}
    selection = f"ruleId calls {' '.join(facts)}"
    await admin.data(UPDATE, id=errors, input=rule(name="Other", threshold=0.1))
    assert await history.alerts(selection) == [facts | {"calls": 10, "ruleId": errors}]
    assert await admin.value(DELETE, id=errors) == errors
    assert await history.alerts(selection) == [facts | {"calls": 10, "ruleId": None}]
    assert (await admin.error(DELETE, id=errors))["code"] == "NOT_FOUND"


async def test_only_another_subject_ends_a_firing(history, admin):
    moved, narrowed = await history.add_rule(), await history.add_rule()
    await history.failures(9, 7)
    await history.judge(0)
    assert (await admin.value(UPDATE, id=moved, input=rule(threshold=0.8)))["firing"]
    assert not (await admin.value(UPDATE, id=narrowed, input=rule(toolName="search")))["firing"]
    await history.judge(1)
    assert await history.changes(moved) == [(0, FIRING), (1, RESOLVED)]
    assert await history.changes(narrowed) == [(0, FIRING), (1, FIRING)]


async def test_paused_days_are_never_judged(history, admin):
    paused, running = await history.add_rule(), await history.add_rule()
    await history.failures(9)
    assert (await admin.value(PAUSE, id=paused))["paused"]
    await history.judge(0)
    assert not (await admin.value(PAUSE, id=paused, paused=False))["paused"]
    await history.judge(10)
    assert await history.changes(paused) == []
    assert await history.changes(running) == [(0, FIRING)]


async def test_pages_hold_each_alert_once_latest_day_first(history, server):
    await history.add_rule()
    await history.add_rule()
    await history.failures(9, 0, 9, 0)
    await history.judge(3)
    found, after, more = [], "null", True
    while more:
        selection = "nodes { id day } pageInfo { hasNextPage endCursor }"
        page = (await server.read(f"alerts(first: 3, after: {after}) {{ {selection} }}"))["alerts"]
        found += page["nodes"]
        after, more = f'"{page["pageInfo"]["endCursor"]}"', page["pageInfo"]["hasNextPage"]
    assert [history.number(alert["day"]) for alert in found] == [3, 3, 2, 2, 1, 1, 0, 0]
    assert len({alert["id"] for alert in found}) == 8


@pytest.mark.parametrize("transport", [subscribe, subscribe_sse])
async def test_the_feed_pushes_new_alerts_only(history, server, admin, transport):
    old = await history.add_rule()
    await history.failures(9)
    await history.judge(0)
    async with transport(admin.using(await admin.create_key("READ")), FEED, id=server.id) as feed:
        first = asyncio.create_task(feed.value())

        # Nothing says when the feed is open, so alerts are recorded until one arrives.
        async def fired():
            await history.add_rule()
            await history.judge(0)
            return first.done()

        await eventually(fired)
        alert = await first
    assert alert.pop("ruleId") != old
    assert alert == {"state": FIRING, "value": 0.9}


async def test_readers_read_and_only_admins_change(history, server, admin):
    errors, reader = await history.add_rule(), admin.using(await admin.create_key("READ"))
    assert await reader.value(PREVIEW, id=server.id, input=rule()) == {"previewAlertRule": []}
    for api in reader, server.sender:
        for query, id_ in (CREATE, server.id), (UPDATE, errors), (PAUSE, errors), (DELETE, errors):
            assert (await api.error(query, id=id_, input=rule()))["code"] == "FORBIDDEN"
    stranger = admin.using(await admin.create_key("READ", (await admin.create_server()).id))
    for api, code in (server.sender, "FORBIDDEN"), (stranger, "NOT_FOUND"):
        async with subscribe_sse(api, FEED, id=server.id) as feed:
            assert (await feed.error())["code"] == code
