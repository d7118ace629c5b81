"""Real `firstcall` processes on a data folder, and what they leave running."""

import re
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import pytest

from tests.support.api import Api
from tests.support.deployment import command_line, environment, run, running


@dataclass
class Installation:
    folder: Path
    data_dir: Path
    program: list[str] = field(default_factory=command_line)
    variables: dict[str, str] = field(default_factory=dict)
    account: dict = field(default_factory=dict)

    def _options(self, settings):
        cache = {"XDG_CACHE_HOME": str(self.folder / "cache")}
        env = environment(**{"data_dir": self.data_dir} | settings) | cache | self.variables
        return {"env": env, "cwd": self.folder, "start_new_session": True, **self.account}

    async def command(self, *arguments, **settings):
        return await run(*self.program, *arguments, **self._options(settings))

    async def output(self, *arguments, **settings):
        finished = await self.command(*arguments, **settings)
        assert finished.code == 0, finished.stderr
        return finished.stdout.strip()

    @asynccontextmanager
    async def serve(self, key=None, **settings):
        """Yields an Api with `key` or else the first-run admin key; `running` is the process."""
        command = [*self.program, "serve", "--port", "0"]
        log_file = self.folder / "serve.log"
        async with (
            running(*command, log_file=log_file, **self._options(settings)) as serve,
            httpx.AsyncClient(timeout=60, trust_env=False) as http,
        ):
            url = await serve.url()
            api = Api(http, url, key or re.search(r"ADMIN_KEY=(\S+)", serve.log)[1])
            api.running = serve
            assert await is_ready(api)
            yield api


async def is_ready(api):
    return (await api.http.get(f"{api.url}/readyz")).status_code == 200


async def server_names(api):
    return [server["name"] for server in await api.value("{ servers { name } }")]


def error_line(finished):
    """The only thing that a failed command printed, apart from the notice of an install."""
    lines = [line for line in finished.stderr.splitlines() if not line.startswith("Installing ")]
    assert (finished.code, finished.stdout, len(lines)) == (1, "", 1), finished.stderr
    assert lines[0].startswith("Error: ")
    return lines[0]


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    uid: int
    name: str
    arguments: list[str]


def live_processes():
    if not Path("/proc/self/status").exists():
        pytest.skip("Processes are listed from /proc")
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It has just ended.
            text = (folder / "status").read_text(errors="replace")
            status = dict(re.findall(r"^(\w+):\s+(\S+)", text, re.MULTILINE))
            arguments = (folder / "cmdline").read_text(errors="replace").split("\0")
            if status["State"] != "Z":
                ids = (int(status[name]) for name in ("Pid", "PPid", "Uid"))
                found[int(folder.name)] = Process(*ids, status["Name"], arguments)
    return found


def processes_of(data_dir):
    """The folder's keepers and their descendants, parents first."""
    live = live_processes().values()
    family = [each for each in live if str(data_dir) in each.arguments]
    for member in family:
        family += [each for each in live if each.parent == member.pid and each not in family]
    return family


def process_named(name, data_dir):
    return next((each for each in processes_of(data_dir) if each.name == name), None)
