"""Locks that child processes inherit, and this package's own child processes."""

import fcntl
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.embedded.failure import Failure


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[int]:
    """Yield a locked descriptor, or raise BlockingIOError if it is taken and `wait` is off.

    It is closed, never unlocked, so the lock lasts until every child that was given it has gone.
    """
    with path.open("ab") as file:
        path.chmod(0o600)
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield file.fileno()


def run_module(name: str, *arguments: object, fds: Sequence[int], detach: bool = False) -> None:
    """Run one of this package's modules; its last line of output is the cause if it fails."""
    result = subprocess.run(
        [sys.executable, "-m", f"{__package__}.{name}", *map(str, arguments)],
        # `-m` looks in the working folder first, and the user's may hold another `app`.
        cwd=Path(__file__).parents[2],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        pass_fds=fds,
        start_new_session=detach,
        umask=0o022,  # The unprivileged account must be able to read what root installs.
    )
    if result.returncode:
        last_line = result.stderr.strip().rpartition("\n")[2]
        raise Failure(last_line or f"its {name} process ended with status {result.returncode}")
