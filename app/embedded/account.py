"""The unprivileged account that the servers run as when Firstcall runs as root."""

import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path

from app.embedded.failure import Failure


def server_account() -> pwd.struct_passwd | None:
    """None for an ordinary user, whose servers run as that user."""
    if os.geteuid() != 0:
        return None
    for name in ("firstcall", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise Failure("it does not run as root. Create a system user named firstcall")


def server_can_enter(folder: Path) -> bool:
    return os.geteuid() != 0 or all(
        step.stat().st_mode & stat.S_IXOTH for step in (folder, *folder.parents)
    )


def claim_folder(folder: Path) -> bool:
    """Make a folder that only we and the server can enter; False if it is someone else's."""
    mode = 0o711 if os.geteuid() == 0 else 0o700
    with suppress(FileExistsError):
        folder.mkdir(mode)
    found = folder.lstat()
    if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode):
        return False
    folder.chmod(mode)
    return True


def make_server_folder(folder: Path) -> None:
    """Make a private folder that the server owns, or hand it one that another account had."""
    folder.mkdir(0o700, exist_ok=True)
    folder.chmod(0o700)
    account = server_account()
    if account is None or folder.stat().st_uid == account.pw_uid:
        return
    # By descriptor, so that a link planted by the old owner leads nowhere. The top folder comes
    # last, so that an interrupted handover is redone.
    for _, folders, files, parent in os.fwalk(folder):
        for name in folders + files:
            os.chown(name, account.pw_uid, account.pw_gid, dir_fd=parent, follow_symlinks=False)
    os.chown(folder, account.pw_uid, account.pw_gid)
