import csv
import gzip
import io
import json
import re
from random import Random

from tests.support.calls import call, day, instant
from tests.support.deployment import ROOT
from tests.support.model import FIGURES
from tests.transfer.test_import import written

EVERYTHING = f"""
    metrics {{
        totals {{ {FIGURES} }}
        tools {{ name schemaBytes clients {{ name totals {{ {FIGURES} }} }} }}
        toolPairs(first: 100, includeSelf: true) {{ fromTool toTool count }}
    }}
    identities(orderBy: NAME) {{ nodes {{ name hours {{
        at calls sessions reopenedSessions tasks resolvedTasks tokens firstAttemptRate }} }} }}
"""


def history():
    pick = Random(1).choice
    yield {"type": "tool", "name": "idle", "schemaBytes": 300}
    for n in range(400):
        at = instant(pick([2, 3]), pick(range(0, 200, 10)))
        shared = {
            "id": pick([None, str(n)]),
            "sessionId": pick([None, *map(str, range(30))]),
            "identity": pick([None, "a", "b"]),
            "taskId": pick([None, "t", "u"]),
            "attempt": pick([None, 1, 2]),
            "outcome": pick(["OK", "OK", "CRASHED", "RATE_LIMITED"]),
        }
        yield call(
            pick(["a", 'b"\\\n']),
            at,
            clientName=pick([None, "c"]),
            argsHash=pick([None, "x", "y"]),
            responseBytes=pick([None, 0, 900]),
            isEmpty=pick([True, False]),
            durationMs=pick([0.1, 15_000]),
            **shared,
        )
        yield {
            "startedAt": at.isoformat(),
            "inputTokens": n,
            "outputTokens": 1,
            "model": "m",
            **shared,
        }
        outcome = pick(["RESOLVED", "FAILED", "ABANDONED"])
        yield {"id": str(n), "identity": "a", "endedAt": at.isoformat(), "outcome": outcome}


async def run(shared, command, server, *arguments, stdin=""):
    done = await shared.command(command, "--server", server.name, *arguments, stdin=stdin.encode())
    assert (done.code, done.stderr) == (0, "")
    return done.stdout


async def test_an_export_imports_to_the_same_figures_and_ids(shared, admin, server, tmp_path):
    copy, file = await admin.create_server(), tmp_path / "events.jsonl.gz"
    sent = call(id="kept", at=instant(4))
    await server.ingest([sent])
    await run(shared, "import", server, stdin=written(history()))
    await run(shared, "export", server, "-o", str(file))
    assert len(gzip.decompress(file.read_bytes()).splitlines()) == 1_202
    await run(shared, "import", copy, str(file))
    original = await server.read(EVERYTHING)
    assert original["metrics"]["totals"]["retries"] > 0
    assert await copy.read(EVERYTHING) == original
    assert (await copy.ingest([sent]))["duplicates"] == 1


async def test_csv_cells_stay_text(shared, server):
    names = ["=1+1", "+a", "-b", "@c", " =d", "\te", 'f,"g"\n;=h']
    await server.ingest([call(name, instant(2, n), durationMs=n) for n, name in enumerate(names)])
    await server.ingest([call(at=instant(3))])
    guarded = [f"'{name}" for name in names[:-1]] + names[-1:]
    text = await run(shared, "export", server, "--format", "csv", "--from", str(day(2)))
    assert [row["toolName"] for row in csv.DictReader(io.StringIO(text))] == guarded
    text = await run(shared, "export", server, "--daily", "--by", "tool", "--to", str(day(2)))
    rows = list(csv.DictReader(io.StringIO(text)))
    assert {row["tool"] for row in rows} == {"search", *guarded}
    first = rows[0]
    assert (first["day"], first["calls"], first["firstCallRate"]) == (str(day(3)), "1", "")


async def test_the_documented_file_imports(shared, server):
    example = re.search(r"```jsonl\n(.*?)```", (ROOT / "docs/files.md").read_text(), re.S)[1]
    assert "Imported 3 events" in await run(shared, "import", server, stdin=example)
    exported = map(json.loads, (await run(shared, "export", server)).splitlines())
    assert [line["type"] for line in exported] == ["tool", "call", "modelCall", "task"]
