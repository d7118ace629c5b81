"""Creating, editing, pausing and deleting rules."""

from datetime import datetime

from app.db import alerts as stored
from app.db.database import Connection, Database
from app.domain.alerts import MAX_RULES_PER_SERVER, Rule, RuleDraft
from app.domain.clock import DAY
from app.domain.errors import LimitExceeded, NotFound


async def create_rule(db: Database, server_id: int, draft: RuleDraft, now: datetime) -> Rule:
    if len(await stored.list_rules(db, server_id)) >= MAX_RULES_PER_SERVER:
        raise LimitExceeded(f"A server may have {MAX_RULES_PER_SERVER:,} rules: delete one first.")
    async with db.transaction() as connection:
        return (await stored.add_rules(connection, server_id, [draft], now))[0]


async def edit_rule(db: Database, rule_id: int, draft: RuleDraft) -> Rule:
    async with db.transaction() as connection:
        rule, changes = await _locked(connection, rule_id), stored.draft_values(draft)
        if draft.condition.subject != rule.condition.subject:
            changes |= {"firing": False, "unsent_alert_id": None}
        return await stored.change_rule(connection, rule_id, changes)


async def pause_rule(db: Database, rule_id: int, paused: bool, now: datetime) -> Rule:
    async with db.transaction() as connection:
        rule = await _locked(connection, rule_id)
        # Nobody wants to hear about the days that they paused it for.
        next_day = max(rule.next_day, now.date() - DAY) if rule.paused else rule.next_day
        return await stored.change_rule(
            connection, rule_id, {"paused": paused, "next_day": next_day}
        )


async def delete_rule(db: Database, rule_id: int) -> None:
    async with db.transaction() as connection:
        await stored.delete_rule(connection, (await _locked(connection, rule_id)).id)


async def _locked(connection: Connection, rule_id: int) -> Rule:
    for rule in await stored.lock_rules(connection, id=rule_id):
        return rule
    raise NotFound("No alert rule has this id: `Server.alertRules` lists them.")
