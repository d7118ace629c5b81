import pytest

from tests.ingest.ways import TYPED, WIRE


@pytest.fixture(params=[TYPED, WIRE], ids=["ingestCalls", "v1-ingest"])
def way(request):
    return request.param


@pytest.fixture(scope="package")
async def small(shared, admin):
    """A second process on the shared database, with limits that a test can reach."""
    async with shared.serve(max_tools=3, max_clients=2, max_pending_events=10) as api:
        yield api
