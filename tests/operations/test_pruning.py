from app.domain.jobs import JobName, Unit
from app.schedule.table import JOBS
from tests.support.calls import instant


async def test_cleanup_forgets_old_denials_and_job_runs(server, shared):
    server_id, now = int(server.id), instant(0)
    for denied, ran in ((91, 32), (89, 29)):
        await shared.sql(
            "INSERT INTO denials VALUES ($1, 'a', $2, 'TOO_MANY_CALLS', 1)",
            server_id,
            instant(denied),
        )
        await shared.sql(
            """INSERT INTO job_runs (job, server_id, started_at, duration_ms, items)
            VALUES ('NIGHTLY', $1, $2, 0, 1)""",
            server_id,
            instant(ran),
        )
    assert Unit(server_id) in await JOBS[JobName.CLEANUP].due(shared.db, now)
    await shared.cleanup(server, now)
    assert Unit(server_id) not in await JOBS[JobName.CLEANUP].due(shared.db, now)
    left = await shared.sql(
        """SELECT hour FROM denials WHERE server_id = $1
        UNION SELECT started_at FROM job_runs WHERE server_id = $1 ORDER BY 1""",
        server_id,
    )
    assert [at for (at,) in left] == [instant(89), instant(29)]
