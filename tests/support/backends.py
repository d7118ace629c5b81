"""The servers under test: the embedded ones, or others that TEST_BACKENDS names.

TEST_BACKENDS=postgres15,redis,pgbouncer takes any of the three. The first two are installed from
conda-forge, and PgBouncer must be installed already.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from app import embedded
from app.embedded.postgres_server import PORT, ROLE, Postgres
from app.embedded.running import Run
from app.embedded.valkey_server import Valkey

CHOSEN = set(os.environ.get("TEST_BACKENDS", "").replace(",", " ").split())
if unknown := CHOSEN - {"postgres15", "redis", "pgbouncer"}:
    raise ValueError(f"TEST_BACKENDS takes postgres15, redis and pgbouncer, not {unknown}")

_PGBOUNCER_INI = """
[databases]
* = host={behind} port={port} user={role}
[pgbouncer]
unix_socket_dir = {sockets}
listen_port = {port}
auth_type = any
pool_mode = transaction
max_client_conn = 500
server_login_retry = 1
query_wait_timeout = 10
; Every test has a database of its own, and so a pool.
server_idle_timeout = 5
; Whatever leans on the session fails every time, not only when it gets another connection.
server_reset_query_always = 1
server_round_robin = 1
"""


class Postgres15(Postgres):
    kind = "postgres15"
    package = "postgresql 15.*"

    def spawn(self, name, *arguments, **options):
        # The builtin locale provider came with version 17.
        return super().spawn(name, *(one for one in arguments if "builtin" not in one), **options)


class Redis(Valkey):
    kind = "redis"
    title = "Redis"
    package = "redis-server"

    def program(self, name):
        return super().program(name.replace("valkey", "redis"))


class PgBouncer(Postgres):
    kind = "pgbouncer"
    title = "PgBouncer"

    def __init__(self, data_dir, postgres_url):
        super().__init__(data_dir)
        (self._behind,) = parse_qs(urlsplit(postgres_url).query)["host"]

    def program(self, name):
        return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")

    def install(self):
        assert self.program("pgbouncer"), "Install PgBouncer, such as with `apt install pgbouncer`"

    def is_ready(self):
        return self.socket.exists()

    def launch(self, lock):
        sockets = self.socket.parent
        ini = sockets / "pgbouncer.ini"
        ini.write_text(
            _PGBOUNCER_INI.format(behind=self._behind, sockets=sockets, port=PORT, role=ROLE)
        )
        ini.chmod(0o644)
        return self.spawn("pgbouncer", str(ini), cwd=sockets, lock=lock)


@contextmanager
def _running(server):
    server.install()
    run = Run(server)
    try:
        yield server.url
    finally:
        run.stop()


@contextmanager
def _postgres15():
    # Unlike later versions, it must be able to reach its folder from the root.
    with tempfile.TemporaryDirectory(prefix="firstcall-tests-") as folder:
        Path(folder).chmod(0o711)
        with _running(Postgres15(Path(folder))) as url:
            yield url


@contextmanager
def postgres(data_dir):
    with ExitStack() as stack:
        server = _postgres15() if "postgres15" in CHOSEN else embedded.postgres(data_dir)
        url = stack.enter_context(server)
        if "pgbouncer" in CHOSEN:
            url = stack.enter_context(_running(PgBouncer(data_dir, url)))
        yield url


def redis(data_dir):
    return _running(Redis(data_dir)) if "redis" in CHOSEN else embedded.valkey(data_dir)


def redis_program(data_dir):
    server = (Redis if "redis" in CHOSEN else Valkey)(data_dir)
    server.install()
    return server.program("valkey-server")
