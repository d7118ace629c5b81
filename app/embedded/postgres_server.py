import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from app.embedded.account import make_server_folder, server_can_enter
from app.embedded.failure import Failure, cause_in
from app.embedded.postgres_settings import configuration
from app.embedded.server import Server

PORT = 5432  # Only names the socket.
ROLE = "firstcall"


class Postgres(Server):
    kind = "postgres"
    title = "PostgreSQL"
    package = "postgresql 18.*"
    socket_name = f".s.PGSQL.{PORT}"

    @property
    def url(self) -> str:
        return f"postgresql://{ROLE}@/postgres?host={self.socket.parent}&port={PORT}"

    @property
    def cluster(self) -> Path:
        return self.home / "data"

    def is_ready(self) -> bool:
        # The socket opens before recovery ends; this is the line that pg_ctl waits for.
        with suppress(FileNotFoundError):
            status = (self.cluster / "postmaster.pid").read_bytes().split()[-1:]
            return status == [b"ready"] and super().is_ready()
        return False

    def launch(self, lock: int) -> subprocess.Popen[str]:
        if not self.cluster.exists():
            self._create_cluster(lock)
        make_server_folder(self.cluster)
        # After a crash these may name a pid that is now another process's, or a zombie's.
        (self.cluster / "postmaster.pid").unlink(missing_ok=True)
        Path(f"{self.socket}.lock").unlink(missing_ok=True)
        self._write_configuration()
        return self.spawn(
            "postgres",
            *("-D", self._as_the_server_sees(self.cluster)),
            *("-k", str(self.socket.parent), "-p", str(PORT), "-h", ""),
            cwd=self.cluster,
            lock=lock,
        )

    def _create_cluster(self, lock: int) -> None:
        draft = self.home / "data.new"
        if draft.exists():
            shutil.rmtree(draft)
        make_server_folder(draft)
        initdb = self.spawn(
            "initdb",
            f"--pgdata={self._as_the_server_sees(draft)}",
            f"--username={ROLE}",
            "--auth-local=trust",
            "--auth-host=reject",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            cwd=draft,
            lock=lock,
        )
        output, _ = initdb.communicate()
        if initdb.returncode:
            raise Failure(f"initdb failed ({cause_in(output.splitlines())})")
        draft.rename(self.cluster)
        # If a power cut undid the rename, the next start would take the data for a draft.
        home = os.open(self.home, os.O_RDONLY)
        os.fsync(home)
        os.close(home)

    def _write_configuration(self) -> None:
        path = self.cluster / "postgresql.conf"
        path.unlink(missing_ok=True)
        with path.open("x") as file:  # Never through a link: the folder is another account's.
            file.write(configuration())

    def _as_the_server_sees(self, cwd: Path) -> str:
        if server_can_enter(self.home):
            return str(cwd)
        if sys.platform == "linux":
            # Root enters the folder before dropping privileges, and this path skips its parents.
            return "/proc/self/cwd"
        raise Failure(
            f"it does not run as root, and only root can enter {self.data_dir}. "
            "Point FIRSTCALL_DATA_DIR elsewhere"
        )
