"""Clients that stall lose their connection, and keep nobody else waiting."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import pytest
from gql import GraphQLRequest

from tests.ingest.ways import WIRE, counts
from tests.support.calls import call
from tests.support.subscriptions import websocket

# Progress is checked every 10 s, and a stall takes up to two checks to see.
LONGEST_STALL_SECONDS = 21
HEALTH = b"GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n"


def head(api, length):
    lines = f"POST /v1/ingest HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {api.key}\r\n"
    return f"{lines}content-length: {length}\r\n\r\n".encode()


@asynccontextmanager
async def connection(api, opening):
    address = urlsplit(api.url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    try:
        writer.write(opening)
        yield reader, writer
    finally:
        writer.transport.abort()


async def last_status(api, opening, drip=b""):
    """Of what the server sends before it hangs up."""
    received = b""
    async with asyncio.timeout(60), connection(api, opening) as (reader, writer):
        with suppress(ConnectionError):
            while not reader.at_eof():
                try:
                    async with asyncio.timeout(0.7):
                        received += await reader.read(2**16)
                except TimeoutError:
                    writer.write(drip)
    return int(received.rpartition(b"HTTP/1.1 ")[2][:3] or 0)


async def never_reading(api):
    """Whether the server has hung up on a client that left large replies unread."""
    request = b"GET /static/vendor/editor.js HTTP/1.1\r\nhost: a\r\n\r\n"
    async with connection(api, request * 90) as (reader, writer):
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        await asyncio.sleep(LONGEST_STALL_SECONDS + 2)
        received = b""
        with suppress(ConnectionError):
            received = await reader.read()
    return 0 < received.count(b"HTTP/1.1 200") < 90


async def slow_but_steady(api):
    body = json.dumps(WIRE.body([call()])).encode().ljust(LONGEST_STALL_SECONDS * 20_000)
    async with connection(api, head(api, len(body))) as (reader, writer):
        for start in range(0, len(body), 20_000):
            writer.write(body[start : start + 20_000])
            await asyncio.sleep(1)
        return int((await reader.readline()).split()[1])


async def quiet_websocket(api):
    async with websocket(api) as session:
        await asyncio.sleep(LONGEST_STALL_SECONDS)
        return await session.execute(GraphQLRequest("{ __typename }"))


async def test_only_stalled_clients_are_dropped(server):
    api = server.sender
    # All at once, because each takes as long as the timeout.
    clients = {
        "silent": (last_status(api, b""), 408),
        "trickling headers": (last_status(api, b"POST /graphql HTTP/1.1\r\nx: ", b"x"), 408),
        "blank lines after a reply": (last_status(api, HEALTH, b"\r\n"), 408),
        "stopped body": (last_status(api, head(api, 2**24) + bytes(2**21)), 408),
        "trickling body": (last_status(api, head(api, 1_000), b" "), 408),
        "refused body": (last_status(api, head(api.using("wrong"), 1_000), b" "), 408),
        "never reading": (never_reading(api), True),
        "slow but steady": (slow_but_steady(api), 202),
        "quiet websocket": (quiet_websocket(server.admin), {"__typename": "Query"}),
    }
    waiting = asyncio.gather(*(client for client, _ in clients.values()))
    await asyncio.sleep(1)
    assert counts(await WIRE.send(api, [call()])) == (1, 0, 0)
    outcomes = dict(zip(clients, await waiting, strict=True))
    assert outcomes == {name: expected for name, (_, expected) in clients.items()}


@pytest.mark.parametrize("opening", [b"GET /", b"GET / HTTP/1.1\r\nx: "])
async def test_headers_that_never_end(admin, opening):
    assert await last_status(admin, opening + b"x" * 70_000) == 431


async def test_requests_cannot_pile_up_on_one_connection(admin):
    async with connection(admin, HEALTH * 1_000) as (reader, _):
        received = b""
        with suppress(ConnectionError):
            received = await reader.read()
    assert received.count(b"HTTP/1.1 200") < 1_000
