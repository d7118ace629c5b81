"""Backups, as pg_dump's custom archives of Firstcall's tables."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from app.db import backup as stored
from app.db.backup import Target
from app.domain.errors import BadInput, SetupError
from app.operations.pg_clients import cause_in, connection_to

_MAGIC = b"PGDMP"
# Newer clients write this, and servers before 17 refuse it.
_NEWER_SETTING = b"SET transaction_timeout = 0;\n"


def back_up(clients: Path, database_url: str, target: Target, path: Path) -> None:
    """pg_dump reads one snapshot, so ingest may go on."""
    arguments, environment = connection_to(database_url)
    tables = [f"--table={name}" for name in stored.table_names(target)]
    command = [str(clients / "pg_dump"), "--format=custom", *tables, *arguments]
    try:
        # The folder is private, and beside the file so that the rename is atomic.
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
            draft = Path(folder) / "draft"
            draft.touch(0o600)
            done = subprocess.run(
                [*command, f"--file={draft}"], env=environment, stderr=subprocess.PIPE
            )
            if done.returncode:
                raise SetupError(f"The backup failed: {cause_in(done.stderr)}.")
            draft.replace(path)
        # pg_dump has synced the file; this makes its name outlast a power cut too.
        parent = os.open(path.parent, os.O_RDONLY)
        os.fsync(parent)
        os.close(parent)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None


def check_backup(candidates: Iterable[Path], path: Path) -> Path:
    """Refuse what is not a backup of this Firstcall, and return the clients that can read it."""
    with path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise BadInput(f"{path} is not a backup: `firstcall backup` did not write it.")
    for clients in candidates:
        listed = _read(clients, path, "--list")
        if b"unsupported version" not in listed.stderr:
            break
    _require_whole(listed.returncode, listed.stderr, path)
    tables = re.findall(r" TABLE DATA \S+ (\S+)", listed.stdout.decode(errors="replace"))
    if not stored.LANDMARKS.issubset(tables):
        raise BadInput(f"{path} is a PostgreSQL dump, but not of a Firstcall database.")
    version = _read(clients, path, "--data-only", f"--table={stored.VERSION_TABLE}", "--file=-")
    _require_whole(version.returncode, version.stderr, path)
    if stored.known_revisions().isdisjoint(version.stdout.decode(errors="replace").splitlines()):
        raise BadInput(f"A newer Firstcall wrote {path}: upgrade this one first.")
    return clients


def restore(clients: Path, database_url: str, target: Target, path: Path) -> None:
    """One transaction drops the tables and loads the file, and commits only if that was whole.

    pg_restore's own `--clean` would leave the tables that an older backup does not know.
    """
    arguments, environment = connection_to(database_url)
    reading = [
        str(clients / "pg_restore"),
        "--no-owner",
        "--no-privileges",
        "--file=-",
        str(path.absolute()),
    ]
    loading = [str(clients / "psql"), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", *arguments]
    with tempfile.TemporaryFile() as complaints:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(reading, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader,
            subprocess.Popen(
                loading,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
            ) as loader,
        ):
            assert reader.stdout and reader.stderr and loader.stdin
            loader.stdin.write(stored.before_restore(target).encode())
            loader.stdin.writelines(filter(_NEWER_SETTING.__ne__, reader.stdout))
            _require_whole(reader.wait(), reader.stderr.read(), path)
            loader.stdin.write(stored.after_restore(target).encode())
        if loader.wait():
            complaints.seek(0)
            # Damaged bytes reach PostgreSQL before pg_restore has seen their checksum.
            whole = _read(clients, path, f"--file={os.devnull}")
            _require_whole(whole.returncode, whole.stderr, path)
            raise SetupError(f"Nothing was restored: {cause_in(complaints.read())}.")


def _read(clients: Path, path: Path, *options: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([clients / "pg_restore", *options, path.absolute()], capture_output=True)


def _require_whole(exit_code: int, stderr: bytes, path: Path) -> None:
    if exit_code:
        raise BadInput(
            f"{path} is damaged or cut short ({cause_in(stderr)}). Nothing was restored."
        )
