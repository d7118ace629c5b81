"""uvicorn's connections, with the bounds that it lacks on slow and oversized clients.

Give `HttpProtocol` to uvicorn as `http`; it brings the websocket class with it.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CloseCode

from app.domain.errors import Throttled
from app.web.room import Room, Share

CHECK_SECONDS = 10
MIN_BYTES_PER_CHECK = 2**16
MAX_HEADER_BYTES = 2**16
MAX_PIPELINED_REQUESTS = 100
MAX_MESSAGE_BYTES = 2**20
_FRAGMENT_OVERHEAD_BYTES = 128
# Apart from the room for bodies, because a websocket can send before it has shown a key.
_UNFINISHED_MESSAGES = Room(16 * 2**20)


class HttpProtocol(HttpToolsProtocol):
    """One slow timer a connection, so that a request pays for no timer of its own."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.ws_protocol_class = _WebSocketProtocol
        self._running: RequestResponseCycle | None = None
        self._bytes_since_check = 0
        self._header_bytes = 0
        self._awaited_before = self._awaited()
        self._unsent_before = 0
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        # uvicorn tells only the latest request, which with pipelining is not the one running.
        if self._running and not self._running.response_complete:
            self._running.disconnected = True
        super().connection_lost(exc)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        super()._start_asgi_task(cycle, app)

    def handle_websocket_upgrade(self) -> None:
        self._timer.cancel()
        self._header_bytes = 0
        super().handle_websocket_upgrade()

    def data_received(self, data: bytes | memoryview) -> None:
        self._bytes_since_check += len(data)
        self._header_bytes += len(data)
        cycle = self.cycle
        super().data_received(data)
        if self.cycle is not cycle:
            self._header_bytes = 0
        if self._header_bytes > MAX_HEADER_BYTES:
            self._hang_up(431)
        elif len(self.pipeline) > MAX_PIPELINED_REQUESTS:
            self.pipeline.clear()
            self.transport.abort()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def _awaited(self) -> object:
        """Names what the client has yet to send. None while the next move is ours."""
        cycle = self.cycle
        if cycle is None or cycle.response_complete:
            return "headers", cycle
        if cycle.more_body and not (self.flow.read_paused or cycle.waiting_for_100_continue):
            return "body", cycle
        return None

    def _check_progress(self) -> None:
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check_progress)
        awaited, unsent = self._awaited(), self.transport.get_write_buffer_size()
        trickling = self._bytes_since_check < MIN_BYTES_PER_CHECK
        if unsent:
            if unsent == self._unsent_before:
                self.transport.abort()
        elif awaited and awaited == self._awaited_before and trickling:
            self._hang_up(408)
        self._awaited_before, self._unsent_before, self._bytes_since_check = awaited, unsent, 0

    def _hang_up(self, status: int) -> None:
        cycle = self._running
        mid_reply = cycle and cycle.response_started and not cycle.response_complete
        if not (mid_reply or self.transport.is_closing()):
            headers = b"content-length: 0\r\nconnection: close\r\n\r\n"
            self.transport.write(STATUS_LINE[status] + headers)
        self.transport.close()


class _WebSocketProtocol(WebSocketsSansIOProtocol):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.conn.max_message_size = MAX_MESSAGE_BYTES
        self._share = Share(_UNFINISHED_MESSAGES)

    def connection_lost(self, exc: Exception | None) -> None:
        self._share.resize(0)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        fragments = (self.conn.current_size or 0) + _FRAGMENT_OVERHEAD_BYTES * len(self.frames)
        try:
            self._share.resize(len(self.conn.reader.buffer) + fragments)
        except Throttled as error:
            self.conn.fail(CloseCode.TRY_AGAIN_LATER, str(error))
            self.transport.write(b"".join(self.conn.data_to_send()))
            self.close_sent = True
            self.transport.close()
