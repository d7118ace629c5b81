import pytest


@pytest.fixture(scope="package")
async def second(shared, admin):
    """Another process of the shared deployment."""
    async with shared.serve() as api:
        yield api
