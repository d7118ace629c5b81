import asyncio
import gzip
import io
import json
import os

import pytest

from app.settings import Settings
from app.transfer import lines as line_reader
from app.transfer.importer import Importer
from tests.support.calls import call, instant
from tests.support.deployment import eventually, set_retention
from tests.support.model import FIGURES

CALLS = [
    call("sök", instant(2, 10), sessionId="s", outcome="BAD_ARGS", argsHash="x"),
    call("sök", instant(2, 15), sessionId="s", responseBytes=40, argsHash="y", id="7"),
    call("read", instant(2, 20), sessionId="s", isEmpty=True, durationMs=2.5),
]


def written(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


CLEAN = written(CALLS)


async def load(shared, server, content):
    """Accepted, duplicates, and the bad lines."""
    importer, problems = Importer(shared.db, int(server.id), Settings()), []
    data = content if isinstance(content, bytes) else content.encode()
    await importer.load(io.BufferedReader(io.BytesIO(data)), problems.extend)
    return importer.accepted, importer.duplicates, dict(problems)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param("\ufeff" + CLEAN.replace("\n{", "\n\ufeff{"), id="byte order marks"),
        pytest.param("\n" + CLEAN.replace("\n", "\n \t\n"), id="blank lines"),
        pytest.param(CLEAN.rstrip(), id="no last line end"),
        pytest.param(CLEAN.replace("BAD_ARGS", "Bad_Args").replace("OK", "ok"), id="outcome case"),
        pytest.param(
            CLEAN.replace("toolName", "tool_name").replace("sessionId", "SessionID"), id="names"
        ),
        pytest.param(CLEAN.replace("2.5", '"2.5"').replace('"7"', "7"), id="quoted numbers"),
        pytest.param(CLEAN.replace("T00", " 00").replace("+00:00", "Z"), id="timestamps"),
        pytest.param(CLEAN.replace("{", '{"type": "Call", "note": 1, '), id="extra fields"),
        pytest.param(gzip.compress(CLEAN.encode(), mtime=0), id="gzip"),
    ],
)
async def test_a_file_as_people_save_it_equals_the_clean_one(shared, admin, server, content):
    clean = await admin.create_server()
    assert await load(shared, clean, CLEAN) == await load(shared, server, content) == (3, 0, {})
    assert await server.totals(FIGURES) == await clean.totals(FIGURES)
    assert await load(shared, server, CLEAN) == (0, 3, {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "not valid JSON"),
        (b"[{}]", "not a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"type": "span"}', "type must be one of"),
        (b'{"toolName": "a"}', "startedAt is missing"),
        (written([call(durationMs="fast")]).encode(), "durationMs is wrong"),
        (written([call(startedAt="2026-03-01 10:00")]).encode(), "ambiguous"),
        (written([call(startedAt="01/02/2026")]).encode(), "RFC 3339"),
        (written([call(outcome="fine")]).encode(), "outcome must be one of"),
        (written([call("é")]).encode("cp1252"), "not UTF-8"),
        (b"x" * 3_000_000, "over 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_line_is_named_and_costs_only_itself(shared, server, line, cause):
    first, *rest = CLEAN.encode().splitlines()
    accepted, _, problems = await load(
        shared, server, b"\n".join([first, b"", line.rstrip(), *rest])
    )
    assert (accepted, list(problems)) == (3, [3])
    assert cause in problems[3]


async def test_identical_lines_all_count_once_however_the_file_changes(shared, server, monkeypatch):
    monkeypatch.setattr(line_reader, "_CHUNK_LINES", 3)
    same, other = call(), call("other")
    assert await load(shared, server, written([{"broken": 1}, same, same, other, same])) == (
        4,
        0,
        {1: "type must be one of call, task, modelCall, tool."},
    )
    assert await load(shared, server, written([same, other, same, same, same])) == (1, 4, {})


async def test_the_command_names_bad_lines_and_runs_the_jobs(shared, server):
    piped = gzip.compress((CLEAN + "oops\n").encode())
    done = await shared.command("import", "--server", server.name, stdin=piped)
    assert done.code == 1
    assert done.stderr.startswith("<stdin>, line 4: This is not valid JSON")
    assert done.stdout.startswith("Imported 3 events; 0 were already there, and 1 lines")
    assert await server.totals("calls retries") == {"calls": 3, "retries": 1}


async def test_a_cut_gzip_file_keeps_its_lines_and_says_so(shared, server, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(written(CALLS * 2_000).encode())[:-20])
    done = await shared.command("import", "--server", server.name, str(tmp_path / "cut.gz"))
    assert done.code == 1
    assert "cut short" in done.stderr
    assert (await server.totals("calls"))["calls"] > 0


async def test_a_killed_import_can_be_run_again_even_past_retention(shared, server, tmp_path):
    file, count = tmp_path / "calls.jsonl", 60_000
    file.write_text(written(call(at=instant(5, n // 2), sessionId="s") for n in range(count)))
    await set_retention(server, 2)

    async def stored():
        return (await server.totals("calls"))["calls"]

    fifo = tmp_path / "pipe"
    os.mkfifo(fifo)
    with fifo.open("r+b", buffering=0) as pipe:
        async with shared.start("import", "--server", server.name, str(fifo)) as importing:
            await asyncio.to_thread(pipe.write, file.read_bytes()[: file.stat().st_size * 3 // 4])
            await eventually(stored)
            importing.process.kill()
    assert await stored() < count
    await shared.before_cleanup(server)
    await shared.cleanup(server)
    done = await shared.command("import", "--server", server.name, str(file))
    assert done.code == 0, done.stderr
    assert await server.totals("calls judged") == {"calls": count, "judged": count}
    assert await shared.cleanup(server) == count
