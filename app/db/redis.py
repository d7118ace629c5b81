"""Connections to Redis or Valkey, which hold only what may be lost."""

import asyncio
import secrets
from contextlib import suppress
from typing import Any

from arq import ArqRedis
from arq.constants import default_queue_name, in_progress_key_prefix
from msgspec import msgpack
from redis.asyncio import BlockingConnectionPool
from redis.exceptions import RedisError

from app.domain.errors import SetupError

REDIS_FAILURES = (RedisError, OSError)
SWEEP = "sweep"
_TIMEOUT_SECONDS = 2
_WAITING = "firstcall:waiting-jobs"


class _Timed:
    """The client's own timeout uses `wait_for`, which before Python 3.12 can swallow a cancellation
    and leave a stopped worker running."""

    async def send_packed_command(self, *arguments: Any, **options: Any) -> None:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            await super().send_packed_command(*arguments, **options)  # type: ignore[misc]

    async def read_response(self, *arguments: Any, **options: Any) -> Any:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            return await super().read_response(*arguments, **options)  # type: ignore[misc]


def connect_redis(url: str) -> ArqRedis:
    """A client that connects on first use, and again after every failure."""
    try:
        pool = BlockingConnectionPool.from_url(
            url.strip().replace("valkey", "redis", url.strip().startswith("valkey")),
            max_connections=64,
            timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
        )
    except ValueError:
        raise SetupError(
            "FIRSTCALL_REDIS_URL cannot be read: give redis://host:port, rediss://host:port or "
            "unix:///path, with special characters in the password percent-encoded."
        ) from None
    pool.connection_class = type("Connection", (_Timed, pool.connection_class), {})
    # arq pickles by default, which would let whoever can write to Redis run code here.
    return ArqRedis(pool, job_serializer=msgpack.encode, job_deserializer=msgpack.decode)


async def close_redis(redis: ArqRedis) -> None:
    await redis.aclose(close_connection_pool=True)


async def require_redis(url: str) -> None:
    redis = connect_redis(url)
    try:
        await redis.ping()
    except (*REDIS_FAILURES, TypeError) as error:
        cause = str(error).rstrip(".") or "it did not answer in time"
        raise SetupError(f"Redis is unavailable: {cause}. Check FIRSTCALL_REDIS_URL.") from None
    finally:
        await close_redis(redis)


async def enqueue_once(redis: ArqRedis, function: str, *arguments: object) -> None:
    """Queue a job unless the same one is waiting.

    A fixed arq id would also refuse it while one runs, and for hours after its worker was killed.
    """
    task = ":".join(map(str, (function, *arguments)))
    waiting = await redis.execute_command("HGET", _WAITING, task)  # type: ignore[no-untyped-call]
    if waiting and await redis.exists(in_progress_key_prefix + waiting.decode()):
        # Its worker may have died between taking it and starting it.
        await redis.zrem(default_queue_name, waiting)
    elif waiting and await redis.zscore(default_queue_name, waiting):
        return
    job_id = f"{task}#{secrets.token_hex(8)}"
    await redis.execute_command("HSET", _WAITING, task, job_id)  # type: ignore[no-untyped-call]
    await redis.enqueue_job(function, *arguments, _job_id=job_id)


async def leave_queue(redis: ArqRedis, job_id: str) -> None:
    """A started job is no longer waiting. If its worker dies, the sweep finds its work again."""
    await redis.zrem(default_queue_name, job_id)
    await redis.execute_command("HDEL", _WAITING, job_id.partition("#")[0])  # type: ignore[no-untyped-call]


async def request_sweep(redis: ArqRedis) -> None:
    """Have a worker look for due work now. Without Redis, its next sweep does."""
    with suppress(*REDIS_FAILURES):
        await enqueue_once(redis, SWEEP)
