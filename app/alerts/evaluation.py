"""Judging one server's days. Alerts, the rules' progress and deliveries commit together."""

from collections import defaultdict
from dataclasses import asdict
from datetime import date, datetime

from app.alerts.daily import DailyFigures, Readiness
from app.alerts.wording import alert_message
from app.db import alerts as stored
from app.db import outbox
from app.db.database import Database
from app.db.servers import get_server
from app.domain.alerts import Alert, AlertState, Condition, JudgedDay, Rule, judge_days
from app.domain.clock import DAY, midnight
from app.domain.delivery import NEWS_FOR
from app.domain.ranges import DayRange
from app.domain.servers import Server


async def evaluate_rules(db: Database, server_id: int, last_day: date, now: datetime) -> int:
    """Judge every day up to `last_day` that is ready, and count the rules' days."""
    server = await get_server(db, server_id)
    async with db.transaction() as connection:
        active = await stored.lock_rules(connection, server_id=server_id, paused=False)
        readiness = await Readiness.read(connection, server_id, last_day)
        spans = {rule.id: days for rule in active if (days := readiness.days_from(rule.next_day))}
        if not (rules := {rule.id: rule for rule in active if rule.id in spans}):
            return 0
        whole = DayRange(
            min(one.first for one in spans.values()), max(one.last for one in spans.values())
        )
        figures = await DailyFigures.read(db, server, [r.condition for r in rules.values()], whole)

        changes = []
        for rule in rules.values():
            daily = figures.of(rule.condition, spans[rule.id])
            for judged in judge_days(rule.condition, rule.firing, daily):
                rule.firing, rule.next_day = judged.firing, judged.day + DAY
                if judged.alert:
                    changes.append(_alert_row(rule, judged, now))
        recorded = await stored.add_alerts(
            connection, sorted(changes, key=lambda row: str(row["day"]))
        )

        unsent_ids = [rule.unsent_alert_id for rule in rules.values() if rule.unsent_alert_id]
        by_rule = defaultdict(list)
        for alert in await stored.alerts_by_id(db, unsent_ids) + recorded:
            by_rule[alert.rule_id].append(alert)
        messages = [
            (alert_message(server, alert), rule.channel_ids or server.channel_ids)
            for rule in rules.values()
            for alert in _take_news(rule, by_rule[rule.id], now)
        ]
        await outbox.enqueue(connection, server_id, messages, now)
        await stored.save_progress(connection, list(rules.values()))
    return sum(days.length for days in spans.values())


async def preview_rule(
    db: Database, server: Server, condition: Condition, days: DayRange
) -> list[JudgedDay]:
    async with db.transaction() as connection:
        ready = (await Readiness.read(connection, server.id, days.last)).days_from(days.first)
    if not ready:
        return []
    figures = await DailyFigures.read(db, server, [condition], ready)
    return list(judge_days(condition, False, figures.of(condition, ready)))


def _alert_row(rule: Rule, judged: JudgedDay, now: datetime) -> dict[str, object]:
    return asdict(rule.condition) | {
        "server_id": rule.server_id,
        "rule_id": rule.id,
        "rule_name": rule.name,
        "state": judged.alert,
        "day": judged.day,
        "value": judged.value,
        "calls": judged.calls,
        "created_at": now,
    }


def _take_news(rule: Rule, alerts: list[Alert], now: datetime) -> list[Alert]:
    """The alerts to send. An old FIRING waits to see whether it lasts into the recent past."""

    def recent(day: date) -> bool:
        return now - midnight(day + DAY) <= NEWS_FOR

    news, firing = [], []
    for alert in alerts:
        if alert.state is AlertState.FIRING:
            firing = [alert]
        else:
            news += [*firing, alert] if recent(alert.day) else []
            firing = []
    if recent(rule.next_day - DAY):
        news, firing = news + firing, []
    rule.unsent_alert_id = firing[0].id if firing else None
    return news
