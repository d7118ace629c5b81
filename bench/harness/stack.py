"""A throwaway deployment."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

import httpx

from app import embedded
from app.db.database import Database
from tests.support.deployment import Deployment


@asynccontextmanager
async def deployment() -> AsyncIterator[Deployment]:
    """PostgreSQL and Valkey in a temporary folder. Its `serve()` migrates and runs the API."""
    with (
        tempfile.TemporaryDirectory(prefix="firstcall-bench-") as name,
        embedded.postgres(Path(name)) as postgres_url,
        embedded.valkey(Path(name)) as redis_url,
    ):
        # Idle connections are dropped before the server would drop them under a request.
        limits = httpx.Limits(keepalive_expiry=2)
        async with (
            httpx.AsyncClient(timeout=600, limits=limits, trust_env=False) as http,
            aclosing(Database(postgres_url, 4)) as db,
        ):
            yield Deployment(postgres_url, redis_url, Path(name), http, db)
