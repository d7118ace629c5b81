import asyncio
from contextlib import asynccontextmanager

import pytest

from app.db import erasure as stored
from app.db.redis import close_redis, connect_redis
from app.domain.errors import BadInput, Unavailable
from app.domain.text import key_of
from app.operations.erasure import erase_identity
from tests.evasion.story import BAD, Story, model_call
from tests.evasion.test_spread import FAILING, add_newcomers
from tests.operations.support import (
    ADMIT,
    add_channel,
    figures,
    redis_keys_holding,
    tables_holding,
)
from tests.support.api import Server
from tests.support.calls import call, instant
from tests.support.deployment import eventually, set_retention

ERASE = "mutation ($id: ID!, $who: String!) { eraseIdentity(serverId: $id, identity: $who) }"
CAP = """mutation ($id: ID!, $who: String) {
    setCaps(serverId: $id, identity: $who, maxCallsPerHour: 1) { maxCallsPerHour } }"""
RESTRICT = """mutation ($id: ID!, $tool: String!, $who: [String!]) {
    restrictTool(serverId: $id, toolName: $tool, identities: $who) { toolName } }"""


def erase(server, who):
    return server.admin.value(ERASE, id=server.id, who=who)


def retries(who, count, at=None):
    """Each session fails, and then tries other arguments or the same ones."""
    return [
        call(
            at=at or instant(2, 60 * n + step),
            id=f"{who}-{n}-{step}",
            identity=who,
            sessionId=f"{who}/{n}",
            outcome="OK" if step == 2 else "BAD_ARGS",
            argsHash=f"args-{step * (n % 2)}",
        )
        for n in range(count)
        for step in range(3)
    ]


async def walk_again(deployment, server):
    await deployment.sql(
        "UPDATE server_days SET version = version + 1 WHERE server_id = $1", int(server.id)
    )
    await deployment.nightly(server)


@asynccontextmanager
async def in_small_steps(deployment, server, monkeypatch):
    monkeypatch.setattr(stored, "STEP_ROWS", 4)
    redis = connect_redis(deployment.redis_url)
    try:
        yield lambda who: erase_identity(deployment.database_url, redis, int(server.id), who)
    finally:
        await close_redis(redis)


async def test_no_trace_of_the_name_or_its_sessions_is_left(server, shared):
    story, who = Story(server, shared), "mallory[*]"
    await add_channel(shared, server)
    story.quiet_week(tokens=1_000, prompt="p")
    story.add(0, 1, **FAILING)
    add_newcomers(story)
    for name in (who, "b", "c", "d", "e"):
        story.quiet_week(identity=name, sessions=55)
        story.add(8, 9, identity=name, **BAD)
    story.add(0, 1, identity=who, **BAD)
    story.calls.append(call(at=story.at(1, 5), identity="agent", sessionId=f"{who}/1/0"))
    story.model_calls.append(model_call(story.at(1), identity=who, sessionId=f"{who}/model"))
    await story.judge(1)
    await story.judge(9)
    await server.ingest([call(identity=who)])
    await server.admin.value(CAP, id=server.id, who=who)
    for tool, listed in (("own", [who]), ("both", [who, "b"])):
        await server.admin.value(RESTRICT, id=server.id, tool=tool, who=listed)
    for name in (who, who, "mallorx"):
        await server.sender.value(ADMIT, who=name, session=f"{name}/live")

    async def denied():
        return "denials" in await tables_holding(shared, "mallory")

    await eventually(denied)
    assert await tables_holding(shared, "mallory") == {
        *("identities", "sessions", "model_sessions", "incidents", "deliveries"),
        *("caps", "denials", "tool_restrictions"),
    }
    assert len(await redis_keys_holding(shared, "mallory")) == 4
    assert await shared.sql("SELECT FROM outages WHERE server_id = $1", int(server.id))
    evidence = "evidence { newIdentities sessions { sessionId } }"
    assert "new-3" in str(await story.incidents(evidence))
    await shared.nightly(server)
    before = await figures(server), await story.spans()

    assert await erase(server, who) is True
    done = await shared.command("erase", "--server", server.name, "new-3")
    assert (done.code, done.stdout) == (0, "Erased\n"), done.stderr

    assert await tables_holding(shared, "mallory") == set()
    assert await redis_keys_holding(shared, "mallory") == []
    assert await redis_keys_holding(shared, "mallorx")
    left = str(await story.incidents(evidence))
    assert ("new-3" in left, "new-2" in left, "agent/1/0" in left) == (False, True, True)
    for table, key in (("calls", f"{who}/1/0"), ("model_calls", f"{who}/model")):
        assert not await shared.sql(f"SELECT FROM {table} WHERE session_key = $1", key_of(key))
    for tool, name, allowed in (("own", who, False), ("own", "b", False), ("both", "b", True)):
        assert (await server.sender.value(ADMIT, who=name, tool=tool))["allowed"] is allowed
    await walk_again(shared, server)
    assert (await figures(server), await story.spans()) == before


