"""Requests that real exporters sent, byte for byte."""

import gzip
import tarfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import pytest

from app.db.tables import metadata
from tests.otlp import stored
from tests.otlp.spans import JSON, PROTOBUF

RECORDED = datetime(2027, 1, 6, tzinfo=UTC)
BODIES = defaultdict(dict)
with tarfile.open(Path(__file__).with_name("captures.tar.xz")) as archive:
    for member in archive:
        folder, name = member.name.split("/")
        BODIES[folder][name] = archive.extractfile(member).read()

# Calls, bad arguments, tool errors, crashes and sessions.
OFFICIAL, FASTMCP = (8, 0, 4, 0), (8, 2, 1, 0)
EXPECTED = {
    "b-mcp-503": (*OFFICIAL, 0),
    "b-mcp-edge": (5, 0, 1, 1, 0),
    "b-mcp-http-2026": (*OFFICIAL, 0),
    "b-mcp-http-stateful-legacy-auth": (*OFFICIAL, 0),
    "b-mcp-stdio-2026-gzip": (*OFFICIAL, 0),
    "b-mcp-stdio-legacy": (*OFFICIAL, 0),
    "c-fastmcp-compose": (4, 0, 0, 0, 1),
    "c-fastmcp-edge": (5, 0, 1, 0, 1),
    "c-fastmcp-http-2026": (*FASTMCP, 0),
    "c-fastmcp-http-stateful-legacy-auth": (*FASTMCP, 1),
    "c-fastmcp-http-stateless-legacy-gzip": (*FASTMCP, 8),
    "c-fastmcp-stdio-legacy": (*FASTMCP, 1),
    "d-pydantic-ai-local": (7, 1, 1, 1, 2),
    "d-pydantic-ai-mcp": (7, 0, 3, 0, 2),
    "e-js-json": (2, 0, 0, 1, 0),
}
CONTENT = ["SECRET-ARG", "café", "db is down", "quota exceeded", "All done.", "Traceback"]


@pytest.fixture(scope="module")
async def then(new_deployment):
    async with new_deployment() as deployment, deployment.serve(at=RECORDED) as admin:
        admin.deployment = deployment
        yield admin


async def replay(admin, capture, kind=None, times=2):
    server = await admin.create_server(kind or ("AGENT" if capture[0] == "d" else "MCP_SERVER"))
    for name, body in [*BODIES[capture].items()] * times:
        encoding = JSON if ".json" in name else PROTOBUF
        zipped = {"content_encoding": "gzip"} if name.endswith(".gz") else {}
        response = await encoding.post(server.sender, body, **zipped)
        assert response.status_code == 200
        assert not encoding.read(response).HasField("partial_success")
    return server


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("capture", BODIES)
async def test_a_capture_gives_its_counts(then, capture, times):
    server = await replay(then, capture, times=times)
    totals = await server.totals("calls badArgs toolErrors crashes sessions")
    assert tuple(totals.values()) == EXPECTED[capture]
    unsure = (await stored.findings(server)).get("UNSURE_OUTCOMES", {"count": 0})
    assert unsure["count"] == (totals["calls"] if capture[0] in "bc" else 0)


@pytest.mark.parametrize(
    ("capture", "usage"),
    [("d-pydantic-ai-local", (9, 900, 90)), ("d-pydantic-ai-mcp", (10, 1_000, 100))],
)
async def test_an_agent_gives_tokens_and_tasks(then, capture, usage):
    server = await replay(then, capture)
    assert await stored.model_usage(then.deployment, server) == usage
    assert await stored.tasks(then.deployment, server) == ["RESOLVED", "FAILED"]
    assert await server.totals("empties") == {"empties": 1}


async def test_one_trace_serves_the_agent_and_the_server_that_it_calls(then):
    server = await replay(then, "d-pydantic-ai-mcp", "MCP_SERVER")
    assert await server.totals("calls") == {"calls": 7}
    assert await stored.tasks(then.deployment, server) == []
    assert "WRONG_SERVER_KIND" not in await stored.findings(server)


@pytest.mark.parametrize(
    ("capture", "kind", "spans", "fix"),
    [
        ("d-pydantic-ai-local", "MCP_SERVER", 7, "AGENT"),
        ("b-mcp-http-2026", "AGENT", 8, "MCP_SERVER"),
    ],
)
async def test_only_spans_of_the_other_kind_is_a_finding(then, capture, kind, spans, fix):
    ((name, finding),) = (await stored.findings(await replay(then, capture, kind, 1))).items()
    assert (name, finding["count"]) == ("WRONG_SERVER_KIND", spans)
    assert f"kind to {fix} with updateServer" in finding["message"]


async def test_no_content_reaches_the_database_or_the_log(then):
    sent = b""
    for capture, bodies in BODIES.items():
        await replay(then, capture, times=1)
        sent += b"".join(gzip.decompress(b) if n.endswith(".gz") else b for n, b in bodies.items())
    kept = then.running.log
    for table in metadata.tables:
        rows = await then.deployment.sql(f"SELECT CAST(t AS text) FROM {table} AS t")
        kept += "".join(text for (text,) in rows)
    assert "support-agent" in kept
    assert [text for text in CONTENT if text.encode() in sent and text not in kept] == CONTENT
