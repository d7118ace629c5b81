import secrets
import tempfile
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import httpx
import pytest
from hypothesis import HealthCheck, settings
from redis.asyncio import Redis

from app.db.database import Database
from tests.support import backends
from tests.support.deployment import Deployment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_report_header():
    return f"backends: {', '.join(sorted(backends.CHOSEN)) or 'embedded'}"


@pytest.fixture(scope="session")
def data_dir():
    with tempfile.TemporaryDirectory(prefix="firstcall-tests-") as folder:
        yield Path(folder)


@pytest.fixture(scope="session")
def postgres_url(data_dir):
    with backends.postgres(data_dir) as url:
        yield url


@pytest.fixture(scope="session")
def redis_url(data_dir):
    with backends.redis(data_dir) as url:
        yield url


@pytest.fixture(scope="session")
async def new_deployment(postgres_url, redis_url, tmp_path_factory):
    """Makes an empty database, with a Redis database that no other open deployment has."""
    free_redis_databases = list(range(16))

    @asynccontextmanager
    async def new():
        name, number = f"test_{secrets.token_hex(6)}", free_redis_databases.pop()
        await admin.execute(f"CREATE DATABASE {name}")
        await admin.execute(f"ALTER DATABASE {name} SET timezone = 'Asia/Kathmandu'")
        url = postgres_url.replace(f"{urlsplit(postgres_url).path}?", f"/{name}?")
        own_redis = f"{redis_url}?db={number}"
        async with aclosing(Database(url, 4)) as db, aclosing(Redis.from_url(own_redis)) as redis:
            await redis.flushdb()
            try:
                yield Deployment(url, own_redis, tmp_path_factory.mktemp(name), http, db)
            finally:
                free_redis_databases.append(number)

    admin = await asyncpg.connect(postgres_url, statement_cache_size=0)
    # Idle connections are dropped before the server would drop them under a request.
    limits = httpx.Limits(max_connections=64, keepalive_expiry=2)
    async with httpx.AsyncClient(timeout=60, limits=limits, trust_env=False) as http:
        yield new
    await admin.close()


@pytest.fixture
async def fresh(new_deployment):
    """An empty deployment with no process yet, for tests that affect every server."""
    async with new_deployment() as deployment:
        yield deployment


@pytest.fixture(scope="session")
async def shared(new_deployment):
    """The deployment behind `admin` and `server`. It runs no worker."""
    async with new_deployment() as deployment:
        yield deployment


@pytest.fixture(scope="session")
async def admin(shared):
    async with shared.serve() as api:
        yield api


@pytest.fixture
async def server(admin):
    return await admin.create_server()
