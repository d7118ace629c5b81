import asyncio
from contextlib import suppress

from app.db.redis import close_redis, connect_redis


async def test_a_task_busy_with_redis_stops_whenever_it_is_cancelled(fresh):
    async def poll():
        for _ in range(1_000):
            await redis.ping()

    redis = connect_redis(fresh.redis_url)
    for turns in range(20):
        await redis.ping()
        task = asyncio.create_task(poll())
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
        assert task.cancelled()
    await close_redis(redis)
