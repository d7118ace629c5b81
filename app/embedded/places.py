"""Where programs and sockets go: in the data folder when its path allows, otherwise outside."""

import hashlib
import os
import re
import secrets
from pathlib import Path

import platformdirs

from app.embedded.account import claim_folder, server_can_enter
from app.embedded.processes import locked

# conda packages have room for a 255-byte path, and initdb passes its own through a shell.
_FIT_FOR_PROGRAMS = re.compile(rb"[\w/. -]{1,200}")
# Socket paths stop at 103 bytes on macOS, and not every client decodes an escaped one.
_FIT_FOR_SOCKETS = re.compile(rb"[\w/.-]{1,75}")


def programs_folder(home: Path) -> Path:
    if _suits(home, _FIT_FOR_PROGRAMS):
        return home / "programs"
    if os.geteuid() != 0:
        return platformdirs.user_cache_path("firstcall", ensure_exists=True) / home.name
    cache = Path("/var/cache/firstcall")
    cache.parent.mkdir(exist_ok=True)
    claim_folder(cache)
    return cache / home.name


def sockets_folder(home: Path) -> Path:
    if _suits(home, _FIT_FOR_SOCKETS) and claim_folder(home / "run"):
        return home / "run"
    # The name is random so that nobody can take it first, and recorded so that URLs last. It
    # depends on the path too, so that a copy of the data folder gets sockets of its own.
    record = home / "sockets.seed"
    with locked(record):
        while True:
            if seed := record.read_bytes():
                name = hashlib.sha256(seed + bytes(home)).hexdigest()[:16]
                folder = Path(f"/tmp/firstcall-{name}")
                if claim_folder(folder):
                    return folder
            record.write_text(secrets.token_hex())


def _suits(home: Path, pattern: re.Pattern[bytes]) -> bool:
    return bool(pattern.fullmatch(bytes(home))) and server_can_enter(home)
