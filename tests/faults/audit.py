"""What is stored, held against what was acknowledged. Every count should be 0."""

from collections import Counter

from app.domain.clock import utc_now
from app.domain.jobs import JobName
from app.domain.text import keys_of
from app.nightly import last_finished_day
from app.schedule.table import JOBS
from tests.faults.senders import DAYS_AGO
from tests.support import model
from tests.support.calls import days

_DAY = "({} AT TIME ZONE 'UTC')::date"
_CALL_DAY = _DAY.format("started_at")
_COUNTED = "tool_id, client_id, calls, response_bytes"
_RAW = "tool_id, client_id, count(*), sum(response_bytes) FROM calls WHERE server_id = $1"
# What ingest keeps up, and the same worked out from the raw rows.
_KEPT_AND_RAW = {
    "Hourly counters": (
        f"SELECT hour, {_COUNTED} FROM tool_hours WHERE server_id = $1",
        f"SELECT date_trunc('hour', started_at, 'UTC'), {_RAW} GROUP BY 1, 2, 3",
    ),
    "Daily counters": (
        f"SELECT day, {_COUNTED} FROM tool_days WHERE server_id = $1",
        f"SELECT {_CALL_DAY}, {_RAW} GROUP BY 1, 2, 3",
    ),
    "Day totals": (
        "SELECT day, calls, tasks FROM server_days WHERE server_id = $1 AND calls + tasks > 0",
        f"""SELECT day, sum(calls), sum(tasks) FROM (
            SELECT {_CALL_DAY}, 1, 0 FROM calls WHERE server_id = $1 UNION ALL
            SELECT {_DAY.format("ended_at")}, 0, 1 FROM tasks WHERE server_id = $1
        ) AS events (day, calls, tasks) GROUP BY day""",
    ),
    "Sessions": (
        "SELECT key, calls, started_at, last_call_at FROM sessions WHERE server_id = $1",
        """SELECT session_key, count(*), min(started_at), max(started_at) FROM calls
        WHERE server_id = $1 AND session_key <> 0 GROUP BY 1""",
    ),
}
_PAIRS = """SELECT earlier.name, later.name, sum(count)::int FROM tool_pairs
    JOIN tools AS earlier ON earlier.id = from_tool_id JOIN tools AS later ON later.id = to_tool_id
    WHERE tool_pairs.server_id = $1 GROUP BY 1, 2"""


async def audit_ingest(site, server, senders):
    async def rows(query):
        return Counter(map(tuple, await site.sql(query, int(server.id))))

    faults = {"Wrong replies": len(senders.wrong)}
    for table, sent in (("calls", senders.calls), ("tasks", senders.tasks)):
        acknowledged = Counter((key,) for key in keys_of([one["id"] for one in sent]).tolist())
        stored = await rows(f"SELECT id_key FROM {table} WHERE server_id = $1")
        faults[f"Acknowledged {table} lost"] = (acknowledged - stored).total()
        faults[f"{table.title()} doubled"] = (stored - acknowledged).total()
    for name, queries in _KEPT_AND_RAW.items():
        kept, raw = [await rows(query) for query in queries]
        faults[f"{name} unlike the raw rows"] = len(kept.keys() ^ raw.keys())
    return faults


async def audit_nightly(site, server, senders):
    last_pass = JOBS[JobName.NIGHTLY].timing.last(utc_now())
    calls = model.load(senders.calls, last_finished_day(last_pass))
    totals = f"totals {{ {model.FIGURES} }}"
    every_day = days(max(DAYS_AGO) + 1, -1)
    metrics = await server.metrics(f"{totals} tools {{ name {totals} }}", every_day)
    compared = [(metrics["totals"], model.figures(calls))] + [
        (tool["totals"], model.figures([one for one in calls if one.tool == tool["name"]], True))
        for tool in metrics["tools"]
    ]
    pairs = {(one, other): count for one, other, count in await site.sql(_PAIRS, int(server.id))}
    return {
        "Figures unlike the model": sum(
            not model.agrees(name, actual[name], expected[name])
            for actual, expected in compared
            for name in expected
        ),
        "Tool pairs unlike the model": len(pairs.items() ^ model.pairs(calls).items()),
    }
