"""Running PostgreSQL's own client programs."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from app import embedded
from app.db.database import plain_url
from app.domain.errors import SetupError


def client_folders(data_dir: Path, *, outside: bool, at_least: int) -> Iterator[Path]:
    """For an outside database, the host's own clients if they are new enough; then the embedded."""
    if outside and (found := shutil.which("pg_dump")):
        said = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        if (major := re.search(r"\d+", said)) and int(major[0]) >= at_least:
            yield Path(found).parent
    yield embedded.program_path(data_dir, "pg_dump").parent


def connection_to(database_url: str) -> tuple[list[str], dict[str, str]]:
    """Arguments and an environment, which alone holds the password: anyone can read the former."""
    scheme, _, rest = plain_url(database_url).partition("://")
    address, _, query = rest.partition("?")
    login, at, place = address.partition("@") if "@" in address else ("", "", address)
    user, _, password = login.partition(":")
    options = dict(option.split("=", 1) for option in query.split("&") if option)
    password = options.pop("password", password)
    if "sslpassword" in options:
        raise SetupError("Take sslpassword out of FIRSTCALL_DATABASE_URL: use a service file.")
    query = "&".join(map("=".join, options.items()))
    url = f"{scheme}://{user}{at}{place}?{query}".rstrip("?")
    secret = {"PGPASSWORD": unquote(password)} if password else {}
    return ["--no-password", f"--dbname={url}"], os.environ | secret


def cause_in(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").splitlines()
    errors = [line for line in lines if "error" in line.lower()] or lines or ["it was stopped"]
    return re.sub(r"(?i)^.*?error: +", "", errors[0]).rstrip(".")
