"""A process's hold on a server: an open connection to the server's keeper.

The keeper answers a new connection with one line, READY or the cause of a failure. It closes
the connection once the holder has closed its half, and for the last holder stops the server first.
"""

import socket
import threading
import time
from contextlib import ExitStack, suppress

from app.embedded.failure import Failure
from app.embedded.places import sockets_folder
from app.embedded.processes import locked, run_module
from app.embedded.server import Server

READY = "ready"


class Hold:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._released = threading.Event()
        self._line = self._attach()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def release(self) -> None:
        self._released.set()
        self._hang_up()
        self._watcher.join()

    def _hang_up(self) -> None:
        with suppress(OSError):  # The keeper has gone already.
            self._line.shutdown(socket.SHUT_WR)

    def _watch(self) -> None:
        """Wait for the keeper to close the line, and replace a keeper that does so unasked."""
        while True:
            with suppress(OSError), self._line:
                self._line.recv(1)
            if self._released.is_set():
                return
            try:
                self._line = self._attach()
            except (Failure, OSError):
                self._released.wait(1)
            if self._released.is_set():
                self._hang_up()

    def _attach(self) -> socket.socket:
        while True:
            with ExitStack() as stack:
                line = stack.enter_context(socket.socket(socket.AF_UNIX))
                ours = self._connect(line)
                answer = ""
                with suppress(ConnectionError), line.makefile(encoding="utf-8") as answers:
                    answer = answers.readline().strip()
                if answer == READY:
                    stack.pop_all()
                    return line
            if answer or ours:
                raise Failure(answer or f"its keeper process ended. See {self._server.log}")
            # That keeper was on its way out.

    def _connect(self, line: socket.socket) -> bool:
        """Connect to the keeper, and say whether it had to be started."""
        server = self._server
        address = sockets_folder(server.home) / "keeper"
        while line.connect_ex(str(address)):
            with (
                suppress(BlockingIOError),
                locked(server.home / "keeper.lock", wait=False) as lock,
                socket.socket(socket.AF_UNIX) as listener,
            ):
                address.unlink(missing_ok=True)
                listener.bind(str(address))
                address.chmod(0o600)
                listener.listen()
                # Connected before the keeper exists, so it never waits for a holder that died.
                line.connect(str(address))
                fds = [listener.fileno(), lock]
                run_module("keeper", server.kind, server.data_dir, fds[0], fds=fds, detach=True)
                return True
            time.sleep(0.02)
        return False
