"""Connections to Redis or Valkey, which hold only what may be lost."""

from arq import ArqRedis
from msgspec import msgpack
from redis.asyncio import BlockingConnectionPool
from redis.exceptions import RedisError

from app.domain.errors import SetupError

REDIS_FAILURES = (RedisError, OSError)
_TIMEOUT_SECONDS = 2


def connect_redis(url: str) -> ArqRedis:
    """A client that connects on first use, and again after every failure."""
    try:
        pool = BlockingConnectionPool.from_url(
            url.strip().replace("valkey", "redis", url.strip().startswith("valkey")),
            max_connections=64,
            timeout=_TIMEOUT_SECONDS,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
        )
    except ValueError:
        raise SetupError(
            "FIRSTCALL_REDIS_URL cannot be read: give redis://host:port, rediss://host:port or "
            "unix:///path, with special characters in the password percent-encoded."
        ) from None
    # arq pickles by default, which would let whoever can write to Redis run code here.
    return ArqRedis(pool, job_serializer=msgpack.encode, job_deserializer=msgpack.decode)


async def close_redis(redis: ArqRedis) -> None:
    await redis.aclose(close_connection_pool=True)


async def require_redis(url: str) -> None:
    redis = connect_redis(url)
    try:
        await redis.ping()
    except (*REDIS_FAILURES, TypeError) as error:
        cause = str(error).rstrip(".")
        raise SetupError(f"Redis is unavailable: {cause}. Check FIRSTCALL_REDIS_URL.") from None
    finally:
        await close_redis(redis)
