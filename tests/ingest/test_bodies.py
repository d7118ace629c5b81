import gzip
import json

import pytest

from tests.ingest.ways import WIRE, counts, error_code
from tests.support.calls import call

LIMIT = 16 * 2**20


def padded(way, size):
    return json.dumps(way.body([call()])).encode().ljust(size)


async def post_plain(sender, path, body):
    return await sender.post(path, body)


async def post_gzipped(sender, path, body):
    return await sender.post(path, gzip.compress(body, 1), content_encoding="gzip")


async def post_chunked(sender, path, body):
    async def chunks():
        yield body

    headers = {"authorization": f"Bearer {sender.key}", "content-type": "application/json"}
    return await sender.http.post(sender.url + path, content=chunks(), headers=headers)


@pytest.mark.parametrize("post", [post_plain, post_gzipped, post_chunked])
async def test_a_body_holds_up_to_16_mib(way, server, post):
    refusal = await post(server.sender, way.path, padded(way, LIMIT + 1))
    assert (refusal.status_code, error_code(refusal)) == (413, "LIMIT_EXCEEDED")
    assert counts(way.result(await post(server.sender, way.path, padded(way, LIMIT)))) == (1, 0, 0)
    assert await server.totals("calls") == {"calls": 1}


async def test_a_batch_holds_up_to_5000_items(way, server):
    refusal = await way.post(server.sender, [call()] * 5_001)
    assert error_code(refusal) == "LIMIT_EXCEEDED"
    assert refusal.status_code == (413 if way is WIRE else 200)
    assert "Retry-After" not in refusal.headers
    assert counts(await way.send(server.sender, [call()] * 5_000)) == (5_000, 0, 0)
    assert await server.totals("calls") == {"calls": 5_000}


async def test_an_empty_batch_is_fine(way, server):
    assert counts(await way.send(server.sender, [])) == (0, 0, 0)


@pytest.mark.parametrize(
    ("body", "encoding", "cause"),
    [
        (b"", "identity", "JSON"),
        (b'{"batch": [', "identity", "JSON"),
        (b'{"batch": ["\xff"]}', "identity", "JSON"),
        (b"[" * 100_000, "identity", "nested"),
        (b"{}", "gzip", "gzip"),
        (gzip.compress(b"{}")[:-4], "gzip", "gzip"),
        (b"{}", "br", "Content-Encoding"),
    ],
    ids=["empty", "cut", "not-utf8", "deep", "not-gzip", "cut-gzip", "brotli"],
)
async def test_an_unreadable_body_is_400_with_its_cause(way, server, body, encoding, cause):
    response = await server.sender.post(way.path, body, content_encoding=encoding)
    assert (response.status_code, error_code(response)) == (400, "BAD_INPUT")
    assert cause in response.text
