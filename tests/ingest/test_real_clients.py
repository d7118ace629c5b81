import sys
from pathlib import Path

import gql
import mcp
import pytest
from gql.transport.aiohttp import AIOHTTPTransport

from tests.ingest.ways import counts, faults, registered
from tests.support.api import INGEST_CALLS
from tests.support.calls import call
from tests.support.deployment import eventually

OUTCOMES = "ok empties badArgs toolErrors crashes"
# The SDK sends as soon as it holds 30 items, and otherwise only every 5 seconds.
SEARCHES = 25


@pytest.mark.parametrize(
    ("mode", "client_name", "tools"),
    [("legacy", "mcp", {"search", "nothing", "refuse", "crash"}), ("auto", "unknown", set())],
)
async def test_an_mcp_server_watched_by_mcpulse_reports_each_outcome(
    server, mode, client_name, tools
):
    script = str(Path(__file__).with_name("watched_server.py"))
    process = mcp.StdioServerParameters(
        command=sys.executable, args=[script, server.sender.url, server.sender.key]
    )
    made = [("nothing", {}), ("refuse", {}), ("crash", {}), ("search", {})]
    made += [("search", {"query": "café"})] * (SEARCHES + (not tools))

    async def all_arrived():
        return await server.totals("calls") == {"calls": len(made)}

    async with mcp.Client(process, mode=mode) as client:
        for tool, arguments in made:
            await client.call_tool(tool, arguments)
        await eventually(all_arrived)

    selection = f"tools {{ name totals {{ {OUTCOMES} }} }}"
    metrics = await server.metrics(selection, filter={"clients": [client_name]})
    assert {
        tool["name"]: {outcome: count for outcome, count in tool["totals"].items() if count}
        for tool in metrics["tools"]
    } == {
        "search": {"ok": len(made) - 4, "badArgs": 1},
        "nothing": {"empties": 1},
        "refuse": {"toolErrors": 1},
        "crash": {"crashes": 1},
    }
    assert set(await registered(server)) == tools


async def test_the_gql_client_validates_and_sends_calls(server):
    headers = {"Authorization": f"Bearer {server.sender.key}"}
    transport = AIOHTTPTransport(f"{server.sender.url}/graphql", headers=headers)
    calls = [call(id="a"), call(""), call(outcome="CRASHED")]
    request = gql.GraphQLRequest(INGEST_CALLS, variable_values={"calls": [*calls, calls[0]]})
    async with gql.Client(
        transport=transport, fetch_schema_from_transport=True, execute_timeout=60
    ) as session:
        result = (await session.execute(request))["ingestCalls"]
    assert counts(result) == (2, 1, 1)
    assert faults(result) == [(1, "toolName", "EMPTY_TEXT")]
    assert await server.totals("ok crashes") == {"ok": 1, "crashes": 1}
