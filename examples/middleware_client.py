"""Starts middleware_server.py and makes a few calls, as an agent would."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

SERVER = StdioServerParameters(
    command=sys.executable,
    args=[str(Path(__file__).with_name("middleware_server.py"))],
    # A stdio server inherits almost nothing, so these are passed by name.
    env={name: os.environ[name] for name in ("FIRSTCALL_URL", "FIRSTCALL_KEY")},
)
CALLS = [
    ("search", {"query": "app"}),
    ("search", {"query": "plums"}),
    ("search", {}),
    ("order", {"item": "pears"}),
    ("order", {"item": "plums"}),
]


async def main() -> None:
    async with Client(SERVER) as client:
        for tool, arguments in CALLS:
            result = await client.call_tool(tool, arguments, meta={"firstcall/taskId": "fruit"})
            print(tool, arguments, "failed" if result.is_error else "worked")


asyncio.run(main())
