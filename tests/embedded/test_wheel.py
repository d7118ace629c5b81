"""The wheel, away from the checkout and without root."""

import sys

from tests.embedded.support import error_line, process_named, server_names
from tests.support.deployment import ROOT


def files_in(package):
    paths = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in paths if path.is_file()}


def test_the_wheel_holds_the_sql_the_migrations_and_the_dashboard(wheel_contents):
    packed = files_in(wheel_contents / "app")
    assert packed == files_in(ROOT / "app")
    assert {".sql", ".mako", ".html", ".js"} <= {path.suffix for path in packed}


async def test_an_ordinary_user_serves_from_the_wheel(ordinary):
    # The default data folder, under a home with a space in its name.
    home = ordinary.folder / "my home"
    ordinary.variables["HOME"] = str(home)
    shared = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    data_dir = home / shared / "firstcall"
    async with ordinary.serve(data_dir="") as api:
        assert len(await server_names(api)) == 1
        postgres = process_named("postgres", data_dir)
        assert postgres.uid == data_dir.stat().st_uid != 0
        assert (data_dir / "postgres").stat().st_mode & 0o777 == 0o700
    assert api.running.process.returncode == 0


async def test_a_folder_that_the_user_cannot_write(ordinary):
    ordinary.data_dir.mkdir(0o555)
    line = error_line(await ordinary.command("serve", "--port", "0"))
    assert "Permission denied" in line
    assert "FIRSTCALL_DATA_DIR" in line
