"""A server's past, told in numbered days, and rules that judge it."""

from dataclasses import dataclass
from datetime import date, timedelta

from app.alerts.evaluation import evaluate_rules
from app.domain.clock import midnight
from tests.support.api import Server
from tests.support.calls import call
from tests.support.deployment import Deployment

CREATE = """mutation ($id: ID!, $input: AlertRuleInput!) {
    createAlertRule(serverId: $id, input: $input) { id nextDay } }"""
UPDATE = """mutation ($id: ID!, $input: AlertRuleInput!) {
    updateAlertRule(id: $id, input: $input) { name firing } }"""
PAUSE = """mutation ($id: ID!, $paused: Boolean! = true) {
    pauseAlertRule(id: $id, paused: $paused) { paused nextDay } }"""
DELETE = "mutation ($id: ID!) { deleteAlertRule(id: $id) }"
PREVIEW = """query ($id: ID!, $input: AlertRuleInput!, $range: RangeInput) { server(id: $id) {
    previewAlertRule(input: $input, range: $range) { day value calls skipped firing alert } } }"""
FIRING, RESOLVED = "FIRING", "RESOLVED"


def rule(**fields):
    errors = {"metric": "ERROR_RATE", "comparator": "ABOVE", "threshold": 0.5}
    return {"name": "Errors", "minCalls": 1} | errors | fields


@dataclass
class History:
    server: Server
    deployment: Deployment
    start: date

    def day(self, number):
        return self.start + timedelta(days=number)

    def number(self, day):
        return (date.fromisoformat(day) - self.start).days

    def calls(self, number, failed, total=10, **fields):
        noon = midnight(self.day(number)) + timedelta(hours=12)
        return [
            call(at=noon + timedelta(minutes=n), outcome="CRASHED" if n < failed else "OK") | fields
            for n in range(total)
        ]

    async def store(self, calls):
        assert (await self.server.ingest(calls))["accepted"] == len(calls)
        await self.deployment.nightly(self.server)

    async def failures(self, *of_ten):
        """Ten calls a day from day 0, of which so many fail."""
        await self.store([one for n, failed in enumerate(of_ten) for one in self.calls(n, failed)])

    async def add_rule(self, since=0, **fields):
        """As if it had been created on the day after `since`."""
        made = await self.server.admin.value(CREATE, id=self.server.id, input=rule(**fields))
        backdate = "UPDATE alert_rules SET next_day = $2 WHERE id = $1"
        await self.deployment.sql(backdate, int(made["id"]), self.day(since))
        return made["id"]

    async def judge(self, last, hours_later=2.25):
        now = midnight(self.day(last + 1)) + timedelta(hours=hours_later)
        return await evaluate_rules(self.deployment.db, int(self.server.id), self.day(last), now)

    async def alerts(self, selection):
        """Oldest first."""
        page = await self.server.read(f"alerts(first: 100) {{ nodes {{ {selection} }} }}")
        return page["alerts"]["nodes"][::-1]

    async def changes(self, rule_id):
        alerts = await self.alerts("ruleId day state")
        return [(self.number(a["day"]), a["state"]) for a in alerts if a["ruleId"] == rule_id]

    async def preview(self, first, last, **fields):
        days = {"from": str(self.day(first)), "to": str(self.day(last))}
        admin = self.server.admin
        answer = await admin.value(PREVIEW, id=self.server.id, input=rule(**fields), range=days)
        return answer["previewAlertRule"]
