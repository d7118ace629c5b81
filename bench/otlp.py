"""Calls a second as OTLP spans, beside bare binary COPY of the same rows."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from app.domain.calls import Outcome
from app.domain.clock import parse_instant, to_micros
from app.ingest.records import CallRecord
from bench.harness.options import Options
from bench.harness.race import Case, race
from tests.otlp.spans import JSON, PROTOBUF, Encoding, request, span

_ERROR_TYPES = {
    Outcome.BAD_ARGS: "ValidationError",
    Outcome.TOOL_ERROR: "tool_error",
    Outcome.CRASHED: "RuntimeError",
    Outcome.RATE_LIMITED: "RateLimitError",
}


async def run(options: Options) -> None:
    # An SDK's default batch is 512 spans, and a collector's 8,192.
    cases = [
        _case("Protobuf", PROTOBUF, 512, 16),
        _case("Protobuf", PROTOBUF, 8_192, 2),
        _case("JSON", JSON, 512, 8),
    ]
    await race("OTLP", cases, options)


def _case(name: str, encoding: Encoding, batch: int, senders: int) -> Case:
    request_ids = defaultdict(count)

    def encode(records: Sequence[CallRecord]) -> bytes:
        spans = [_span(call, next(request_ids[call.session_id])) for call in records]
        return encoding.encode(request(spans, scope="fastmcp"))

    return Case(batch, senders, name, "/v1/traces", encode, encoding.media_type)


def _span(call: CallRecord, request_id: int) -> object:
    """Ten attributes, and an eleventh on a failure."""
    error = _ERROR_TYPES.get(Outcome(call.outcome))
    attributes = {
        "mcp.method.name": "tools/call",
        "mcp.protocol.version": "2025-11-25",
        "jsonrpc.request.id": str(request_id),
        "network.transport": "tcp",
        "mcp.session.id": call.session_id,
        "mcp.client.name": call.client_name,
        "enduser.id": call.identity,
        "gen_ai.tool.name": call.tool_name,
        "gen_ai.operation.name": "execute_tool",
        "fastmcp.component.key": f"tool:{call.tool_name}@",
    }
    return span(
        attributes | ({"error.type": error} if error else {}),
        name=f"tools/call {call.tool_name}",
        start_ns=to_micros(parse_instant(call.started_at)) * 1_000,
        duration_ms=call.duration_ms,
        failed=bool(error),
        trace=bytes.fromhex(f"{call.id}" * 2),
    )
