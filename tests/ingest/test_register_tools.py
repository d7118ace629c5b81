from tests.ingest.ways import counts, faults, notes, registered, tool_figure
from tests.support.api import REGISTER_TOOLS
from tests.support.calls import call


async def test_a_list_replaces_the_last_and_an_empty_one_changes_nothing(server):
    assert counts(await server.register({"a": 1, "b": 2})) == (2, 0, 0)
    await server.ingest([call("a")])
    await server.register({"b": 20, "c": 30})
    assert counts(await server.register({})) == (0, 0, 0)
    assert await registered(server) == {"b": 20, "c": 30}
    assert await tool_figure(server) == {"a": 1, "b": 0, "c": 0}


async def test_a_bad_tool_costs_only_itself(server, shared):
    result = await server.register({"": 1, "a\0": 2, "b": -1})
    assert faults(result) == [(0, "name", "EMPTY_TEXT"), (2, "schemaBytes", "OUT_OF_RANGE")]
    assert await registered(server) == {"a\ufffd": 2}
    assert await notes(shared, server) == {"EMPTY_TEXT": 1, "OUT_OF_RANGE": 1}


async def test_the_last_of_a_repeated_name_wins(server):
    tools = [{"name": "a", "schemaBytes": size} for size in (1, 2)]
    assert counts(await server.sender.value(REGISTER_TOOLS, tools=tools)) == (1, 1, 0)
    assert await registered(server) == {"a": 2}


async def test_too_long_a_list_is_refused_whole(server):
    tools = [{"name": str(n), "schemaBytes": 1} for n in range(5_001)]
    assert (await server.sender.error(REGISTER_TOOLS, tools=tools))["code"] == "LIMIT_EXCEEDED"
    assert await registered(server) == {}
