"""Whatever stops a start gets one line that names the cause and the way out."""

import socket
import sys

import pytest

from tests.embedded.support import error_line

SERVE = ("serve", "--port", "0")


async def test_a_busy_port(unused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = error_line(await unused.command("serve", "--port", str(port)))
    assert f"Port {port} is already in use" in line
    assert not unused.data_dir.exists()


@pytest.mark.parametrize(
    ("setting", "url", "cause"),
    [
        ("database_url", "mysql://me:hunter2@127.0.0.1:{port}/db", "must start with postgresql://"),
        ("database_url", "postgres://me:hunter2@127.0.0.1:{port}/db", "cannot be reached"),
        ("database_url", "postgres://me:hunter2@127.0.0.1:99999/db", "cannot be read"),
        ("database_url", "postgres://me:hunter2@127.0.0.1:{port}/db?sslmode=x", "sslmode"),
        ("redis_url", "http://:hunter2@127.0.0.1:{port}", "cannot be read"),
        ("redis_url", "redis://:hunter2@127.0.0.1:{port}", "Redis is unavailable"),
    ],
)
async def test_a_wrong_url(unused, closed_port, setting, url, cause):
    line = error_line(await unused.command(*SERVE, **{setting: url.format(port=closed_port)}))
    assert cause in line
    assert f"FIRSTCALL_{setting.upper()}" in line
    assert "hunter2" not in line
    assert not unused.data_dir.exists()


async def test_no_network_on_the_first_start(unused, closed_port):
    proxy = f"http://127.0.0.1:{closed_port}"
    for name, value in {"https_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}.items():
        unused.variables |= {name: value, name.upper(): value}
    line = error_line(await unused.command(*SERVE))
    assert "The first start needs the network" in line
    assert "FIRSTCALL_DATABASE_URL" in line


async def test_an_unsupported_platform(unused):
    on_riscv = "import platform; platform.machine = lambda: 'riscv64'"
    unused.program = [sys.executable, "-c", f"{on_riscv}; from app.cli.main import main; main()"]
    line = error_line(await unused.command(*SERVE))
    assert "no build for this platform" in line
    assert "riscv64" in line
    assert "FIRSTCALL_DATABASE_URL" in line


async def test_a_data_folder_that_is_a_file(unused):
    unused.data_dir.touch()
    line = error_line(await unused.command(*SERVE))
    assert str(unused.data_dir) in line
    assert "FIRSTCALL_DATA_DIR" in line
