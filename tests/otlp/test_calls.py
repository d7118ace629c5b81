import pytest
from mcpulse.hashing import args_hash

from tests.otlp import stored
from tests.otlp.spans import AN_HOUR_AGO_NS, agent_span, span, tool_span
from tests.support.calls import call

ERROR, RESULT = "error.type", "gen_ai.tool.call.result"
NAMELESS = {"gen_ai.tool.name": ""}
PIPE = {"network.transport": "pipe"}
RULES = {
    "outcome": [
        ({}, {}, "OK"),
        ({"http.response.status_code": 200, "mcp.tool.result.is_error": False}, {}, "OK"),
        ({}, {"failed": True}, "CRASHED"),
        ({ERROR: "ModuleNotFoundError"}, {}, "CRASHED"),
        ({"rpc.response.status_code": "-32603"}, {}, "CRASHED"),
        ({ERROR: "429"}, {}, "RATE_LIMITED"),
        ({ERROR: "openai.RateLimitError"}, {}, "RATE_LIMITED"),
        ({ERROR: "tool_error", "http.response.status_code": 429}, {}, "RATE_LIMITED"),
        ({ERROR: "-32601"}, {}, "BAD_ARGS"),
        ({ERROR: "McpError", "rpc.response.status_code": "-32602"}, {}, "BAD_ARGS"),
        ({"rpc.status_code": -32602}, {}, "BAD_ARGS"),
        ({ERROR: "tool_error"}, {}, "TOOL_ERROR"),
        ({"mcp.tool.result.is_error": True}, {}, "TOOL_ERROR"),
        ({"firstcall.outcome": "rate_limited"}, {"failed": True}, "RATE_LIMITED"),
    ],
    "toolName": [
        ({"mcp.tool.name": "b"}, {"name": "tools/call c"}, "search"),
        (NAMELESS | {"mcp.tool.name": "b"}, {"name": "tools/call c"}, "b"),
        (NAMELESS, {"name": "tools/call c"}, "c"),
        (NAMELESS, {"name": "tools/call"}, "(unknown)"),
        ({"gen_ai.tool.name": "a\0b"}, {}, "a\ufffdb"),
        ({"firstcall.tool_name": "mine"}, {}, "mine"),
    ],
    "sessionId": [
        ({}, {}, None),
        ({"gen_ai.conversation.id": "a", "session.id": "b"}, {}, "a"),
        ({"session.id": "b", "mcp.session.id": "c"}, {}, "b"),
        (PIPE | {"mcp.session.id": "c", "mcp.protocol.version": "2025-11-25"}, {}, "c"),
        ({"mcp.session.id": "c", "mcp.protocol.version": "2026-07-28"}, {}, None),
        (PIPE | {"mcp.session.id": "c", "mcp.protocol.version": "2026-07-28"}, {}, "process"),
        ({"firstcall.session_id": "mine", "session.id": "b"}, {}, "mine"),
    ],
    "identity": [
        ({"user.id": "b", "enduser.id": "a"}, {}, "a"),
        ({"user.id": 42, "user.hash": "c"}, {}, "42"),
        ({"gen_ai.agent.name": "f", "gen_ai.agent.id": "e"}, {}, "e"),
        ({"firstcall.identity": "mine", "enduser.id": "a"}, {}, "mine"),
    ],
    "clientName": [({}, {}, "unknown"), ({"mcp.client.name": "editor"}, {}, "editor")],
    "responseBytes": [
        ({}, {}, None),
        ({RESULT: "café"}, {}, 5),
        ({RESULT: {"a": [1, True]}}, {}, 14),
        ({RESULT: "café", "firstcall.response_bytes": 0}, {}, 0),
    ],
    "isEmpty": [
        *(({RESULT: nothing}, {}, True) for nothing in ("", "[]", "{}", '""', [], {})),
        ({RESULT: "0"}, {}, False),
        ({"firstcall.is_empty": True}, {}, True),
    ],
    "attempt": [({"firstcall.attempt": 2}, {}, 2), ({"firstcall.attempt": "3"}, {}, 3)],
    "durationMs": [({}, {"duration_ms": 1.5}, 1.5)],
}


@pytest.mark.parametrize("field", RULES)
async def test_each_field_comes_from_its_first_match(server, encoding, field):
    spans = [
        tool_span(attributes, start_ns=AN_HOUR_AGO_NS + place * 10**6, **options)
        for place, (attributes, options, _) in enumerate(RULES[field])
    ]
    await encoding.send(server, spans, resource={"service.instance.id": "process"})
    assert await stored.calls(server, field) == [{field: value} for *_, value in RULES[field]]


async def test_the_start_is_cut_to_the_microsecond(server, encoding):
    await encoding.send(server, [tool_span(start_ns=AN_HOUR_AGO_NS + 123_456_999)])
    assert ".123456" in (await stored.calls(server, "startedAt"))[0]["startedAt"]


async def test_arguments_hash_as_in_mcpulse_however_they_are_written(server, encoding):
    arguments = {"query": "café", "limit": 10}
    same = [arguments, '{"limit": 1e1, "query": "caf\\u00e9"}']
    others = ['{"limit":11,"query":"café"}', '{"query":"caf', "[" * 5_000]
    await encoding.send(server, [tool_span({"gen_ai.tool.call.arguments": a}) for a in same])
    await server.ingest([call(argsHash=args_hash(arguments))])

    async def distinct():
        return len(
            {one["argsFingerprint"] for one in await stored.calls(server, "argsFingerprint")}
        )

    assert await distinct() == 1
    await encoding.send(server, [tool_span({"gen_ai.tool.call.arguments": a}) for a in others])
    assert await distinct() == 4


async def test_the_kind_of_the_server_picks_one_span(server, agent, encoding):
    spans = [
        tool_span({"gen_ai.tool.name": "served", "gen_ai.operation.name": "execute_tool"}),
        tool_span({"gen_ai.operation.name": "execute_tool"}, kind=3),
        span({"mcp.method.name": "tools/list"}),
        span({"http.request.method": "POST"}),
        agent_span("execute_tool", name="execute_tool executed"),
    ]
    for target, tool in ((server, "served"), (agent, "executed")):
        assert not (await encoding.send(target, spans)).rejected_spans
        assert await stored.calls(target, "toolName") == [{"toolName": tool}]


async def test_a_stated_outcome_is_not_unsure(server, encoding):
    spans = [tool_span(), tool_span({"firstcall.outcome": "OK"})]
    await encoding.send(server, spans, scope="fastmcp")
    assert (await stored.findings(server))["UNSURE_OUTCOMES"]["count"] == 1
