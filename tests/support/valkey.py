"""A Valkey of a test's own, which it may stop, start, freeze and empty."""

import asyncio
import signal
import tempfile
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from redis.asyncio import Redis
from redis.exceptions import RedisError

from tests.support.backends import redis_program
from tests.support.deployment import eventually


class Valkey:
    def __init__(self, program, folder):
        socket = folder / "valkey.sock"
        self._command = [program, "--port", "0", "--unixsocket", socket, "--dir", folder]
        self.url = f"unix://{socket}"

    async def run(self, *command):
        async with aclosing(Redis.from_url(self.url)) as redis:
            return await redis.execute_command(*command)

    async def start(self):
        async def answers():
            with suppress(RedisError):
                return await self.run("PING")

        self._process = await asyncio.create_subprocess_exec(
            *self._command, "--save", "", stdout=asyncio.subprocess.DEVNULL
        )
        await eventually(answers)

    async def stop(self):
        self._process.kill()
        await self._process.wait()

    async def empty(self):
        await self.run("FLUSHALL")

    @asynccontextmanager
    async def down(self):
        """Refuses connections, and comes back empty."""
        await self.stop()
        try:
            yield
        finally:
            await self.start()

    @contextmanager
    def hanging(self):
        """Accepts connections but answers nothing, and keeps its data."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)


@asynccontextmanager
async def private_valkey(data_dir):
    # A short folder, because a socket's path has little room.
    with tempfile.TemporaryDirectory() as folder:
        valkey = Valkey(redis_program(data_dir), Path(folder))
        await valkey.start()
        try:
            yield valkey
        finally:
            await valkey.stop()
