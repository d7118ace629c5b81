from contextlib import aclosing

from redis.asyncio import Redis

from tests.support.calls import days

ADMIT = """mutation ($who: String, $session: String, $tool: String! = "search") {
    admitCall(toolName: $tool, identity: $who, sessionId: $session) { allowed reason } }"""


async def add_channel(deployment, server):
    """One that nothing is sent to, since these deployments run no worker."""
    ((channel,),) = await deployment.sql(
        """INSERT INTO channels (name, kind, url, created_at)
        VALUES ('test', 'SLACK', 'http://127.0.0.1:9/', now()) RETURNING id"""
    )
    await deployment.sql(
        "UPDATE servers SET channel_ids = $2 WHERE id = $1", int(server.id), [channel]
    )


async def figures(server):
    totals = "totals { calls sessions firstCallOk firstCallRate retries }"
    return await server.metrics(totals, days(30, 0))


async def table_names(deployment):
    listed = await deployment.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return sorted(name for (name,) in listed)


async def tables_holding(deployment, text):
    """Every column of every table, as text. Bytes show there in hex."""
    return {
        table
        for table in await table_names(deployment)
        if await deployment.sql(
            f"SELECT FROM {table} t WHERE strpos(t::text, $1) + strpos(t::text, $2) > 0 LIMIT 1",
            text,
            text.encode().hex(),
        )
    }


async def redis_keys_holding(deployment, text):
    async with aclosing(Redis.from_url(deployment.redis_url)) as redis:
        read = {
            b"string": redis.get,
            b"hash": redis.hgetall,
            b"stream": redis.xrange,
            b"zset": lambda key: redis.zrange(key, 0, -1),
        }
        return [
            key.decode()
            for key in await redis.keys()
            if text in repr((key, await read[await redis.type(key)](key)))
        ]
