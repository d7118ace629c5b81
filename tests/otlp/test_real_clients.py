"""Real frameworks and the real exporter, set up as the manual says."""

import re
import sys

from tests.otlp import stored
from tests.support.deployment import ROOT, environment, run


async def export(script, server, **variables):
    env = {name: value for name, value in environment().items() if not name.startswith("OTEL_")}
    env |= variables | {
        "OTEL_EXPORTER_OTLP_ENDPOINT": server.sender.url,
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{server.sender.key}",
        "NO_PROXY": "127.0.0.1,localhost",
    }
    finished = await run(sys.executable, str(ROOT / script), env=env)
    assert finished.code == 0, finished.stderr
    return finished.stdout


async def test_the_official_sdk(server):
    await export("examples/opentelemetry_server.py", server)
    assert await stored.calls(server, "toolName identity outcome") == [
        {"toolName": "divide", "identity": "demo-user", "outcome": outcome}
        for outcome in ("OK", "OK", "TOOL_ERROR")
    ]


async def test_fastmcp(server):
    await export("tests/otlp/fastmcp_server.py", server, OTEL_EXPORTER_OTLP_COMPRESSION="gzip")
    assert await stored.calls(server, "toolName outcome") == [
        {"toolName": "invert", "outcome": outcome} for outcome in ("OK", "TOOL_ERROR", "BAD_ARGS")
    ]
    assert "SECRET-ARG" not in server.admin.running.log


async def test_pydantic_ai(agent, shared):
    printed = await export("examples/opentelemetry_agent.py", agent)
    usage = re.search(r"(\d+) model calls, (\d+) tokens in, (\d+) out", printed).groups()
    assert await stored.model_usage(shared, agent) == tuple(map(int, usage))
    assert await stored.calls(agent, "toolName identity outcome") == [
        {"toolName": "weather", "identity": "forecaster", "outcome": "OK"}
    ]
    assert await stored.tasks(shared, agent) == ["RESOLVED"]
