"""The time that `admitCall` takes, beside that of the emptiest request."""

import json
from statistics import median

from bench.harness.options import Options
from bench.harness.report import expect, print_table, ratio
from bench.harness.sender import send
from bench.harness.stack import deployment as new_deployment
from tests.caps.support import ADMIT, set_caps
from tests.support.api import Api

_BASELINE = "{ __typename }"
# Short turns, so that a change in the machine's load falls on every case alike.
_TURNS_A_ROUND = 5
_AMPLE = 1_000_000_000


def _admission(identity: str, number: int) -> dict[str, object]:
    variables = {"tool": "search", "identity": identity, "session": f"session-{number // 100}"}
    return {"query": ADMIT, "variables": variables}


async def run(options: Options) -> None:
    numbers = range(options.scaled(200))
    cases = {
        _BASELINE: ([{"query": _BASELINE} for _ in numbers], b'"Query"'),
        "admitCall, allowed": ([_admission(f"agent-{n % 100}", n) for n in numbers], b"true"),
        "admitCall, denied": ([_admission("capped", n) for n in numbers], b"TOO_MANY_CALLS"),
    }
    rows = []
    async with new_deployment() as deployment, deployment.serve() as admin:
        server = await admin.create_server()
        await set_caps(server, sessions=_AMPLE, inSession=_AMPLE, calls=_AMPLE)
        await set_caps(server, identity="capped", calls=1)
        await server.sender.post("/graphql", _admission("capped", 0))
        for connections in (1, 16):
            times: dict[str, list[float]] = {name: [] for name in cases}
            for _ in range(options.rounds * _TURNS_A_ROUND):
                for name, case in cases.items():
                    times[name].append(await _median_seconds(server.sender, *case, connections))
            rows += [
                {
                    "Request": name,
                    "Connections": connections,
                    "Median µs": median(seconds) * 1e6,
                    "Of the baseline": ratio(seconds, times[_BASELINE]),
                }
                for name, seconds in times.items()
            ]
    print_table("Admission, with all three caps set", rows)


async def _median_seconds(
    api: Api, requests: list[dict[str, object]], wanted: bytes, connections: int
) -> float:
    bodies = [json.dumps(request).encode() for request in requests]
    replies = await send(api, "/graphql", bodies, connections=connections)
    expect("right answers", sum(wanted in reply.body for reply in replies), len(bodies))
    return median(reply.seconds for reply in replies)
