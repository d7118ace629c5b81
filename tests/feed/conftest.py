import pytest

from tests.support.subscriptions import subscribe, subscribe_sse


@pytest.fixture(params=[subscribe, subscribe_sse], ids=["websocket", "sse"])
def transport(request):
    return request.param


@pytest.fixture(scope="package")
async def elsewhere(shared, admin):
    """A second process, which allows a key two subscriptions."""
    async with shared.serve(max_subscriptions_per_key=2) as api:
        yield api
