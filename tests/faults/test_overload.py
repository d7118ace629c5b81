"""Too much at once, or in one request, is refused within the memory that a process may have."""

import asyncio
import gzip
import json
from collections import Counter
from contextlib import suppress

import aiohttp
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from tests.faults import heavy
from tests.faults.memory import MAX_MEGABYTES, peak_megabytes
from tests.ingest.held_commits import commits_held
from tests.ingest.ways import TYPED, WIRE, counts, through
from tests.support.calls import call
from tests.support.deployment import eventually

SENDERS = 100


@pytest.fixture(scope="module")
async def api(shared, admin):
    async with shared.serve() as process:
        yield process


@pytest.fixture
async def sender(api, server):
    """The process must stay within its memory, and take calls afterwards."""
    yield (sender := through(api, server))
    assert counts(await WIRE.send(sender, [call()])) == (1, 0, 0)
    assert peak_megabytes(api) < MAX_MEGABYTES


@pytest.mark.parametrize("case", heavy.CASES)
async def test_one_heavy_body(sender, case):
    path, content_type, make, status = heavy.CASES[case]
    response = await sender.post(path, make(), content_type=content_type)
    assert response.status_code == status, response.text
    assert "INTERNAL" not in response.text


async def flood(sender, path, body, statuses, **headers):
    async def pieces():
        for start in range(0, len(body), 2**18):
            yield body[start : start + 2**18]

    async def post():
        async with http.post(sender.url + path, data=pieces()) as response:
            assert response.status != 429 or int(response.headers["Retry-After"]) >= 1
            statuses[response.status] += 1

    headers |= {"authorization": f"Bearer {sender.key}", "content-type": heavy.JSON}
    async with aiohttp.ClientSession(headers=headers) as http:
        await asyncio.gather(*(post() for _ in range(SENDERS)))


@pytest.mark.parametrize("way", [TYPED, WIRE], ids=["ingestCalls", "v1-ingest"])
@pytest.mark.parametrize("encoding", ["identity", "gzip"])
async def test_full_bodies_while_commits_wait(sender, shared, server, way, encoding):
    async def all_but_a_few_refused():
        return statuses[429] >= SENDERS - 2

    body, statuses = json.dumps(way.body([call()])).encode().ljust(heavy.SIZE), Counter()
    body = gzip.compress(body) if encoding == "gzip" else body
    async with commits_held(shared, server):
        headers = {"content-encoding": encoding}
        flooding = asyncio.create_task(flood(sender, way.path, body, statuses, **headers))
        await eventually(all_but_a_few_refused)
        assert counts(await way.send(sender, [])) == (0, 0, 0)
    await flooding
    assert set(statuses) == {429, way.success}
    assert await server.totals("calls") == {"calls": statuses[way.success]}


async def test_gzip_bombs(sender):
    bomb, statuses = gzip.compress(bytes(2**24)) * 64, Counter()
    await flood(sender, "/v1/ingest", bomb, statuses, **{"content-encoding": "gzip"})
    assert statuses[413]
    assert set(statuses) <= {413, 429}


def websocket(api):
    url = api.url.replace("http", "ws", 1) + "/graphql"
    return connect(url, subprotocols=["graphql-transport-ws"], proxy=None, compression=None)


async def test_a_websocket_message_over_the_limit(sender):
    async with websocket(sender) as socket:
        with suppress(ConnectionClosed):
            await socket.send(" " * (2**20 + 1))
        await socket.wait_closed()
    # The close frame is lost if the rest of the message makes the kernel reset the connection.
    assert socket.close_code in (1009, 1006)


async def test_websocket_messages_that_never_end(sender):
    async def most_are_closed():
        return sum(socket.close_code is not None for socket in sockets) >= SENDERS - 16

    async def hold():
        async with websocket(sender) as socket:
            sockets.append(socket)
            # A masked text frame of 1 MiB, less its last 4 bytes.
            socket.transport.write(b"\x81\xff" + (2**20).to_bytes(8) + bytes(2**20))
            await done.wait()
            socket.transport.abort()

    sockets, done = [], asyncio.Event()
    holding = asyncio.gather(*(hold() for _ in range(SENDERS)))
    await eventually(most_are_closed, 15)
    done.set()
    await holding
    assert 1013 in {socket.close_code for socket in sockets}
