from tests.support.calls import call
from tests.support.subscriptions import subscribe

FIELDS = "id toolName clientName startedAt durationMs outcome sessionId identity"
FEED = f"""subscription ($id: ID!, $after: String, $filter: CallFilter) {{
    callFeed(serverId: $id, after: $after, filter: $filter) {{
        calls {{ {FIELDS} }} skipped cursor }} }}"""


async def cursor(server):
    return (await server.read("feedCursor"))["feedCursor"]


def numbered(numbers, **fields):
    """Calls that `durations` can tell apart."""
    return [call(durationMs=number, **fields) for number in numbers]


def durations(events):
    return [one["durationMs"] for event in events for one in event["calls"]]


def skipped(events):
    return sum(event["skipped"] for event in events)


async def publish(server, calls):
    """Ingest replies before its calls are in the feed; this waits for both."""
    after = await cursor(server)
    await server.ingest(calls)
    async with subscribe(server.admin, FEED, id=server.id, after=after) as feed:
        await read_until(feed, calls[-1]["durationMs"])


async def read_until(feed, number):
    """The events up to the one that holds the call with this number."""
    events = []
    while number not in durations(events[-1:]):
        events.append(await feed.value())
    return events
