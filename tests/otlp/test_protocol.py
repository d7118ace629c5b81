import gzip
import json
from contextlib import aclosing
from urllib.parse import parse_qs, urlsplit

import pytest
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status

from app.ingest.otlp.spans import MAX_SPANS
from tests.ingest.proxy import Proxy
from tests.ingest.test_outages import down, with_port
from tests.otlp import stored
from tests.otlp.spans import JSON, PROTOBUF, agent_span, as_json, request, span, tool_span


def failure(encoding, response):
    status = encoding.read(response, Status)
    assert status.message
    return response.status_code, status.code


async def test_gzip_in_chunks_with_a_charset(server, encoding):
    body = gzip.compress(encoding.encode(request([tool_span()])))

    async def chunks():
        yield body[:10]
        yield body[10:]

    headers = {
        "authorization": f"Bearer {server.sender.key}",
        "content-type": f"{encoding.media_type.upper()}; charset=utf-8",
        "content-encoding": "gzip",
    }
    url = f"{server.sender.url}/v1/traces"
    response = await server.sender.http.post(url, content=chunks(), headers=headers)
    assert response.content == (b"{}" if encoding is JSON else b"")
    assert await server.totals("calls") == {"calls": 1}


async def test_json_in_another_spelling_is_the_same_call(server):
    message = request([tool_span(trace=b"\xab" * 16)])
    await PROTOBUF.post(server.sender, message)
    document = as_json(message)
    one = document["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
    one |= {"traceId": "AB" * 16, "kind": "SPAN_KIND_SERVER", "status": None, "new": 1}
    one |= {key: int(one[key]) for key in ("startTimeUnixNano", "endTimeUnixNano")}
    assert (await server.sender.post("/v1/traces", document)).json() == {}
    assert await server.totals("calls") == {"calls": 1}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (tool_span(start_ns=5), "startedAt is before 2020"),
        (tool_span(duration_ms=-1), "durationMs must be from 0"),
        (tool_span(span_id=b""), "span id of 8"),
        (tool_span(trace=bytes(16)), "trace id of 16"),
        (tool_span({"firstcall.attempt": "SECRET"}), "firstcall.attempt must be a whole number"),
        (tool_span({"firstcall.outcome": "SECRET"}), "outcome must be one of"),
        (tool_span({"user.id": "SECRET" * 50}), "identity is longer"),
    ],
)
async def test_a_bad_span_costs_only_itself(server, encoding, bad, cause):
    partial = await encoding.send(server, [span({}), bad, tool_span()])
    assert partial.rejected_spans == 1
    assert partial.error_message.startswith("Span 1: ")
    assert cause in partial.error_message
    assert "SECRET" not in partial.error_message
    assert await server.totals("calls") == {"calls": 1}
    assert (await stored.findings(server))["REJECTED_ITEMS"]["count"] == 1


async def test_a_json_span_of_the_wrong_shape_costs_only_itself(server):
    document = as_json(request([tool_span({"gen_ai.tool.name": "half"})]))
    document["resourceSpans"][0]["scopeSpans"][0]["spans"] += [7, {"traceId": "q83v+w=="}]
    body = json.dumps(document).replace("half", "\\ud83d").encode()
    assert JSON.read(await JSON.post(server.sender, body)).partial_success.rejected_spans == 2
    assert await stored.calls(server, "toolName") == [{"toolName": "\ufffd"}]


async def test_text_cut_inside_a_character_still_counts(server):
    body = PROTOBUF.encode(request([tool_span()])).replace(b"search", b"searc\xc3")
    await PROTOBUF.post(server.sender, body)
    assert await stored.calls(server, "toolName") == [{"toolName": "searc\ufffd"}]


async def test_a_collectors_batch_is_kept_whole(server):
    spans = [tool_span() for _ in range(8_500)] + [tool_span(start_ns=1)]
    assert (await PROTOBUF.send(server, spans)).error_message.startswith("Span 8500: ")
    assert await server.totals("calls") == {"calls": 8_500}


async def test_errors_come_in_the_requests_type(server, encoding):
    async def fails(body=b"", sender=server.sender, **headers):
        return failure(encoding, await encoding.post(sender, body, **headers))

    assert await fails(sender=server.sender.using(None)) == (401, code_pb2.UNAUTHENTICATED)
    assert await fails(sender=server.admin) == (403, code_pb2.PERMISSION_DENIED)
    assert await fails(b"\xff\xff") == (400, code_pb2.INVALID_ARGUMENT)
    assert await fails(b"plain", content_encoding="gzip") == (400, code_pb2.INVALID_ARGUMENT)
    too_large = (413, code_pb2.RESOURCE_EXHAUSTED)
    assert await fails(gzip.compress(bytes(17 * 2**20)), content_encoding="gzip") == too_large
    assert await fails(request([{}] * (MAX_SPANS + 1))) == too_large


@pytest.mark.parametrize("content_type", ["text/plain", "application/grpc", ""])
async def test_other_types_are_415(server, content_type):
    response = await server.sender.post("/v1/traces", b"{}", content_type=content_type)
    assert failure(JSON, response) == (415, code_pb2.INVALID_ARGUMENT)


async def test_a_rate_limit_takes_or_refuses_a_request_whole(agent, shared, encoding):
    limit = "UPDATE keys SET events_per_minute = 2 WHERE server_id = $1"
    await shared.sql(limit, int(agent.id))
    operations = ("chat", "execute_tool", "invoke_agent")
    await encoding.send(agent, [agent_span(operation) for operation in operations])
    response = await encoding.post(agent.sender, request([agent_span("execute_tool")]))
    assert failure(encoding, response) == (429, code_pb2.RESOURCE_EXHAUSTED)
    assert int(response.headers["Retry-After"]) >= 1
    assert await agent.totals("calls") == {"calls": 1}
    assert await stored.tasks(shared, agent) == ["RESOLVED"]


async def test_postgres_down_is_503_until_it_is_back(server, shared):
    database = urlsplit(shared.database_url)
    ((port,),) = await shared.sql("SHOW port")
    postgres = Proxy(f"{parse_qs(database.query)['host'][0]}/.s.PGSQL.{port}")
    await postgres.open()
    url = f"postgresql://{with_port(database, postgres.port)}{database.path}"
    async with aclosing(postgres), shared.serve(database_url=url) as api:
        sender, message = api.using(server.sender.key), request([tool_span()])
        await PROTOBUF.post(sender, b"")
        async with down(postgres):
            response = await PROTOBUF.post(sender, message)
        assert failure(PROTOBUF, response) == (503, code_pb2.UNAVAILABLE)
        assert int(response.headers["Retry-After"]) >= 1
        await PROTOBUF.post(sender, message)
    assert await server.totals("calls") == {"calls": 1}
