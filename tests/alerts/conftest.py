import pytest

from tests.alerts.support import History
from tests.support.calls import day


@pytest.fixture
def history(server, shared):
    """Days 0 to 10 are over at any time of day."""
    return History(server, shared, day(12))
