"""Six days of calls with two bad spells, and everything that the jobs make of them."""

from tests.support.calls import call, day, days, instant

BAD_DAYS = (5, 4, 2)
CREATE_RULE = """mutation ($id: ID!) { createAlertRule(serverId: $id, input: {
    name: "Retried", metric: FIRST_CALL_RATE, comparator: BELOW, threshold: 0.6, minCalls: 1
}) { id } }"""
FIGURES = """calls errorRate judged retries firstCallRate p95LatencyMs responseBytes sessions"""


def calls_of(ago):
    """One session, which on a bad day is a run of retries."""
    tools = "aaaa" if ago in BAD_DAYS else "abcd"
    return [
        call(tool, instant(ago, 600 + n), id=f"{ago}-{n}", sessionId=f"s{ago}", responseBytes=ago)
        for n, tool in enumerate(tools)
    ]


def expected_alerts(until=1):
    changes = [(5, "FIRING", 0.25), (3, "RESOLVED", 1), (2, "FIRING", 0.25), (1, "RESOLVED", 1)]
    return [(str(day(ago)), state, value) for ago, state, value in changes if ago >= until]


async def send_history(server):
    await server.ingest([sent for ago in range(6, 0, -1) for sent in calls_of(ago)])


async def alerts(server):
    nodes = (await server.read("alerts { nodes { day state value } }"))["alerts"]["nodes"]
    return sorted((node["day"], node["state"], node["value"]) for node in nodes)


async def raw_days(server):
    """How many days ago each day is that still has raw calls, oldest first."""
    nodes = (await server.read("calls(first: 1000) { nodes { startedAt } }"))["calls"]["nodes"]
    dates = {node["startedAt"][:10] for node in nodes}
    return [ago for ago in range(30, -1, -1) if str(day(ago)) in dates]


async def lasting(server):
    """What cleanup must leave as it is."""
    selection = f"totals {{ {FIGURES} }} toolPairs(includeSelf: true) {{ fromTool toTool count }}"
    spans = [days(6, 1), *(days(ago) for ago in range(6, 0, -1))]
    return {
        "figures": [await server.metrics(selection, span) for span in spans],
        "alerts": await alerts(server),
        **await server.read("sessions { nodes { sessionId startedAt lastCallAt callCount } }"),
    }
