import pytest

from tests.jobs.history import CREATE_RULE, lasting, send_history
from tests.support.calls import instant
from tests.support.deployment import set_retention
from tests.support.valkey import private_valkey


@pytest.fixture(scope="package")
async def site(new_deployment):
    """A deployment apart from `shared`, because a worker takes on every server."""
    async with new_deployment() as deployment:
        yield deployment


@pytest.fixture(scope="package")
async def api(site):
    async with site.serve() as admin:
        yield admin


@pytest.fixture(scope="package")
async def last_week(site, api):
    """The API as it was before the history: a rule starts from when it was created."""
    async with site.serve(at=instant(8)) as admin:
        yield admin


@pytest.fixture
async def new_server(api, last_week):
    """Makes servers with the history and its rule, which are gone before the next test."""
    made = []

    async def new(retention=None, history=True):
        server = await api.create_server()
        made.append(server)
        await last_week.value(CREATE_RULE, id=server.id)
        await set_retention(server, retention)
        if history:
            await send_history(server)
        return server

    yield new
    for server in made:
        await api.value("mutation ($id: ID!) { deleteServer(id: $id) }", id=server.id)


@pytest.fixture
async def undisturbed(site, new_server):
    """What is left when each night's jobs run on time."""
    server = await new_server(retention=3)
    for ago in range(5, -1, -1):
        await site.before_cleanup(server, instant(ago, 7_200))
        await site.alerts(server, instant(ago, 8_100))
        await site.cleanup(server, instant(ago, 10_800))
    return await lasting(server)


@pytest.fixture
async def valkey(data_dir):
    async with private_valkey(data_dir) as private:
        yield private
