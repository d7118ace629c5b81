"""Servers, roles and revocation."""

import pytest

from tests.support.api import INGEST_CALLS
from tests.support.calls import call
from tests.support.deployment import eventually

SERVERS = "{ servers { id } }"
UPDATE = """mutation ($id: ID!, $input: ServerUpdate!) {
    updateServer(id: $id, input: $input) { name retentionDays privilegedTools } }"""


@pytest.mark.parametrize("key", [None, "fc_admin_wrong"])
async def test_nothing_works_without_a_valid_key(admin, key):
    assert (await admin.using(key).error("{ __typename }"))["code"] == "UNAUTHENTICATED"
    assert (await admin.using(key).post("/v1/ingest", {"batch": []})).status_code == 401


async def test_health_needs_no_key(admin):
    for path in ("/healthz", "/readyz"):
        assert (await admin.http.get(admin.url + path)).status_code == 200


async def test_each_role_keeps_to_its_job(admin, server):
    reader = admin.using(await admin.create_key("READ"))
    assert {"id": server.id} in await reader.value(SERVERS)
    assert await server.sender.value("{ __schema { queryType { name } } }")
    refusals = [
        await server.sender.error(SERVERS),
        await reader.error(UPDATE, id=server.id, input={}),
        await reader.error(INGEST_CALLS, calls=[call()]),
        await admin.error(INGEST_CALLS, calls=[call()]),
    ]
    assert {error["code"] for error in refusals} == {"FORBIDDEN"}


async def test_a_bound_reader_sees_no_other_server(admin, server):
    other = await admin.create_server()
    reader = admin.using(await admin.create_key("READ", server.id))
    assert await reader.value(SERVERS) == [{"id": server.id}]
    assert await reader.value(f'{{ server(id: "{other.id}") {{ id }} }}') is None


async def test_a_revoked_key_stops_in_every_process(admin, shared):
    made = await admin.value('mutation { createKey(role: READ, name: "x") { secret key { id } } }')
    async with shared.serve() as elsewhere:
        reader = elsewhere.using(made["secret"])
        await reader.data(SERVERS)
        await admin.data("mutation ($id: ID!) { revokeKey(id: $id) { id } }", id=made["key"]["id"])

        async def refused():
            return (await reader.reply(SERVERS)).get("errors")

        assert "revoked" in (await eventually(refused, seconds=5))[0]["message"]
    assert made["secret"] not in str(await shared.sql("SELECT * FROM keys"))


async def test_keys_create_prints_the_secret_alone(admin, server, shared):
    done = await shared.command("keys", "create", "--role", "ingest", "--server", server.name)
    assert await admin.using(done.stdout.removesuffix("\n")).value(INGEST_CALLS, calls=[call()])
    unknown = await shared.command("keys", "create", "--role", "read", "--server", "nope")
    assert (unknown.code, unknown.stdout) == (1, "")
    assert "No server is named 'nope'" in unknown.stderr


async def test_an_update_changes_only_what_it_names(admin, server):
    changes = {"retentionDays": 7, "privilegedTools": ["drop"]}
    assert await admin.value(UPDATE, id=server.id, input=changes) == changes | {"name": server.name}
    cleared = await admin.value(UPDATE, id=server.id, input={"retentionDays": None})
    assert (cleared["retentionDays"], cleared["privilegedTools"]) == (None, ["drop"])


async def test_a_bad_update_names_its_field(admin, server):
    other = await admin.create_server()
    for field, value in (("retentionDays", 1), ("name", " "), ("name", other.name)):
        error = await admin.error(UPDATE, id=server.id, input={field: value})
        assert (error["code"], error["field"]) == ("BAD_INPUT", field)
    assert (await admin.error(UPDATE, id="nope", input={}))["code"] == "NOT_FOUND"


async def test_deleting_a_server_takes_its_keys_and_data(admin, server, shared):
    await server.ingest([call(sessionId="s")])
    await admin.data("mutation ($id: ID!) { deleteServer(id: $id) }", id=server.id)
    assert await server.read("id") is None
    assert (await server.sender.error(INGEST_CALLS, calls=[]))["code"] == "UNAUTHENTICATED"
    owned = "SELECT table_name FROM information_schema.columns WHERE column_name = 'server_id'"
    for (table,) in await shared.sql(owned):
        assert not await shared.sql(f"SELECT FROM {table} WHERE server_id = {server.id}"), table


async def test_an_internal_error_reveals_only_an_id(fresh):
    async with fresh.serve() as admin:
        await fresh.sql("ALTER TABLE servers RENAME TO hidden")
        error = await admin.error(SERVERS)
        assert error["code"] == "INTERNAL"
        assert "servers" not in error["message"]
        assert error["errorId"] in admin.running.log
