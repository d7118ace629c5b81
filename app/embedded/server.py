"""What the two servers have in common: a home in the data folder, programs and a socket."""

import os
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from app.embedded.account import claim_folder, server_account
from app.embedded.failure import Failure
from app.embedded.places import programs_folder, sockets_folder
from app.embedded.processes import locked, run_module


class Server(ABC):
    kind: ClassVar[str]
    title: ClassVar[str]
    package: ClassVar[str]
    socket_name: ClassVar[str]

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.home = data_dir / self.kind
        self.log = self.home / "server.log"
        data_dir.mkdir(parents=True, exist_ok=True)
        if not claim_folder(self.home):
            raise Failure(
                f"{self.home} is not a folder of this user's. "
                "Run as its owner, or point FIRSTCALL_DATA_DIR elsewhere"
            )

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def launch(self, lock: int) -> subprocess.Popen[str]:
        """Start the server. Holding `lock` proves that no process of an earlier one is left."""

    @cached_property
    def prefix(self) -> Path:
        return programs_folder(self.home)

    @cached_property
    def sockets(self) -> Path:
        return sockets_folder(self.home)

    @property
    def socket(self) -> Path:
        return self.sockets / "db" / self.socket_name

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def install(self) -> None:
        marker = self.prefix / "installed"
        # Packages embed their own path, so a folder that has moved needs them again.
        complete = os.fsencode(f"{self.package} in {self.prefix}")
        with locked(self.prefix.with_suffix(".lock")) as lock:
            if marker.exists() and marker.read_bytes() == complete:
                return
            print(f"Installing {self.title} from conda-forge (once)...", file=sys.stderr)
            marker.unlink(missing_ok=True)
            run_module("download", self.package, self.prefix, fds=[lock])
            marker.write_bytes(complete)

    def is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def spawn(self, name: str, *arguments: str, cwd: Path, lock: int) -> subprocess.Popen[str]:
        account = server_account()
        return subprocess.Popen(
            [self.program(name), *arguments],
            cwd=cwd,
            # The user's PG* variables and locale are meant for other servers.
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            pass_fds=[lock],
            user=account.pw_uid if account else None,
            group=account.pw_gid if account else None,
            extra_groups=[] if account else None,
            umask=0o077,
        )
