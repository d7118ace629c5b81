"""Running the API on a port."""

import asyncio
import errno
import gc
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click
import uvicorn

from app.domain.errors import SetupError
from app.settings import Settings

_SHUTDOWN_SECONDS = 20


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    port = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
    host = click.option(
        "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
    )
    return host(port(command))


@contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """A socket and its URL, bound before anything is started so that a busy port fails at once."""
    # uvicorn raises SIGTERM again once it has stopped; as an exit, that unwinds what is open.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(host, port) as listener:
        yield listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run_api(listener: socket.socket, url: str, settings: Settings, **app_options: Any) -> None:
    # The other commands start faster without the schema.
    from app.web.application import create_app
    from app.web.http import MAX_BODY_BYTES

    stopping = asyncio.Event()
    config = uvicorn.Config(
        create_app(settings, stopping, **app_options),
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_per_message_deflate=False,
        ws_max_size=MAX_BODY_BYTES,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    # Otherwise every large batch sets off collections that walk all that was imported.
    gc.freeze()
    gc.set_threshold(20_000)
    click.echo(f"Firstcall is listening on {url}")
    with suppress(KeyboardInterrupt):
        _Server(config, stopping).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: asyncio.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is already in use: choose another with --port."
            ) from None
        raise SetupError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
