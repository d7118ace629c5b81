import asyncio
from contextlib import suppress

from arq.constants import default_queue_name, in_progress_key_prefix

from app.db.redis import close_redis, connect_redis, enqueue_once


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


async def test_a_job_whose_worker_died_before_starting_it_is_queued_again(fresh):
    redis = connect_redis(fresh.redis_url)
    for _ in range(2):
        await enqueue_once(redis, "work", 1)
    (taken,) = await redis.zrange(default_queue_name, 0, -1)
    await redis.set(in_progress_key_prefix + taken.decode(), 1)
    await enqueue_once(redis, "work", 1)
    (again,) = await redis.zrange(default_queue_name, 0, -1)
    assert again != taken
    await close_redis(redis)
