import signal

import pytest
from firstcall_mcp import instrument

from tests.sdk.support import flushed, relay_to


@pytest.fixture
async def relay(server):
    async with relay_to(server) as relay:
        yield relay


@pytest.fixture
async def watch(relay):
    """`instrument`, pointed at the test's server, leaving nothing behind in this process."""
    reporters, handler = [], signal.getsignal(signal.SIGTERM)

    def watch(mcp_server, **options):
        reporters.append(instrument(mcp_server, **relay.settings | options))
        return reporters[-1]

    yield watch
    signal.signal(signal.SIGTERM, handler)
    relay.is_down = False
    relay.is_moving.set()
    for reporter in reporters:
        assert await flushed(reporter)
