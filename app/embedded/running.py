"""One run of a server, from launch to exit."""

import logging
import signal
import subprocess
import threading
import time
from collections import deque

from app.embedded.account import make_server_folder
from app.embedded.failure import Failure, cause_in
from app.embedded.processes import locked
from app.embedded.server import Server


class Run:
    def __init__(self, server: Server) -> None:
        """Return once the server takes connections."""
        # Every process of the server inherits the lock, so this waits out an earlier run.
        with locked(server.home / "server.lock") as lock:
            make_server_folder(server.socket.parent)
            self._process = server.launch(lock)
        # Its input closes when the keeper dies, however that happens.
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", 'read _; kill -INT "$0"', str(self._process.pid)],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        self._last_lines: deque[str] = deque(maxlen=50)
        self._logger = threading.Thread(target=self._log_output, daemon=True)
        self._logger.start()
        while not server.is_ready():
            if not self.is_alive():
                self.stop()
                raise Failure(f"it stopped ({cause_in(self._last_lines)}). See {server.log}")
            time.sleep(0.01)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.send_signal(signal.SIGINT)  # A clean stop that waits for no client.
        self._process.wait()
        self._guard.kill()
        self._guard.communicate()
        self._logger.join()

    def _log_output(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in output:
                self._last_lines.append(line)
                logging.info(line.rstrip())
