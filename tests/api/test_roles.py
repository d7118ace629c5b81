"""Every field of the schema, with every kind of key."""

import asyncio
import json
from contextlib import AsyncExitStack, suppress
from types import SimpleNamespace

import pytest

from app.schedule.runner import record_start, run_units
from app.schedule.table import JOBS
from tests.alerts.support import CREATE, rule
from tests.evasion.story import Story
from tests.support.calls import call, day, instant
from tests.support.deployment import eventually
from tests.support.receivers import http_receiver
from tests.support.schema_walk import ROOTS, operation, types_behind, types_in
from tests.support.subscriptions import subscribe, subscribe_sse

KEYS = ("none", "ingest", "bound elsewhere", "bound here", "read", "admin")
OK, NO, WHO, HIDDEN, NULL = "OK", "FORBIDDEN", "UNAUTHENTICATED", "NOT_FOUND", "null"
SENDERS = (WHO, OK, NO, NO, NO, NO)
READERS = (WHO, NO, OK, OK, OK, OK)
ITS_READERS = (WHO, NO, HIDDEN, OK, OK, OK)
ADMINS = (WHO, NO, NO, NO, NO, OK)
TABLE = {
    "Query.servers": READERS,
    "Query.server": (WHO, NO, NULL, OK, OK, OK),
    "Query.metricCatalogue": READERS,
    "Query.currentKey": READERS,
    "Query.jobs": READERS,
    "Query.keys": ADMINS,
    "Query.channels": ADMINS,
    "Subscription.callFeed": ITS_READERS,
    "Subscription.alertFeed": ITS_READERS,
    "Subscription.incidentFeed": ITS_READERS,
    "Mutation.ingestCalls": SENDERS,
    "Mutation.ingestTasks": SENDERS,
    "Mutation.ingestModelCalls": SENDERS,
    "Mutation.registerTools": SENDERS,
    "Mutation.admitCall": SENDERS,
    "Mutation.createServer": ADMINS,
    "Mutation.updateServer": ADMINS,
    "Mutation.deleteServer": ADMINS,
    "Mutation.createKey": ADMINS,
    "Mutation.revokeKey": ADMINS,
    "Mutation.setRateLimit": ADMINS,
    "Mutation.createAlertRule": ADMINS,
    "Mutation.updateAlertRule": ADMINS,
    "Mutation.pauseAlertRule": ADMINS,
    "Mutation.deleteAlertRule": ADMINS,
    "Mutation.rerunNightly": ADMINS,
    "Mutation.createChannel": ADMINS,
    "Mutation.updateChannel": ADMINS,
    "Mutation.deleteChannel": ADMINS,
    "Mutation.testChannel": ADMINS,
    "Mutation.rebaseline": ADMINS,
    "Mutation.updateDetection": ADMINS,
    "Mutation.acknowledgeIncident": ADMINS,
    "Mutation.muteIdentity": ADMINS,
    "Mutation.eraseIdentity": ADMINS,
    "Mutation.setCaps": ADMINS,
    "Mutation.restrictTool": ADMINS,
}
QUERIES = [root for root in TABLE if root.startswith("Query.")]
FEEDS = [root for root in TABLE if root.startswith("Subscription.")]
LEARN_AT_ONCE = """mutation ($id: ID!) {
    updateDetection(serverId: $id, input: {baselineHours: 1, baselineDays: 1}) { __typename } }"""
# Ten past an hour, so that no job falls due between two looks.
NOW = instant(0, 43_800)


def open_to(key, roots=TABLE):
    return [root for root in roots if TABLE[root][KEYS.index(key)] == OK]


def quoted(values):
    return {name: json.dumps(value) for name, value in values.items()}


async def run_jobs(deployment):
    for job in JOBS.values():
        due = await job.due(deployment.db, NOW)
        await record_start(deployment.db, job, due, NOW)
        assert (await run_units(deployment.db, job, due, NOW, wait=True)).errors == []


