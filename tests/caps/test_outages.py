import asyncio

import asyncpg

from tests.caps.support import ADMIT, ALLOWED, admit, admitted, denied_for_good, restrict, set_caps
from tests.support.deployment import eventually
from tests.support.valkey import private_valkey


async def test_without_redis_only_the_restriction_answers(shared, admin, data_dir):
    async def check_answers():
        error, denial = await asyncio.gather(
            server.sender.error(ADMIT, tool="search"), admit(server, tool="drop")
        )
        assert error["code"] == "UNAVAILABLE"
        assert "Redis" in error["message"]
        assert denial == denied_for_good("TOOL_NOT_ALLOWED")

    async with private_valkey(data_dir) as valkey, shared.serve(redis_url=valkey.url) as api:
        server = await api.create_server()
        await set_caps(server, calls=1)
        assert await admit(server) == ALLOWED
        async with valkey.down():
            await restrict(server, "drop", [])
            await check_answers()
        assert await admitted(server, "ab") == [True, False]
        with valkey.hanging():
            await check_answers()
        # The late answers must not be taken for those of the next calls.
        assert await admitted(server, "ab", identity="other") == [True, False]


async def test_a_change_that_was_never_announced_is_found(server, shared):
    async def denied():
        return not (await admit(server))["allowed"]

    assert await admit(server) == ALLOWED
    await shared.sql("INSERT INTO tool_restrictions VALUES ($1, 'search', '{}')", int(server.id))
    assert await eventually(denied)


async def test_denials_hold_up_no_reply_and_are_written_before_stopping(shared, admin):
    blocker = await asyncpg.connect(shared.database_url)
    async with shared.serve() as api:
        server = await api.create_server()
        await set_caps(server, calls=0)
        async with blocker.transaction():
            await blocker.execute("LOCK TABLE denials")
            assert await admitted(server, "abcde") == [False] * 5
            api.running.process.terminate()
            await asyncio.sleep(0.5)
        await blocker.close()
        await api.running.process.wait()
    query = "SELECT sum(count) FROM denials WHERE server_id = $1"
    assert (await shared.sql(query, int(server.id)))[0][0] == 5
