"""Calls a second as OTLP spans, beside bare binary COPY of the same rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import asyncpg

from app.domain.calls import Outcome
from app.domain.clock import parse_instant, to_micros
from app.ingest.records import CallRecord
from bench.harness.measure import measure, postgres_cpu_seconds
from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from bench.ingest import _CALLS_A_ROUND, _COPY, Round, _check_stored, _copy, _summary
from tests.otlp.spans import JSON, PROTOBUF, Encoding, request, span

_SENDERS = 16
_ERROR_TYPES = {
    Outcome.BAD_ARGS: "ValidationError",
    Outcome.TOOL_ERROR: "tool_error",
    Outcome.CRASHED: "RuntimeError",
    Outcome.RATE_LIMITED: "RateLimitError",
}


@dataclass(frozen=True)
class Case:
    name: str
    encoding: Encoding
    batch: int

    def __str__(self) -> str:
        return f"{self.name}, {self.batch:,} a batch, {_SENDERS} sending"


# An SDK's default batch is 512 spans, and a collector's 8,192.
_CASES = [
    Case("Protobuf", PROTOBUF, 512),
    Case("Protobuf", PROTOBUF, 8_192),
    Case("JSON", JSON, 512),
]


async def run(options: Options) -> None:
    size = options.scaled(_CALLS_A_ROUND)
    traffic = Traffic.generate(size * (options.rounds + 1), seed=options.seed)
    rounds: dict[str, list[Round]] = defaultdict(list)
    request_ids = defaultdict(count)
    async with new_deployment() as deployment, deployment.serve() as admin:
        servers = {case: await admin.create_server() for case in _CASES}
        copier = await asyncpg.connect(deployment.database_url)
        await copier.execute("CREATE TABLE bare_calls (LIKE calls INCLUDING ALL)")
        for number, part in enumerate(traffic.split(size)):
            spans = [_span(call, next(request_ids[call.session_id])) for call in part.records()]
            for case, server in servers.items():
                bodies = _bodies(case, spans)
                before = await postgres_cpu_seconds(deployment)
                with measure(admin.running.process.pid) as usage:
                    await send(
                        server.sender,
                        "/v1/traces",
                        bodies,
                        connections=_SENDERS,
                        content_type=case.encoding.media_type,
                    )
                spent = await postgres_cpu_seconds(deployment) - before
                rounds[str(case)].append(Round(len(spans), usage, spent))
            rows = await copier.fetch(
                "SELECT * FROM calls WHERE server_id = $1 ORDER BY arrival OFFSET $2",
                int(servers[_CASES[0]].id),
                number * size,
            )
            rounds[_COPY].append(await _copy(deployment, copier, list(map(tuple, rows))))

        expect("copied", await copier.fetchval("SELECT count(*) FROM bare_calls"), len(traffic))
        await copier.close()
        for server in servers.values():
            await _check_stored(deployment, server, traffic)

    # The first round only warms caches and plans.
    print_table(
        f"OTLP: medians of {options.rounds} rounds of {size:,} calls",
        [_summary(name, measured[1:], rounds[_COPY][1:]) for name, measured in rounds.items()],
    )


def _bodies(case: Case, spans: Sequence[object]) -> list[bytes]:
    batches = (spans[start : start + case.batch] for start in range(0, len(spans), case.batch))
    return [case.encoding.encode(request(batch, scope="fastmcp")) for batch in batches]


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
