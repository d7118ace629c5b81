from app.domain.jobs import JobName, Unit
from app.schedule.table import JOBS
from tests.support.calls import instant


async def test_cleanup_forgets_old_denials(server, shared):
    server_id, now = int(server.id), instant(0)
    for denied in (91, 89):
        await shared.sql(
            "INSERT INTO denials VALUES ($1, 'a', $2, 'TOO_MANY_CALLS', 1)",
            server_id,
            instant(denied),
        )
    assert Unit(server_id) in await JOBS[JobName.CLEANUP].due(shared.db, now)
    await shared.cleanup(server, now)
    assert Unit(server_id) not in await JOBS[JobName.CLEANUP].due(shared.db, now)
    left = await shared.sql("SELECT hour FROM denials WHERE server_id = $1", server_id)
    assert [at for (at,) in left] == [instant(89)]
