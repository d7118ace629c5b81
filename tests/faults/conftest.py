import pytest

from bench.harness.stack import deployment


@pytest.fixture(scope="package")
async def own():
    """A deployment whose PostgreSQL and Valkey nothing else uses."""
    async with deployment() as site:
        yield site
