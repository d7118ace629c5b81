import os
import pwd
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from tests.embedded.support import Installation
from tests.support.deployment import ROOT


@pytest.fixture
def open_folder():
    """A folder that any account can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


@pytest.fixture
def unused(open_folder):
    """Nothing has been installed for this one."""
    return Installation(open_folder, open_folder / "data")


@pytest.fixture
def closed_port():
    """Bound, so that nothing else takes it, but not listening."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(scope="session")
def wheel_contents():
    """The folder into which the project's wheel was installed, without its dependencies."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        target = Path(folder).resolve() / "site"
        # pip builds a wheel from a source folder, and installs that.
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        # Redis's client needs async-timeout before Python 3.11.3, and the system's may be older.
        subprocess.run([*pip, "--target", target, ROOT, "async-timeout"], check=True, umask=0o022)
        yield target


@pytest.fixture
def ordinary(open_folder, wheel_contents):
    """The wheel, run away from the checkout by a user who is not root."""
    account = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        shutil.chown(open_folder, nobody.pw_uid, nobody.pw_gid)
    path = os.pathsep.join([str(wheel_contents), sysconfig.get_path("purelib")])
    variables = {"PYTHONPATH": path, "HOME": str(open_folder), "XDG_DATA_HOME": ""}
    for python in (sys.executable, "/usr/bin/python3"):
        try:
            probe = [python, "-c", "import msgspec, arq"]
            subprocess.run(probe, env=variables, cwd=open_folder, check=True, **account)
        except (OSError, subprocess.CalledProcessError):
            continue
        program = [python, str(wheel_contents / "bin/firstcall")]
        return Installation(open_folder, open_folder / "my data", program, variables, account)
    pytest.skip("`nobody` can run no Python that loads this environment's packages")
