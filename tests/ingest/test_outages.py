import asyncio
from contextlib import aclosing, asynccontextmanager
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.ingest.held_commits import commits_held
from tests.ingest.proxy import Proxy
from tests.ingest.ways import counts, error_code, through
from tests.support.calls import call
from tests.support.deployment import eventually


def with_port(url, port):
    credentials, at, _ = url.netloc.rpartition("@")
    return f"{credentials}{at}127.0.0.1:{port}"


@pytest.fixture(scope="module")
async def proxied(shared, admin):
    database, cache = urlsplit(shared.database_url), urlsplit(shared.redis_url)
    ((port,),) = await shared.sql("SHOW port")
    postgres = Proxy(f"{parse_qs(database.query)['host'][0]}/.s.PGSQL.{port}")
    redis = Proxy(unquote(cache.path))
    await postgres.open()
    await redis.open()
    urls = {
        "database_url": f"postgresql://{with_port(database, postgres.port)}{database.path}",
        "redis_url": f"redis://{with_port(cache, redis.port)}?{cache.query}",
    }
    async with aclosing(postgres), aclosing(redis), shared.serve(**urls) as api:
        yield SimpleNamespace(api=api, postgres=postgres, redis=redis)


@asynccontextmanager
async def down(proxy):
    await proxy.aclose()
    try:
        yield
    finally:
        await proxy.open()


def assert_unavailable(response):
    assert (response.status_code, error_code(response)) == (503, "UNAVAILABLE")
    assert int(response.headers["Retry-After"]) >= 1


@pytest.mark.parametrize("key_is_cached", [True, False])
async def test_postgres_down_is_503_until_it_is_back(way, server, proxied, key_is_cached):
    sender, calls = through(proxied.api, server), [call(id="a")]
    if key_is_cached:
        await way.send(sender, [])
    async with down(proxied.postgres):
        assert_unavailable(await way.post(sender, calls))
    assert counts(await way.send(sender, calls)) == (1, 0, 0)


async def test_postgres_lost_in_mid_commit_is_503_and_stores_nothing(way, server, proxied, shared):
    sender, calls = through(proxied.api, server), [call(id="a")]
    blocked = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1"
    async with commits_held(shared, server):
        request = asyncio.create_task(way.post(sender, calls))
        await eventually(lambda: shared.sql(blocked, "transactionid"))
        async with down(proxied.postgres):
            assert_unavailable(await request)
    assert counts(await way.send(sender, calls)) == (1, 0, 0)
    assert await server.totals("calls") == {"calls": 1}


async def test_redis_down_stops_neither_ingest_nor_metrics(way, server, proxied):
    query = f'{{ server(id: "{server.id}") {{ metrics {{ totals {{ calls }} }} }} }}'
    async with down(proxied.redis):
        assert counts(await way.send(through(proxied.api, server), [call()])) == (1, 0, 0)
        assert await proxied.api.value(query) == {"metrics": {"totals": {"calls": 1}}}
