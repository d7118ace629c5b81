import asyncio
import stat
from types import SimpleNamespace

import pytest

from app import embedded
from app.operations.pg_clients import connection_to
from tests.evasion.story import Story
from tests.operations.support import figures, redis_keys_holding, table_names
from tests.support.api import Server
from tests.support.calls import call
from tests.support.deployment import run

READ = "alertRules { id name } incidents { nodes { id verdict evidence { sessionCount } } }"
STRUCTURE = """
    SELECT concat_ws(' ', relname, reloptions, attname, atttypid, attidentity, attstattarget)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = 'public'::regnamespace
    UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace
    UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace
    ORDER BY 1"""


async def contents(deployment):
    digest = "SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM {} t"
    return [await deployment.sql(digest.format(name)) for name in await table_names(deployment)]


def reached_through(api, server):
    return Server(server.id, server.name, api, api.using(server.sender.key))


async def refusal(deployment, *arguments, **settings):
    done = await deployment.command(*map(str, arguments), **settings)
    assert (done.code, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done.stderr
    return done.stderr


@pytest.fixture(scope="module")
async def source(new_deployment, data_dir):
    """A backup that was taken while another server's calls were arriving."""
    async with new_deployment() as deployment:
        async with deployment.serve() as admin:
            server, busy = await admin.create_server(), await admin.create_server()
            story = Story(server, deployment)
            story.quiet_week()
            story.tell("BB")
            await story.judge(1)
            await server.ingest([call(id="kept", identity="agent")])
            await deployment.nightly(server)
            file = deployment.folder / "firstcall.dump"
            backing_up = asyncio.create_task(
                deployment.command("backup", str(file), data_dir=data_dir)
            )
            while not backing_up.done():
                await busy.ingest([call(sessionId="s")] * 5)
            assert backing_up.result().code == 0, backing_up.result().stderr
            seen = await figures(server), await server.read(READ)
        yield SimpleNamespace(deployment=deployment, file=file, server=server, busy=busy, seen=seen)


async def test_a_round_trip(source, fresh, data_dir):
    assert stat.S_IMODE(source.file.stat().st_mode) == 0o600
    assert list(source.file.parent.glob(".*")) == []
    done = await fresh.command("restore", str(source.file), data_dir=data_dir)
    assert done.code == 0, done.stderr
    assert await fresh.sql(STRUCTURE) == await source.deployment.sql(STRUCTURE)

    fresh.admin_key = source.deployment.admin_key
    async with fresh.serve() as admin:
        server, busy = reached_through(admin, source.server), reached_through(admin, source.busy)
        assert source.seen[1]["incidents"]["nodes"] and source.seen[1]["alertRules"]
        assert (await figures(server), await server.read(READ)) == source.seen
        ((raw,),) = await fresh.sql("SELECT count(*) FROM calls WHERE server_id = $1", int(busy.id))
        assert (await figures(busy))["totals"]["calls"] == raw > 0

        result = await server.ingest([call(id="kept"), call("new", identity="new"), call()])
        assert (result["accepted"], result["duplicates"]) == (2, 1)
        assert (await figures(server))["totals"]["calls"] == source.seen[0]["totals"]["calls"] + 2
        assert int((await admin.create_server()).id) > int(busy.id)


async def test_replacing_needs_the_flag_and_no_running_process(source, fresh, data_dir):
    restore = "restore", str(source.file)
    async with fresh.serve() as admin:
        await (await admin.create_server()).ingest([call("only-here")])
        assert "--replace" in await refusal(fresh, *restore, data_dir=data_dir)
        assert "in use" in await refusal(fresh, *restore, "--replace", data_dir=data_dir)
    assert await redis_keys_holding(fresh, "only-here")
    done = await fresh.command(*restore, "--replace", data_dir=data_dir)
    assert done.code == 0, done.stderr
    assert await redis_keys_holding(fresh, "only-here") == []
    assert not await fresh.sql("SELECT FROM tools WHERE name = 'only-here'")
    assert await fresh.sql("SELECT FROM incidents")


async def test_a_process_that_had_lost_its_connections_drops_its_name_ids(fresh, data_dir):
    file = str(fresh.folder / "early.dump")
    async with fresh.serve() as admin:
        server = await admin.create_server()
        assert (await fresh.command("backup", file, data_dir=data_dir)).code == 0
        await server.ingest([call("later")])
        await fresh.sql(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()"""
        )
        done = await fresh.command("restore", file, "--replace", data_dir=data_dir)
        assert done.code == 0, done.stderr
        await server.ingest([call("first"), call("later"), call("later")])
    named = await fresh.sql("SELECT name FROM calls JOIN tools ON tools.id = tool_id ORDER BY name")
    assert [name for (name,) in named] == ["first", "later", "later"]


async def test_a_bad_file_is_explained_and_changes_nothing(source, fresh, data_dir, tmp_path):
    async def dump(*options):
        program = embedded.program_path(data_dir, "pg_dump")
        out = tmp_path / "made"
        done = await run(program, "-Fc", "-f", out, *options, fresh.database_url, env=fresh.env())
        assert done.code == 0, done.stderr
        return out.read_bytes()

    assert (await fresh.command("servers", "create", "stays")).code == 0
    ((revision,),) = await fresh.sql("SELECT version_num FROM alembic_version")
    await fresh.sql("UPDATE alembic_version SET version_num = '9999'")
    newer = await dump()
    await fresh.sql("UPDATE alembic_version SET version_num = $1", revision)
    whole, before = source.file.read_bytes(), await contents(fresh)
    late = len(whole) * 7 // 8
    for content, complaint in (
        (b"", "is not a backup"),
        (await dump("--table=alembic_version"), "not of a Firstcall database"),
        (newer, "A newer Firstcall wrote"),
        (whole[:500], "damaged or cut short"),
        (whole[:-50], "damaged or cut short"),
        (whole[:late] + bytes(8) + whole[late + 8 :], "damaged or cut short"),
    ):
        (tmp_path / "bad").write_bytes(content)
        said = await refusal(fresh, "restore", tmp_path / "bad", "--replace", data_dir=data_dir)
        assert complaint in said
    assert await contents(fresh) == before


async def test_a_backup_that_cannot_be_written_says_so(shared, data_dir, tmp_path):
    said = await refusal(shared, "backup", tmp_path / "absent/file", data_dir=data_dir)
    assert "Cannot write" in said


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgres://me:p%40s:s@db:5/x?sslmode=require", "postgresql://me@db:5/x?sslmode=require"),
        ("postgresql://me@/x?host=/run&password=p%40s:s", "postgresql://me@/x?host=%2Frun"),
    ],
)
def test_the_password_stays_off_the_command_line(url, shown):
    arguments, environment = connection_to(url)
    assert arguments == ["--no-password", f"--dbname={shown}"]
    assert environment["PGPASSWORD"] == "p@s:s"
