"""The suite runs on the servers that it claims to, and each gets the statements that suit it."""

from contextlib import aclosing

from redis.asyncio import Redis
from sqlalchemy import text

from tests.support.backends import CHOSEN


async def test_the_servers_are_the_chosen_ones(fresh):
    ((version,),) = await fresh.sql("SHOW server_version_num")
    assert int(version) // 10_000 == (15 if "postgres15" in CHOSEN else 18)
    async with aclosing(Redis.from_url(fresh.redis_url)) as redis:
        assert ("valkey_version" in await redis.info()) == ("redis" not in CHOSEN)


async def test_statements_stay_prepared_unless_a_pooler_is_in_between(fresh):
    for _ in range(2):
        prepared = await fresh.db.rows(text("SELECT name FROM pg_prepared_statements"))
        assert bool(prepared) == ("pgbouncer" not in CHOSEN)
