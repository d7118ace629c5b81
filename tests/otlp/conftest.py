import pytest

from tests.otlp.spans import JSON, PROTOBUF


@pytest.fixture(params=[PROTOBUF, JSON], ids=["protobuf", "json"])
def encoding(request):
    return request.param


@pytest.fixture
async def agent(admin):
    return await admin.create_server("AGENT")
