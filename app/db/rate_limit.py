"""The per-key ingest rate limit, shared by every process through Redis."""

import asyncio
from contextlib import suppress

from arq import ArqRedis

from app.db.redis import REDIS_FAILURES
from app.domain.errors import Throttled
from app.domain.servers import Key

_PATIENCE_SECONDS = 0.25
# The key holds when its spending will be paid off. A batch larger than a minute's allowance
# passes only when nothing is owed, so that no batch is refused for ever.
_SPEND = """
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local owed = math.max((redis.call('GET', KEYS[1]) or 0) - now, 0)
local cost = tonumber(ARGV[1])
local wait = owed - math.max(60 - cost, 0)
if wait > 0.001 then return math.ceil(wait) end
redis.call('SET', KEYS[1], string.format('%.6f', now + owed + cost), 'EX', math.ceil(owed + cost))
return 0
"""


class RateLimiter:
    def __init__(self, redis: ArqRedis) -> None:
        self._spend = redis.register_script(_SPEND)

    async def spend(self, key: Key, events: int) -> None:
        limit, wait = key.events_per_minute, 0
        if not (limit and events):
            return
        # Losing calls would be worse than letting too many in.
        with suppress(*REDIS_FAILURES):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                wait = await self._spend(
                    [f"firstcall:rate:{key.id}:{limit}"], [events * 60 / limit]
                )
        if wait:
            message = f"This key may send {limit:,} events a minute: send again in {wait} s."
            raise Throttled(message, wait)
