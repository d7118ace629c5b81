"""What belongs to the process: its reporters, its session, its forks and its end."""

import atexit
import os
import secrets
import signal
import threading
from time import monotonic

from firstcall_mcp._api import Api
from firstcall_mcp._log import warn
from firstcall_mcp._reporter import Reporter

_EXIT_SECONDS = 3.0
_reporters: dict[tuple[str, str], Reporter] = {}
_session = secrets.token_hex(16)


def process_session() -> str:
    return _session


def reporter_for(endpoint: str, key: str, max_buffered: int) -> Reporter:
    """One for each destination, so that a server built per request adds no thread."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _on_sigterm)
    if (endpoint, key) not in _reporters:
        _reporters[endpoint, key] = Reporter(Api(endpoint, key), max_buffered)
    return _reporters[endpoint, key]


@atexit.register
def _flush_all() -> None:
    deadline = monotonic() + _EXIT_SECONDS
    for reporter in list(_reporters.values()):
        if not reporter.flush(max(deadline - monotonic(), 0.1)):
            warn("Exiting with %d calls unsent.", reporter.pending)


def _on_sigterm(number: int, _frame: object) -> None:
    try:
        _flush_all()
    finally:
        # A later handler that chains to this one decides for itself whether the process ends.
        if signal.getsignal(number) is _on_sigterm:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)


def _after_fork() -> None:
    global _session
    _session = secrets.token_hex(16)
    for reporter in _reporters.values():
        reporter.api.reconnect()
        reporter.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
