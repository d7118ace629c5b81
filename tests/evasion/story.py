"""A server's past, told in numbered hours. Hour 0 starts the second week."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

from tests.support.api import Server
from tests.support.calls import call, instant
from tests.support.deployment import Deployment

SESSIONS, TOOLS, ATTEMPTS = (
    "SESSIONS_PER_RESOLVED_TASK",
    "TOOLS_PER_SESSION",
    "ATTEMPTS_PER_FIRST_ATTEMPT",
)
FIRST_HOUR = -7 * 24
# Against a quiet week, these are 2.0 and 5.0 sessions for each resolved task.
RAISED = {"sessions": 60, "resolved": 30, "failed": 30}
BAD = {"sessions": 60, "resolved": 12, "failed": 48}
_ids = count()


def task(at=None, **fields):
    ended = {"endedAt": (at or instant(2)).isoformat(), "outcome": "RESOLVED"}
    return {"id": f"task-{next(_ids)}", "identity": "agent"} | ended | fields


def model_call(at=None, **fields):
    started = {"startedAt": (at or instant(2)).isoformat(), "identity": "agent"}
    return started | {"inputTokens": 7, "outputTokens": 3} | fields


@dataclass
class Story:
    server: Server
    deployment: Deployment
    start: datetime = field(default_factory=lambda: instant(12, 0))
    calls: list = field(default_factory=list)
    tasks: list = field(default_factory=list)
    model_calls: list = field(default_factory=list)

    def at(self, hour, seconds=0):
        return self.start + timedelta(hours=hour, seconds=seconds)

    def number(self, text):
        return text and (datetime.fromisoformat(text) - self.start) / timedelta(hours=1)

    def days(self, first, last):
        return {"from": str(self.at(24 * first).date()), "to": str(self.at(24 * last).date())}

    def add(
        self,
        *hours,
        identity="agent",
        sessions=55,
        resolved=50,
        failed=0,
        tools=("search",),
        attempts=1,
        limited=0,
        reopened=0,
        tokens=0,
        prompt=None,
        task_ids=False,
    ):
        """Each session calls each tool `attempts` times.

        The first `limited` sessions end on a limit. The `reopened` sessions after the first each
        repeat the call on which the one before failed.
        """
        for hour in hours:
            steps = [(tool, attempt) for tool in tools for attempt in range(1, attempts + 1)]
            for n in range(sessions):
                name = f"{identity}/{hour}/{n}"
                for step, (tool, attempt) in enumerate(steps):
                    failure = "RATE_LIMITED" if n < limited else n < reopened and "TOOL_ERROR"
                    self.calls.append(
                        call(
                            tool,
                            self.at(hour, 10 * n + step / 10),
                            identity=identity,
                            sessionId=name,
                            attempt=attempt,
                            argsHash=f"{hour}" if n <= reopened and reopened else f"{name}/{step}",
                            taskId=name if task_ids else None,
                            outcome=failure or "OK",
                        )
                    )
            outcomes = ["RESOLVED"] * resolved + ["FAILED"] * failed
            self.tasks += [
                task(self.at(hour, 3_000), identity=identity, outcome=o) for o in outcomes
            ]
            if tokens:
                spent = {"inputTokens": tokens, "outputTokens": 0, "promptHash": prompt}
                self.model_calls.append(model_call(self.at(hour), identity=identity, **spent))

    def quiet_week(self, **shape):
        """24 hours whose sessions for each resolved task have median 1.1 and p95 1.8."""
        self.add(*range(FIRST_HOUR, FIRST_HOUR + 21), **shape)
        self.add(*range(FIRST_HOUR + 21, FIRST_HOUR + 24), **{"sessions": 90} | shape)

    def tell(self, pattern, first=0, **shape):
        """One letter an hour: quiet, raised, Bad, or a dash for no traffic."""
        for hour, letter in enumerate(pattern, first):
            if letter != "-":
                self.add(hour, **{"q": {}, "r": RAISED, "B": BAD}[letter] | shape)

    async def send(self):
        for items, ingest in (
            (self.calls, self.server.ingest),
            (self.tasks, self.server.ingest_tasks),
            (self.model_calls, self.server.ingest_model_calls),
        ):
            for first in range(0, len(items), 1_000):
                batch = items[first : first + 1_000]
                result = await ingest(batch)
                assert result["accepted"] == len(batch), result
            items.clear()

    async def judge(self, last):
        """Sends what was added, and runs the job just after hour `last`."""
        await self.send()
        return await self.deployment.identities(self.server, self.at(last + 1, 300))

    async def identity(self, selection, name="agent"):
        return (await self.server.read(f'identity(name: "{name}") {{ {selection} }}'))["identity"]

    async def hours(self, selection, name="agent"):
        span = 'from: "{from}", to: "{to}"'.format_map(self.days(-7, 7))
        found = await self.identity(f"hours(range: {{{span}}}) {{ at {selection} }}", name)
        return {self.number(hour.pop("at")): hour for hour in (found or {"hours": []})["hours"]}

    async def baselines(self, name="agent"):
        """Median, p95, warnAt, breachAt, pageAt and floor, by ratio."""
        found = await self.identity(
            "baselines { ratio median p95 warnAt breachAt pageAt floor }", name
        )
        return {
            one.pop("ratio"): tuple(round(value, 6) for value in one.values())
            for one in found["baselines"]
        }

    async def incidents(self, selection):
        """Oldest first."""
        page = await self.server.read(f"incidents {{ nodes {{ {selection} }} }}")
        return page["incidents"]["nodes"][::-1]

    async def spans(self):
        """Each incident's severity, first hour, and end."""
        return [
            (one["severity"], self.number(one["startedAt"]), self.number(one["endedAt"]))
            for one in await self.incidents("severity startedAt endedAt")
        ]

    async def verdicts(self):
        found = await self.incidents("identity { name } severity verdict")
        return sorted((one["identity"]["name"], one["severity"], one["verdict"]) for one in found)

    async def privilege(self, *tools):
        query = """mutation ($id: ID!, $tools: [String!]) {
            updateServer(id: $id, input: {privilegedTools: $tools}) { id } }"""
        await self.server.admin.value(query, id=self.server.id, tools=tools)