async def fill(deployment, server, name):
    """Gives a server something of every kind, and returns its rule's and its incidents' ids."""
    admin, story = server.admin, Story(server, deployment)
    rule_id = (await admin.value(CREATE, id=server.id, input=rule()))["id"]
    await story.privilege(name)
    await admin.value(LEARN_AT_ONCE, id=server.id)
    # Three identities in an outage, and one that evades its limits.
    for n in range(3):
        story.add(-1, identity=f"{name}-{n}")
        story.tell("BBB", identity=f"{name}-{n}")
    story.add(0, 1, 2, identity=name, tools=(name,), limited=55, reopened=50)
    story.calls += [
        call(tool, instant(1, 10 * n + step), sessionId=name, clientName=name, outcome="CRASHED")
        for n in range(40)
        for step, tool in enumerate((name, "fetch"))
    ]
    for size in (100, 9_000):
        await server.register({name: size, "unused": 500})
    await story.send()
    await server.ingest([call(durationMs=-1)])
    target = f'serverId: "{server.id}"'
    await admin.data(f"""mutation {{
        setCaps({target}, identity: "{name}", maxCallsPerHour: 5) {{ maxCallsPerHour }}
        restrictTool({target}, toolName: "{name}", identities: []) {{ toolName }} }}""")
    admit = f'mutation {{ admitCall(toolName: "{name}", identity: "{name}") {{ allowed }} }}'
    await server.sender.data(admit)
    await deployment.identities(server, story.at(3, 300))

    async def denial_is_stored():
        return (await story.identity("denials { count }", name))["denials"]

    await eventually(denial_is_stored)
    await run_jobs(deployment)
    return rule_id, sorted((one["id"] for one in await story.incidents("id")), key=int)


def names(server_id, name, incident_id):
    """The arguments that point at one server's things."""
    named = ("identity", "identity.name", "tool.name", "sessionId")
    return (
        quoted(dict.fromkeys(named, name))
        | quoted({"serverId": server_id, "server.id": server_id, "incident.id": incident_id})
        | quoted({"hour": instant(12, 0).isoformat()})
        | {"range": "{lastDays: 14}", "metric": "ERROR_RATE"}
    )


@pytest.fixture(scope="module")
async def world(new_deployment):
    async with (
        new_deployment() as deployment,
        deployment.serve(at=NOW, allowed_destinations="127.0.0.1") as admin,
        http_receiver() as receiver,
    ):
        server, other, spare = [await admin.create_server() for _ in range(3)]
        rule_id, (*_, incident_id) = await fill(deployment, server, "ours")
        new_channel = """mutation ($url: String) {
            createChannel(kind: WEBHOOK, name: "hook", url: $url) { channel { id } } }"""
        channel, spare_channel = [
            (await admin.value(new_channel, url=receiver.url))["channel"]["id"] for _ in range(2)
        ]
        await admin.value("mutation ($id: ID!) { testChannel(id: $id) { at } }", id=channel)
        await admin.create_key("INGEST", other.id)
        spare_key = (await admin.value("{ keys { id } }"))[-1]["id"]
        # What is deleted is a spare, so that the fields can be walked in any order.
        given = {
            "updateServer.id": server.id,
            "deleteServer.id": spare.id,
            "keyId": spare_key,
            "revokeKey.id": spare_key,
            "updateAlertRule.id": rule_id,
            "pauseAlertRule.id": rule_id,
            "deleteAlertRule.id": (await admin.value(CREATE, id=other.id, input=rule()))["id"],
            "createChannel.url": receiver.url,
            "updateChannel.id": channel,
            "testChannel.id": channel,
            "deleteChannel.id": spare_channel,
            "acknowledgeIncident.id": incident_id,
            "eraseIdentity.identity": "ours-2",
            "rebaseline.from": str(day(19)),
        }
        readers = [await admin.create_key("READ", one) for one in (other.id, server.id, None)]
        secrets = (None, server.sender.key, *readers, admin.key)
        yield SimpleNamespace(
            deployment=deployment,
            incident_id=incident_id,
            apis={key: admin.using(secret) for key, secret in zip(KEYS, secrets, strict=True)},
            given=names(server.id, "ours", incident_id)
            | quoted(given)
            | {"role": "READ", "createChannel.kind": "WEBHOOK"},
        )


