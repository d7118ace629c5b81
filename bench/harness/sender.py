"""Posting ready-made bodies, so that the client leaves the CPU to the server."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from time import perf_counter

import aiohttp

from tests.support.api import Api


@dataclass(frozen=True)
class Reply:
    body: bytes
    seconds: float


async def send(
    api: Api,
    path: str,
    bodies: Iterable[bytes],
    *,
    connections: int,
    content_type: str = "application/json",
) -> list[Reply]:
    """Each connection posts the next body once its last is answered. An error status raises."""
    waiting, replies = iter(bodies), []

    async def post_in_turn() -> None:
        for body in waiting:
            start = perf_counter()
            async with session.post(api.url + path, data=body) as response:
                replies.append(Reply(await response.read(), perf_counter() - start))

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=connections),
        headers={"authorization": f"Bearer {api.key}", "content-type": content_type},
        raise_for_status=True,
    ) as session:
        await asyncio.gather(*(post_in_turn() for _ in range(connections)))
    return replies
