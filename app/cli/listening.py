"""Running the API on a port."""

import asyncio
import errno
import gc
import multiprocessing
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any

import click
import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from app.domain.errors import SetupError
from app.jobs.worker import background_worker
from app.logs import configure_logging
from app.settings import Settings

_SHUTDOWN_SECONDS = 20
# A child answers its supervisor only after its imports, which are slow on a busy machine.
_HUNG_SECONDS = 20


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
    """Serve from this process."""
    config = _config(settings, **app_options)
    click.echo(f"Firstcall is listening on {url}")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def run_api_processes(
    listener: socket.socket, url: str, settings: Settings, count: int, *, run_worker: bool
) -> None:
    """Serve from child processes. This one replaces any that dies, and runs the jobs."""

    async def supervise() -> None:
        async with background_worker(settings) if run_worker else nullcontext():
            await asyncio.to_thread(supervisor.run)

    supervisor = _Supervisor(_config(settings, count, run_worker=False), [listener])
    click.echo(f"Firstcall is listening on {url}")
    asyncio.run(supervise())
    if any(child.exitcode == STARTUP_FAILURE for child in supervisor.processes):
        raise SetupError("An API process could not start: the log above says why.")


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        # While any process has the port open, new clients wait on it instead of being refused.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def _config(settings: Settings, processes: int = 1, **app_options: Any) -> uvicorn.Config:
    from app.web.protocol import MAX_MESSAGE_BYTES, HttpProtocol

    return uvicorn.Config(
        partial(_load_app, settings, **app_options),
        factory=True,
        workers=processes,
        http=HttpProtocol,
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_per_message_deflate=False,
        ws_max_size=MAX_MESSAGE_BYTES,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=_HUNG_SECONDS,
    )


def _load_app(settings: Settings, **app_options: Any) -> ASGIApp:
    """uvicorn calls this in each API process, with its loop running and its signals caught."""
    # The other commands start faster without the schema.
    from app.web.application import create_app

    if parent := multiprocessing.parent_process():
        configure_logging(settings)
        _stop_with(parent)
    app = create_app(settings, _stopping_event(), **app_options)
    # Otherwise every large batch sets off collections that walk all that was imported.
    gc.freeze()
    gc.set_threshold(20_000)
    return app


def _stop_with(parent: BaseProcess) -> None:
    """The sentinel is a pipe that closes however the parent ends, `kill -9` included."""

    def stop() -> None:
        loop.remove_reader(parent.sentinel)
        signal.raise_signal(signal.SIGTERM)

    loop = asyncio.get_running_loop()
    loop.add_reader(parent.sentinel, stop)


def _stopping_event() -> asyncio.Event:
    """Set as soon as uvicorn is told to stop. It tells the application only after the requests."""

    def handle(uvicorns_handler: Any, *arguments: object) -> None:
        loop.call_soon_threadsafe(stopping.set)
        uvicorns_handler(*arguments)

    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, partial(handle, signal.getsignal(number)))
    return stopping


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
