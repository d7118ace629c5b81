"""A loopback TCP proxy to a Unix socket, to take a service away from one process."""

import asyncio
from contextlib import suppress


class Proxy:
    def __init__(self, socket_path):
        self._socket_path = socket_path
        self._writers = []
        self.port = 0

    async def open(self):
        self._listener = await asyncio.start_server(self._relay, "127.0.0.1", self.port)
        self.port = self._listener.sockets[0].getsockname()[1]

    async def aclose(self):
        self._listener.close()
        while self._writers:
            self._writers.pop().transport.abort()
        await self._listener.wait_closed()

    async def _relay(self, reader, writer):
        self._writers.append(writer)
        far_reader, far_writer = await asyncio.open_unix_connection(self._socket_path)
        self._writers.append(far_writer)
        await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))


async def _pipe(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(65_536):
            writer.write(data)
            await writer.drain()
    writer.close()
