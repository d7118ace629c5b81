"""Every GraphQL block in the manual fits the schema, and every query in it runs."""

import re

import pytest
from graphql import OperationDefinitionNode, OperationType, build_schema, parse, validate

from tests.support.calls import call, instant
from tests.support.deployment import ROOT

SCHEMA = build_schema((ROOT / "schema.graphql").read_text())
BLOCKS = {
    f"{page.name}-{number}": block
    for page in sorted((ROOT / "docs").glob("*.md"))
    for number, block in enumerate(re.findall(r"```graphql\n(.*?)```", page.read_text(), re.S), 1)
}


def operations(block):
    return [one for one in parse(block).definitions if isinstance(one, OperationDefinitionNode)]


QUERIES = [
    pytest.param(block, operation.name and operation.name.value, id=place)
    for place, block in BLOCKS.items()
    for operation in operations(block)
    if operation.operation is OperationType.QUERY
]


@pytest.fixture(scope="module")
async def busy_server(admin, shared):
    server = await admin.create_server()
    await server.register({"search": 900, "fetch": 400, "export": 2_000})
    await server.ingest(
        [
            call(
                "search" if n % 3 else "fetch",
                instant(2, n),
                sessionId=f"session-{n // 10}",
                clientName="cursor",
                identity="agent-1",
                responseBytes=12_000,
                outcome="OK" if n % 7 else "BAD_ARGS",
            )
            for n in range(90)
        ]
    )
    await shared.nightly(server)
    return server


@pytest.mark.parametrize("place", BLOCKS)
def test_a_block_fits_the_schema(place):
    assert validate(SCHEMA, parse(BLOCKS[place])) == []


@pytest.mark.parametrize(("block", "name"), QUERIES)
async def test_a_query_runs(busy_server, block, name):
    body = {"query": block, "operationName": name, "variables": {"serverId": busy_server.id}}
    reply = (await busy_server.admin.post("/graphql", body)).json()
    assert "errors" not in reply, reply["errors"]
    assert None not in reply["data"].values()
