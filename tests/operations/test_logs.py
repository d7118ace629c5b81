import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.calls import call
from tests.support.deployment import environment, eventually

SERVERS = {"query": "{ servers { id } }"}
LEAKY_PROGRAM = """
import asyncio, logging, os
from app.logs import configure_logging
from app.settings import load_settings
configure_logging(load_settings())
quoted = os.environ["QUOTED"]

async def fail():
    try:
        raise ExceptionGroup(quoted, [OSError(5, quoted)])
    except Exception as error:
        raise ValueError(quoted) from error

async def main():
    asyncio.create_task(fail())
    await asyncio.sleep(0)

asyncio.run(main())
logging.getLogger("app").warning("Refused %s", quoted.replace("a-variable", ""))
"""
SECRETS = ["fc_admin_0123abcd", "https://hooks.test/T0/hook-token", "db p@ss", "mail-pass"]


def leaky_log(stderr=subprocess.PIPE, **settings):
    env = environment(
        database_url="postgresql://me:db%20p%40ss@127.0.0.1/db",
        smtp_url="smtp://me:mail-pass@127.0.0.1",
        **settings,
    )
    env["QUOTED"] = " ".join([*SECRETS, "a-variable"])
    command = [sys.executable, "-c", LEAKY_PROGRAM]
    return subprocess.run(command, env=env, stderr=stderr, text=True, check=True).stderr


async def logged(api, response):
    """The lines of one request, once the last has been written."""

    async def lines():
        own = f'"request_id": "{response.headers["x-request-id"]}"'
        found = [json.loads(line) for line in api.running.log.splitlines() if own in line]
        return found if found and "status" in found[-1] else None

    return await eventually(lines, 5)


@pytest.mark.parametrize(
    ("sent", "kept"), [("trace-1.a:b", True), ('a "b"', False), ("x" * 129, False), ("", False)]
)
async def test_only_a_sane_request_id_is_kept(admin, sent, kept):
    given = (await admin.post("/graphql", SERVERS, x_request_id=sent)).headers["x-request-id"]
    assert given == sent if kept else re.fullmatch("[0-9a-f]{16}", given)


async def test_failures_are_logged_without_what_they_sent(admin, server):
    fine = await server.sender.post("/v1/ingest", {"batch": []})
    assert fine.is_success
    body = {"query": "query ($n: Int) { nope(n: $n) }", "variables": {"n": "PRIVATE-VARIABLE"}}
    (line,) = await logged(admin, await admin.post("/graphql?token=PRIVATE-QUERY", body))
    assert (line["path"], line["status"], line["codes"]) == ("/graphql", 200, ["BAD_INPUT"])
    (line,) = await logged(admin, await admin.post(f"/{admin.key}", {}))
    assert (line["path"], line["status"], line["level"]) == ("/[hidden]", 404, "warning")
    for absent in ("PRIVATE-VARIABLE", "PRIVATE-QUERY", fine.headers["x-request-id"]):
        assert absent not in admin.running.log


async def test_an_internal_error_and_a_success_carry_their_request_ids(fresh):
    async with fresh.serve(log_requests=True) as admin:
        server = await admin.create_server()
        await server.ingest([call()])
        (line,) = await logged(admin, await admin.post("/graphql", SERVERS))
        assert (line["level"], line["status"], line["codes"]) == ("info", 200, [])

        await fresh.sql("ALTER TABLE servers RENAME TO hidden")
        response = await admin.post("/graphql", SERVERS)
        cause, summary = await logged(admin, response)
        assert response.json()["errors"][0]["extensions"]["errorId"] in cause["event"]
        assert "UndefinedTableError sqlstate=42P01" in cause["exception"]
        assert summary["codes"] == ["INTERNAL"]


@pytest.mark.parametrize("with_messages", [False, True])
def test_no_secret_reaches_the_log(with_messages):
    log = leaky_log(log_error_messages=with_messages)
    crash, warning = map(json.loads, log.splitlines())
    assert [secret for secret in [*SECRETS, "hook-token"] if secret in log] == []
    assert ("a-variable" in log) == with_messages
    for part in ("OSError", "ValueError", "in fail"):
        assert part in crash["exception"]
    assert warning["event"].startswith("Refused [hidden]")


def test_a_terminal_gets_text_unless_the_setting_says_otherwise():
    def on_a_terminal(**settings):
        screen, terminal = os.openpty()
        with os.fdopen(screen, "rb", 0) as shown, os.fdopen(terminal, "wb") as stderr:
            leaky_log(stderr, **settings)
            return shown.read(1)

    assert on_a_terminal() != b"{"
    assert on_a_terminal(log_format="json") == b"{"
