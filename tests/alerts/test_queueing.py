"""Which alerts are queued for which channels, and what they say."""

import json

import pytest

from tests.alerts.support import FIRING, RESOLVED


@pytest.fixture
async def channels(server, shared):
    """The server's own channel, and another. Nothing sends: the deployment has no worker."""
    rows = await shared.sql(
        """INSERT INTO channels (name, kind, url, created_at)
        SELECT 'test', 'SLACK', 'http://127.0.0.1:9/', now() FROM generate_series(1, 2)
        RETURNING id"""
    )
    own, other = (row["id"] for row in rows)
    await shared.sql("UPDATE servers SET channel_ids = $2 WHERE id = $1", int(server.id), [own])
    yield own, other
    await shared.sql("DELETE FROM channels WHERE id = ANY($1)", [own, other])


async def queued(history):
    query = "SELECT channel_id, message FROM deliveries WHERE server_id = $1 ORDER BY id"
    rows = await history.deployment.sql(query, int(history.server.id))
    return [(channel, json.loads(message)) for channel, message in rows]


async def queued_changes(history):
    facts = [message["data"] for _, message in await queued(history)]
    return [(history.number(one["day"]), one["state"]) for one in facts]


async def test_a_rule_uses_its_own_channels_or_else_the_servers(history, channels):
    own, other = channels
    await history.add_rule(name="Plain")
    await history.add_rule(name="Routed", channelIds=[str(other)])
    await history.failures(9)
    await history.judge(0)
    sent = sorted((channel, m["data"]["ruleName"]) for channel, m in await queued(history))
    assert sent == [(own, "Plain"), (other, "Routed")]


@pytest.mark.parametrize(("hours", "sent"), [(48, [(0, FIRING), (1, RESOLVED)]), (48.01, [])])
async def test_what_ended_over_48_hours_ago_is_only_recorded(history, channels, hours, sent):
    errors = await history.add_rule()
    await history.failures(9, 0)
    await history.judge(1, hours_later=hours)
    assert await history.changes(errors) == [(0, FIRING), (1, RESOLVED)]
    assert await queued_changes(history) == sent


@pytest.mark.parametrize("steps", [[8], range(9)], ids=["at once", "day by day"])
async def test_a_rule_still_firing_after_catching_up_is_queued_once(history, channels, steps):
    await history.add_rule()
    await history.failures(9, 0, *[9] * 8, 0)
    for last in steps:
        await history.judge(last, hours_later=2 + 24 * (8 - last))
    assert await queued_changes(history) == [(2, FIRING)]
    await history.judge(9)
    await history.judge(10)
    assert await queued_changes(history) == [(2, FIRING), (10, RESOLVED)]


async def test_a_message_says_what_how_much_how_many_and_where(history, server, channels):
    await history.add_rule(toolName="a&b", recoverAt=0.2)
    await history.store(
        history.calls(0, 9, toolName="a&b") + history.calls(1, 0, 1, toolName="a&b")
    )
    await history.judge(1)
    (_, firing), (_, resolved) = await queued(history)
    day = history.day(0)
    assert firing["title"] == f"Firing on {server.name}: Errors"
    assert firing["lines"] == [
        f"Error rate was 90% on {day} (UTC), 40 points above the threshold of 50%, over 10 calls.",
        "Tool: a&b",
    ]
    assert firing["path"] == f"/#/servers/{server.id}/overview?from={day}&to={day}&tool=a%26b"
    assert resolved["lines"][0].endswith("no longer above 20%, over 1 call.")
