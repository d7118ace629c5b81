"""A bounded buffer, and the thread that empties it."""

import random
import secrets
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from time import monotonic, sleep
from typing import Any

from firstcall_mcp._api import INGEST_CALLS, REGISTER_TOOLS, Api, Unavailable
from firstcall_mcp._call import Call
from firstcall_mcp._log import warn

_BATCH = 1_000
_INTERVAL_SECONDS = 1.0
_LONGEST_BACKOFF_SECONDS = 30.0
_REQUEST_SECONDS = 15.0
_FLUSH_RETRY_SECONDS = 0.25


class Reporter:
    """Sends calls in the background.

    `flush` runs in a signal handler, which may interrupt `add`, so it takes no lock.

    Attributes:
        sent: Calls that Firstcall has stored.
        dropped: Calls lost to a full buffer, or refused by Firstcall.
    """

    def __init__(self, api: Api, max_buffered: int) -> None:
        if max_buffered < 1:
            raise ValueError("max_buffered must be at least 1.")
        self.api = api
        self._max_buffered = max_buffered
        self.reset()

    def reset(self) -> None:
        """Start anew, as a forked child must: what is buffered is its parent's to send."""
        self.sent = self.dropped = 0
        self.tools: dict[str, int] = {}
        self._registered = self.tools
        self._calls: list[Call] = []
        self._id_prefix = secrets.token_hex(8)
        self._settled = 0
        self._wake: SimpleQueue[None] = SimpleQueue()
        self._thread: Thread | None = None
        self._lock = Lock()

    @property
    def pending(self) -> int:
        """Calls that wait to be sent."""
        return len(self._calls)

    def flush(self, timeout: float = 3.0) -> bool:
        """Send now, and block until nothing waits (True) or `timeout` seconds pass (False)."""
        deadline, next_try = monotonic() + timeout, 0.0
        while self._calls or self.tools is not self._registered:
            if (now := monotonic()) >= deadline:
                return False
            if now >= next_try:
                self._wake.put(None)
                next_try = now + _FLUSH_RETRY_SECONDS
            sleep(0.002)
        return True

    def add(self, call: Call) -> None:
        if len(self._calls) >= self._max_buffered:
            self._drop(1)
            warn("The buffer is full; %d calls dropped so far.", self.dropped)
            return
        self._calls.append(call)
        if self._thread is None:
            self._start()
        if len(self._calls) == _BATCH:
            self._wake.put(None)

    def add_tools(self, sizes: dict[str, int]) -> None:
        """Lists are merged, since one caller may be shown only some of the tools."""
        if (merged := self.tools | sizes) != self.tools:
            self.tools = merged
            self._start()

    def _drop(self, count: int) -> None:
        with self._lock:
            self.dropped += count

    def _start(self) -> None:
        with self._lock:
            if self._thread is None:
                thread = Thread(target=self._run, name="firstcall-mcp", daemon=True)
                thread.start()
                self._thread = thread

    def _run(self) -> None:
        pause = _INTERVAL_SECONDS
        while True:
            with suppress(Empty):
                # Not the shared generator, which the host may have seeded.
                self._wake.get(timeout=pause * random.SystemRandom().uniform(0.5, 1))
            while not self._wake.empty():
                self._wake.get()
            try:
                self._send_tools()
                self._send_calls()
                pause = _INTERVAL_SECONDS
            except Unavailable as error:
                warn("Firstcall is unavailable (%s); %d calls wait.", error, self.pending)
                sleep(error.retry_after)
                pause = min(pause * 2, _LONGEST_BACKOFF_SECONDS)

    def _send_tools(self) -> None:
        if (tools := self.tools) is not self._registered:
            items = [{"name": name, "schemaBytes": size} for name, size in tools.items()]
            self._deliver(REGISTER_TOOLS, "tools", items)
            self._registered = tools

    def _send_calls(self) -> None:
        # Calls leave the buffer only once settled, so a repeat gives each the same id.
        while batch := self._calls[:_BATCH]:
            items = [
                call.as_input(f"{self._id_prefix}-{number}")
                for number, call in enumerate(batch, self._settled)
            ]
            lost = self._deliver(INGEST_CALLS, "calls", items)
            self._drop(lost)
            self.sent += len(batch) - lost
            self._settled += len(batch)
            del self._calls[: len(batch)]
            if len(batch) < _BATCH and len(self._calls) < _BATCH:
                return

    def _deliver(self, mutation: str, noun: str, items: list[dict[str, Any]]) -> int:
        """How many of the items Firstcall will never take."""
        try:
            rejected = self.api.mutate(mutation, {noun: items}, _REQUEST_SECONDS)["rejected"]
        except Unavailable:
            raise
        except Exception as error:
            warn(f"Firstcall refused %d {noun}: %s", len(items), error)
            return len(items)
        if rejected:
            warn(f"Firstcall rejected %d {noun}: %s", len(rejected), rejected[0]["message"])
        return len(rejected)
