"""Runs of one Redis script on one connection, where concurrent callers share a round trip.

Through the client's pool, borrowing a connection and timing each step cost more than the script.
"""

import asyncio
import time
from collections.abc import Callable
from hashlib import sha1
from typing import Any

from arq import ArqRedis
from redis.connection import HiredisRespSerializer

# After a longer pause, Redis may have closed the connection or forgotten the script.
_TRUSTED_SECONDS = 0.05
_Run = tuple[bytes, asyncio.Future[Any]]
# The async client packs commands in Python.
_pack: Callable[..., list[bytes]] = HiredisRespSerializer().pack


class PipelinedScript:
    def __init__(self, redis: ArqRedis, source: str, patience: float) -> None:
        self._pool = pool = redis.connection_pool
        self._connection = pool.connection_class(**pool.connection_kwargs)
        self._source = source
        self._digest = sha1(source.encode(), usedforsecurity=False).hexdigest()
        self._patience = patience
        self._trusted_until = 0.0
        self._waiting: list[_Run] = []
        self._sending: asyncio.Task[None] | None = None

    def __call__(self, keys: list[str], arguments: list[bytes | int]) -> asyncio.Future[Any]:
        answer = asyncio.get_running_loop().create_future()
        (command,) = _pack(b"EVALSHA", self._digest, len(keys), *keys, *arguments)
        self._waiting.append((command, answer))
        if not self._sending or self._sending.done():
            self._sending = asyncio.create_task(self._send())
        return answer

    async def close(self) -> None:
        if self._sending:
            await self._sending
        await self._connection.disconnect(nowait=True)

    async def _send(self) -> None:
        while self._waiting:
            runs, self._waiting = self._waiting, []
            try:
                async with asyncio.timeout(self._patience):
                    await self._exchange(runs)
            except Exception as error:
                # Never sent again, since they may have run. Those behind them would only wait too.
                await self._connection.disconnect(nowait=True)
                runs, self._waiting, self._trusted_until = runs + self._waiting, [], 0
                for _, answer in runs:
                    if not answer.done():
                        answer.set_exception(error)

    async def _exchange(self, runs: list[_Run]) -> None:
        connection = self._connection
        if time.monotonic() > self._trusted_until:
            await self._pool.ensure_connection(connection)
            await connection.send_command("SCRIPT", "LOAD", self._source)
            await connection.read_response()
        await connection.send_packed_command(b"".join(command for command, _ in runs))
        for _, answer in runs:
            reply = await connection.read_response()
            if not answer.done():
                answer.set_result(reply)
        self._trusted_until = time.monotonic() + _TRUSTED_SECONDS
