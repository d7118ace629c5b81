import asyncio
from datetime import timedelta

from prometheus_client.parser import text_string_to_metric_families

from app.access import KEY_CACHE_SECONDS
from app.db.locks import lock_server
from app.db.redis import close_redis, connect_redis, request_sweep
from tests.evasion.story import model_call, task
from tests.operations.support import add_channel
from tests.support.calls import call, instant
from tests.support.deployment import eventually
from tests.support.valkey import private_valkey

AWKWARD_NAME = 'a"} 1\nfirstcall_up{backend="\\'


async def get(api):
    headers = {"authorization": f"Bearer {api.key}"} if api.key else {}
    return await api.http.get(f"{api.url}/metrics", headers=headers)


async def scrape(api):
    """By name and label values."""
    response = await get(api)
    assert response.status_code == 200, response.text
    return {
        (sample.name.removeprefix("firstcall_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def without_process(samples):
    own = ("pending_events", "http_replies_total")
    return {key: value for key, value in samples.items() if key[0] not in own}


async def test_only_a_key_that_sees_every_server_may_scrape(admin, server):
    statuses = {
        None: 401,
        "unknown": 401,
        server.sender.key: 403,
        await admin.create_key("READ", server.id): 403,
        await admin.create_key("READ"): 200,
        admin.key: 200,
    }
    assert {key: (await get(admin.using(key))).status_code for key in statuses} == statuses


async def test_every_process_gives_the_same_true_figures(fresh):
    noon = instant(0)
    async with fresh.serve(at=noon) as admin, fresh.serve(at=noon) as other:
        server = await admin.create_server()
        await fresh.sql("UPDATE servers SET name = $2 WHERE id = $1", int(server.id), AWKWARD_NAME)
        await server.ingest([call(id="a"), call(id="a"), call(), call(durationMs=-1)])
        await server.ingest_tasks([task()])
        await server.ingest_model_calls([model_call()] * 3)
        await add_channel(fresh, server)
        await fresh.sql(
            """INSERT INTO deliveries (channel_id, message_id, message, created_at, next_attempt_at)
            SELECT id, 'm', '{}', $1, $1 FROM channels""",
            noon - timedelta(hours=1),
        )
        await fresh.sql(
            """INSERT INTO job_runs (job, server_id, started_at, duration_ms, items, error)
            VALUES ('NIGHTLY', NULL, $1, 0, 0, NULL), ('ALERTS', 1, $1, 0, 0, 'old'),
                ('ALERTS', 1, $2, 0, 0, 'new')""",
            instant(2, 7_200),
            noon,
        )
        redis = connect_redis(fresh.redis_url)
        await request_sweep(redis)
        await close_redis(redis)
        await get(other.using(None))

        first, second = await scrape(admin), await scrape(other)
        assert [(key[2], n) for key, n in second.items() if key[0] == "http_replies_total"] == [
            ("401", 1)
        ]
        for samples in (first, second):
            assert 3_600 <= samples.pop(("oldest_pending_delivery_seconds",)) < 3_900
            # The pass last started two days ago, so it has been missed since 02:00 yesterday.
            assert 34 * 3_600 <= samples["job_lag_seconds", "NIGHTLY"] < 34.1 * 3_600
            for job in ("NIGHTLY", "ALERTS", "IDENTITIES"):
                del samples["job_lag_seconds", job]
        assert without_process(first) == without_process(second)
        expected = {
            ("up", "postgresql"): 1,
            ("up", "redis"): 1,
            ("ingested_events_total", "calls", AWKWARD_NAME): 2,
            ("ingested_events_total", "tasks", AWKWARD_NAME): 1,
            ("ingested_events_total", "model_calls", AWKWARD_NAME): 3,
            ("rejected_events_total", "OUT_OF_RANGE", AWKWARD_NAME): 1,
            ("queued_jobs",): 1,
            ("deliveries", "PENDING"): 1,
            ("deliveries", "FAILED"): 0,
            ("job_due_units", "NIGHTLY"): len(await fresh.due_days(server, noon)),
            ("job_recent_failures", "ALERTS"): 1,
            ("job_lag_seconds", "CLEANUP"): 0,
        }
        assert {key: first.get(key) for key in expected} == expected

        await fresh.nightly(server, noon)
        assert (await scrape(other))["job_lag_seconds", "NIGHTLY"] == 0


async def test_events_awaiting_commit_are_counted(shared, admin, server):
    async def pending():
        return sum(n for key, n in (await scrape(admin)).items() if key[0] == "pending_events")

    async with shared.db.transaction() as connection:
        await lock_server(connection, int(server.id))
        sending = asyncio.create_task(server.ingest([call()] * 7))
        assert await eventually(pending) == 7
    await sending
    assert await pending() == 0


async def test_it_answers_while_a_backend_is_down(fresh, shared, data_dir):
    async def up(api):
        samples = await scrape(api)
        return samples["up", "postgresql"], samples["up", "redis"]

    async with private_valkey(data_dir) as valkey, fresh.serve(redis_url=valkey.url) as admin:
        newcomer = admin.using(await admin.create_key("READ"))
        async with valkey.down():
            assert await up(admin) == (1, 0)
        ((name,),) = await fresh.sql("SELECT current_database()")
        await shared.sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        await shared.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name
        )
        await shared.sql(f"ALTER DATABASE {name} RENAME TO {name}_away")
        assert await up(admin) == (0, 1)
        await asyncio.sleep(KEY_CACHE_SECONDS)
        assert await up(admin) == (0, 1)
        assert (await get(newcomer)).status_code == 503
        await shared.sql(f"ALTER DATABASE {name}_away RENAME TO {name}")
        await shared.sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert await up(newcomer) == (1, 1)
