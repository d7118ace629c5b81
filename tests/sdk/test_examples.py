import shutil
import sys

import pytest
from mcp import StdioServerParameters
from mcpulse.hashing import args_hash

from tests.sdk.servers import SECRET
from tests.sdk.support import NEW, OLD, connect, registered, stored
from tests.support.deployment import ROOT, environment, run

RECIPE = ROOT / "examples/typescript"
SHOP = [("OK", False), ("OK", True), ("BAD_ARGS", False), ("TOOL_ERROR", False), ("CRASHED", False)]


async def check_shop(server):
    calls = await stored(server, at_least=len(SHOP))
    assert [(call["outcome"], call["isEmpty"]) for call in calls] == SHOP
    assert set(await registered(server)) == {"search", "order"}
    return calls


async def test_the_python_example(server, relay):
    client = ROOT / "examples/middleware_client.py"
    done = await run(sys.executable, client, env=environment() | relay.env)
    assert done.code == 0, done.stderr
    await check_shop(server)


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.skipif(
    not (RECIPE / "node_modules").exists(), reason="run `npm ci` in examples/typescript"
)
@pytest.mark.parametrize("era", [OLD, NEW])
async def test_the_typescript_recipe(server, relay, era):
    command = StdioServerParameters(
        command="node", args=["--import", "tsx", "server.ts"], env=relay.env, cwd=RECIPE
    )
    odd = {"query": SECRET, "é": [1.0, 1e21]}
    async with connect(command, era) as client:
        for arguments in ({"query": "app"}, odd, {}):
            await client.call_tool("search", arguments)
        for item in ("pears", SECRET):
            await client.call_tool("order", {"item": item})
    calls = await check_shop(server)
    ((client_name, session),) = {(call["clientName"], call["sessionId"]) for call in calls}
    assert client_name == "test-agent"
    assert session
    sent = "".join(relay.requests)
    assert args_hash(odd) in sent
    assert SECRET not in sent
