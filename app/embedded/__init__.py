"""PostgreSQL and Valkey run from a data folder, for users who bring no server of their own.

The other modules need POSIX, so they are imported only after the platform has been checked.
"""

import os
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from app.domain.errors import SetupError
from app.embedded.failure import Failure

if TYPE_CHECKING:
    from app.embedded.server import Server

__all__ = [
    "default_data_dir",
    "postgres",
    "postgres_is_running",
    "postgres_url",
    "program_path",
    "valkey",
]

_WAYS_OUT = {
    "postgres": ("PostgreSQL", "FIRSTCALL_DATABASE_URL"),
    "valkey": ("Valkey", "FIRSTCALL_REDIS_URL"),
}


def default_data_dir() -> Path:
    if os.name == "posix" and os.geteuid() == 0:
        return Path("/var/lib/firstcall")
    return platformdirs.user_data_path("firstcall", appauthor=False)


@contextmanager
def postgres(data_dir: Path) -> Iterator[str]:
    """Keep the folder's PostgreSQL running, starting it if need be, and yield its URL."""
    yield from _held("postgres", data_dir)


@contextmanager
def valkey(data_dir: Path) -> Iterator[str]:
    """Keep the folder's Valkey running, starting it if need be, and yield its URL."""
    yield from _held("valkey", data_dir)


def postgres_url(data_dir: Path) -> str:
    with _setting_up("postgres", data_dir) as server:
        return server.url


def postgres_is_running(data_dir: Path) -> bool:
    if not os.path.isdir(data_dir.expanduser() / "postgres"):  # noqa: PTH112 (never raises)
        return False
    with _setting_up("postgres", data_dir) as server:
        return server.is_ready()


def program_path(data_dir: Path, name: str) -> Path:
    """A program that comes with either server, such as `pg_dump`, installed if need be."""
    kind = "valkey" if name.startswith(("valkey-", "redis-")) else "postgres"
    with _setting_up(kind, data_dir) as server:
        server.install()
        path = server.program(name)
    if not path.is_file():
        raise SetupError(f"The embedded servers have no program named {name!r}.")
    return path


def _held(kind: str, data_dir: Path) -> Iterator[str]:
    with ExitStack() as stack:
        with _setting_up(kind, data_dir) as server:
            from app.embedded.holder import Hold

            server.install()
            stack.callback(Hold(server).release)
            url = server.url
        yield url


@contextmanager
def _setting_up(kind: str, data_dir: Path) -> Iterator["Server"]:
    """Yield the folder's server, and turn whatever goes wrong with it into one line."""
    try:
        _check_platform()
        from app.embedded.kinds import KINDS

        yield KINDS[kind](Path(os.path.realpath(data_dir.expanduser())))
    except (Failure, OSError) as error:
        title, setting = _WAYS_OUT[kind]
        cause = " ".join(str(error).split()).rstrip(".")
        if isinstance(error, OSError):
            cause += ". Point FIRSTCALL_DATA_DIR at a writable folder"
        raise SetupError(
            f"Cannot start the embedded {title}: {cause}. To use your own server, set {setting}."
        ) from error


def _check_platform() -> None:
    system, machine = platform.system(), platform.machine()
    if system == "Linux" and platform.libc_ver()[0] != "glibc":
        system = "Linux without glibc"
    if system not in ("Linux", "Darwin") or machine not in ("x86_64", "aarch64", "arm64"):
        raise Failure(f"there is no build for this platform ({system}, {machine})")