def verdict(reply):
    answers = list((reply.get("data") or {}).values())
    if "errors" in reply:
        assert answers in ([], [None]), reply
        return reply["errors"][0]["extensions"]["code"]
    return NULL if answers == [None] else OK


async def is_quiet(feed):
    with suppress(TimeoutError):
        await asyncio.wait_for(feed.reply(), 1)
        return False
    return True


async def view(api, roots, given):
    return {root: await api.reply(operation(root, given)) for root in roots}


def test_the_table_lists_every_root_field():
    assert set(ROOTS) == set(TABLE)


def test_no_readers_field_leads_to_what_is_for_admins():
    for_admins = {"Channel", "Delivery", "DeliveryAttempt", "CreatedChannel", "CreatedKey"}
    assert for_admins < types_behind(open_to("admin"))
    assert not for_admins & types_behind(open_to("read"))


def test_a_senders_fields_lead_to_nothing_stored():
    assert types_behind(open_to("ingest")) == {"IngestResult", "Rejection", "Admission"}


async def test_the_walk_meets_real_data(world):
    met = types_in(await view(world.apis["admin"], QUERIES, world.given))
    assert types_behind(QUERIES) - met == set()


async def test_a_refused_field_gives_nothing_and_changes_nothing(world):
    before = await view(world.apis["admin"], QUERIES, world.given)
    found, expected = {}, {}
    for root, row in TABLE.items():
        query = operation(root, world.given)
        for (key, api), answer in zip(world.apis.items(), row, strict=True):
            if answer == OK:
                continue
            for transport in (subscribe, subscribe_sse) if api.key else ():
                async with transport(api, query) as replies:
                    case = root, key, transport.__name__
                    found[case], expected[case] = verdict(await replies.reply()), answer
            if root not in FEEDS or not api.key:
                found[root, key], expected[root, key] = verdict(await api.reply(query)), answer
    assert found == expected
    assert await view(world.apis["admin"], QUERIES, world.given) == before


async def test_a_bound_key_sees_no_change_when_another_server_comes_to_life(world):
    admin, reader = world.apis["admin"], world.apis["bound here"]
    our_id = json.loads(world.given["serverId"])
    next_id = str(max(int(one["id"]) for one in await admin.value("{ servers { id } }")) + 1)
    next_incident = str(int(world.incident_id) + 1)
    theirs = names(next_id, "theirs", next_incident)

    async def all_it_sees():
        """Of its own things, of theirs, and of theirs asked for through its own server."""
        guesses = (world.given, theirs, names(our_id, "theirs", next_incident))
        seen = [await view(reader, QUERIES, given) for given in guesses]
        for root in FEEDS:
            async with subscribe_sse(reader, operation(root, theirs)) as feed:
                seen.append(await feed.reply())
        return seen

    await run_jobs(world.deployment)
    before = await all_it_sees()
    async with AsyncExitStack() as stack:

        async def feeds(api, given):
            opening = (subscribe_sse(api, operation(root, given)) for root in FEEDS)
            return [await stack.enter_async_context(one) for one in opening]

        newcomer = await admin.create_server()
        our_feeds, their_feeds = await feeds(reader, world.given), await feeds(admin, theirs)
        _, (incident_id, *_) = await fill(world.deployment, newcomer, "theirs")
        assert (newcomer.id, incident_id) == (next_id, next_incident)
        for feed in their_feeds:
            assert await feed.value()
        assert all(await asyncio.gather(*map(is_quiet, our_feeds)))
    assert await all_it_sees() == before


@pytest.mark.parametrize("key", KEYS[1:])
async def test_what_is_allowed_works_to_the_last_nested_field(world, key):
    async def stays_open(root):
        async with subscribe_sse(api, operation(root, world.given)) as feed:
            return await is_quiet(feed)

    api = world.apis[key]
    assert all(await asyncio.gather(*map(stays_open, open_to(key, FEEDS))))
    replies = await view(api, open_to(key, [one for one in TABLE if one not in FEEDS]), world.given)
    assert {root: reply["errors"] for root, reply in replies.items() if "errors" in reply} == {}