async def test_resent_calls_stay_duplicates_and_later_ones_start_afresh(server, shared):
    async with shared.serve() as other:
        elsewhere = Server(server.id, server.name, other, other.using(server.sender.key))
        sent = retries("ann", 4)
        await elsewhere.ingest(sent)
        await erase(server, "ann")
        assert (await elsewhere.ingest(sent))["duplicates"] == len(sent)
        assert await server.read('identity(name: "ann") { name }') == {"identity": None}

        await elsewhere.ingest([call(identity="ann", sessionId="ann/0")] * 2)
        await erase(server, "ann")
        await elsewhere.ingest([call(identity="ann", sessionId="ann/0")])
    by_name = await shared.sql(
        """SELECT left(name, 7), count(*) FROM calls c
        JOIN identities i ON (i.server_id, i.id) = (c.server_id, identity_id)
        WHERE c.server_id = $1 GROUP BY name ORDER BY 2""",
        int(server.id),
    )
    assert list(map(tuple, by_name)) == [("ann", 1), ("(erased", 2), ("(erased", 12)]
    session = await server.read('session(sessionId: "ann/0") { calls { nodes { id } } }')
    assert len(session["session"]["calls"]["nodes"]) == 1


async def test_days_that_were_cleaned_up_keep_their_figures_and_lose_the_names(server, shared):
    await set_retention(server, 3)
    await server.ingest(retries("cleo", 2, instant(9)))
    await server.ingest_model_calls([model_call(instant(9), identity="cleo", sessionId="cleo/m")])
    await shared.before_cleanup(server)
    assert await shared.cleanup(server) == 7
    before = await figures(server)
    await erase(server, "cleo")
    await shared.nightly(server)
    assert await figures(server) == before
    assert await tables_holding(shared, "cleo") == set()


async def test_ingest_goes_on_between_the_steps(server, shared, monkeypatch):
    await server.ingest(sent := retries("dora", 20))
    async with in_small_steps(shared, server, monkeypatch) as run:
        erasing, rounds = asyncio.create_task(run("dora")), 0
        while not erasing.done():
            new = call(at=instant(2, 30), identity="other", sessionId=f"dora/{rounds % 20}")
            assert (await server.ingest([*sent[:30], new]))["accepted"] == 1
            rounds += 1
        await erasing
    counted = "SELECT key, calls FROM sessions WHERE server_id = $1 ORDER BY 1"
    raw = "SELECT session_key, count(*) FROM calls WHERE server_id = $1 GROUP BY 1 ORDER BY 1"
    assert rounds > 1
    assert await shared.sql(counted, int(server.id)) == await shared.sql(raw, int(server.id))


@pytest.mark.parametrize("steps", [4, 20, 50], ids=["renaming", "searching", "rewriting"])
async def test_an_interrupted_erasure_resumes(server, shared, monkeypatch, steps):
    await server.ingest(retries("edna", 20) + retries("other", 1))
    await shared.nightly(server)
    before, plan, left = await figures(server), stored._plan_by_index, iter(range(steps))

    async def failing(connection):
        if next(left, None) is None:
            raise InterruptedError
        await plan(connection)

    async with in_small_steps(shared, server, monkeypatch) as run:
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr(stored, "_plan_by_index", failing)
            await run("edna")
        await walk_again(shared, server)
        with pytest.raises(BadInput, match="interrupted"):
            await shared.cleanup(server)
        await run("edna")
    await shared.nightly(server)
    assert await figures(server) == before
    assert await tables_holding(shared, "edna") == set()
    hashes = "SELECT count(*) FROM calls WHERE server_id = $1 GROUP BY args_key ORDER BY 1"
    assert [n for (n,) in await shared.sql(hashes, int(server.id))] == [3, 10, 10, 40]


async def test_it_needs_an_admin_key_and_a_known_name(admin, server):
    await server.ingest([call(identity="fay")])
    for api, who, code in (
        (server.sender, "fay", "FORBIDDEN"),
        (admin.using(await admin.create_key("READ")), "fay", "FORBIDDEN"),
        (admin, "", "BAD_INPUT"),
        (admin, "Fay", "NOT_FOUND"),
    ):
        assert (await api.error(ERASE, id=server.id, who=who))["code"] == code
    assert await server.read('identity(name: "fay") { name }') == {"identity": {"name": "fay"}}
