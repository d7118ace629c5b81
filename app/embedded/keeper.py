"""The process that runs one server for as long as anything holds it. See `holder`."""

import logging
import os
import selectors
import socket
import sys
import time
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from app.embedded.failure import Failure
from app.embedded.holder import READY
from app.embedded.kinds import KINDS
from app.embedded.running import Run
from app.embedded.server import Server

LOG_BYTES = 5 * 2**20
CHECK_SECONDS = 0.1
RETRY_SECONDS = 1


class Keeper:
    def __init__(self, server: Server, listener: socket.socket) -> None:
        self._server = server
        self._listener = listener
        self._holders: dict[int, socket.socket] = {}
        self._run: Run | None = None
        self._state = READY
        self._retry_at = 0.0

    def keep(self) -> None:
        selector = selectors.DefaultSelector()
        selector.register(self._listener, selectors.EVENT_READ)
        while True:
            events = selector.select(CHECK_SECONDS)
            leaving = [self._holders.pop(key.fd) for key, _ in events if key.fd in self._holders]
            arriving = len(events) > len(leaving)
            if not self._holders and not arriving:
                break
            for holder in leaving:
                selector.unregister(holder)
                holder.close()
            self._revive()
            if arriving:
                holder, _ = self._listener.accept()
                self._holders[holder.fileno()] = holder
                selector.register(holder, selectors.EVENT_READ)
                with suppress(OSError):  # It has gone, which the next round will see.
                    holder.sendall(f"{self._state}\n".encode(errors="replace"))
        self._listener.close()
        if self._run:
            self._run.stop()
        os._exit(0)  # The last holder's line and the lock close together.

    def _revive(self) -> None:
        if self._run and not self._run.is_alive():
            logging.info("%s ended unasked; starting it again", self._server.title)
            self._run.stop()
            self._run = None
        if self._run or time.monotonic() < self._retry_at:
            return
        try:
            self._run, self._state = Run(self._server), READY
        except (Failure, OSError) as error:
            self._state = " ".join(str(error).split())
            self._retry_at = time.monotonic() + RETRY_SECONDS
            logging.info("Cannot start %s: %s", self._server.title, self._state)


def main(kind: str, data_dir: str, listener: str) -> None:
    server = KINDS[kind](Path(data_dir))
    log = RotatingFileHandler(server.log, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[log])
    # Let go of the holder that started us, which may well be the first to leave.
    if os.fork():
        os._exit(0)
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    try:
        Keeper(server, socket.socket(fileno=int(listener))).keep()
    except Exception:
        logging.exception("The keeper failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
