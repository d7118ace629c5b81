"""Deleting Redis keys by pattern."""

import re

from arq import ArqRedis


def glob_escaped(text: str) -> str:
    return re.sub(r"[\\*?\[\]]", r"\\\g<0>", text)


async def delete_matching(redis: ArqRedis, pattern: str) -> int:
    cursor = deleted = 0
    while True:
        cursor, keys = await redis.scan(cursor, pattern, 1_000)
        if keys:
            deleted += await redis.unlink(*keys)
        if not cursor:
            return deleted
