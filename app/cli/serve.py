"""`firstcall serve`."""

import asyncio
import errno
import gc
import signal
import socket
import sys

import click
import uvicorn

from app.access import FIRST_SERVER_NAME, create_first_keys
from app.cli.environment import backends, with_database
from app.domain.clock import utc_now
from app.domain.errors import SetupError

_SHUTDOWN_SECONDS = 20


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-worker", is_flag=True, help="Run no job in this process.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Migrate, then run the API and the job worker."""
    # The other commands start faster without the schema.
    from app.web.application import create_app
    from app.web.http import MAX_BODY_BYTES

    # uvicorn raises SIGTERM again once it has stopped; as an exit, that unwinds what is open.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(host, port) as listener, backends(redis=True) as settings:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if first_keys := with_database(settings, lambda db: create_first_keys(db, utc_now())):
            click.echo(_welcome(url, *first_keys))
        stopping = asyncio.Event()
        config = uvicorn.Config(
            create_app(settings, stopping, run_worker=not no_worker),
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
        try:
            _Server(config, stopping).run([listener])
        except KeyboardInterrupt:
            return


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: asyncio.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    """Bound before anything is started, so that a busy port fails at once."""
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


def _welcome(url: str, admin_secret: str, ingest_secret: str) -> str:
    return f"""
Welcome to Firstcall. These keys are shown only once; paste the lines into another terminal:

  export ADMIN_KEY={admin_secret}
  export INGEST_KEY={ingest_secret}

The admin key reads and manages everything. The ingest key writes to "{FIRST_SERVER_NAME}".
Next, send calls to {url}/v1/ingest or with the ingestCalls mutation,
and query them at {url}/graphql. The README shows both.
"""
