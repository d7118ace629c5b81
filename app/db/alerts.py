"""Alert rules and the alerts that they record."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from datetime import date, datetime
from typing import Any

from sqlalchemy import (
    Executable,
    Row,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    tuple_,
    update,
)

from app.db.database import Connection, Database, columns_for
from app.db.tables import alert_rules, alerts, server_days
from app.domain.alerts import Alert, Condition, Rule, RuleDraft
from app.domain.clock import DAY
from app.domain.jobs import Unit

_CONDITION_WIDTH = len(fields(Condition))


def _columns(record: type, table: Table) -> list[Any]:
    """A record's own columns, followed by its condition's."""
    own = [table.c[field.name] for field in fields(record)[:-1]]
    return [*own, *columns_for(Condition, table)]


def _rule(row: Row[Any]) -> Rule:
    return Rule(*row[:-_CONDITION_WIDTH], condition=Condition(*row[-_CONDITION_WIDTH:]))  # type: ignore[misc]


def _alert(row: Row[Any]) -> Alert:
    return Alert(*row[:-_CONDITION_WIDTH], condition=Condition(*row[-_CONDITION_WIDTH:]))  # type: ignore[misc]


_RULE, _ALERT = _columns(Rule, alert_rules), _columns(Alert, alerts)


def draft_values(draft: RuleDraft) -> dict[str, Any]:
    return {"name": draft.name, "channel_ids": draft.channel_ids, **asdict(draft.condition)}


async def add_rules(
    connection: Connection, server_id: int, drafts: Sequence[RuleDraft], now: datetime
) -> list[Rule]:
    start = {"server_id": server_id, "created_at": now, "next_day": now.date() - DAY}
    add = insert(alert_rules).values([draft_values(draft) | start for draft in drafts])
    return [_rule(row) for row in await connection.execute(add.returning(*_RULE))]


async def list_rules(db: Database, server_id: int) -> list[Rule]:
    query = select(*_RULE).filter_by(server_id=server_id).order_by(alert_rules.c.id)
    return [_rule(row) for row in await db.rows(query)]


async def lock_rules(connection: Connection, **matching: object) -> list[Rule]:
    query = select(*_RULE).filter_by(**matching).order_by(alert_rules.c.id)
    return [_rule(row) for row in await connection.execute(query.with_for_update(key_share=True))]


async def change_rule(connection: Connection, rule_id: int, changes: Mapping[str, Any]) -> Rule:
    change = update(alert_rules).filter_by(id=rule_id).values(**changes).returning(*_RULE)
    return _rule((await connection.execute(change)).one())


async def delete_rule(connection: Connection, rule_id: int) -> None:
    await connection.execute(delete(alert_rules).filter_by(id=rule_id))


async def save_progress(connection: Connection, rules: Sequence[Rule]) -> None:
    names = "next_day", "firing", "unsent_alert_id"
    progress = [{"rule": rule.id} | {name: getattr(rule, name) for name in names} for rule in rules]
    await connection.execute(update(alert_rules).filter_by(id=bindparam("rule")), progress)


async def servers_to_judge(
    db: Database, last: date, made_before: datetime | None = None
) -> list[Unit]:
    """The servers that have a rule whose next day the pass has finished with."""
    active = select(server_days.c.server_id, func.min(server_days.c.day).label("day"))
    earliest = active.where(server_days.c.calls > 0).group_by(server_days.c.server_id).subquery()
    day = server_days.c
    query = (
        select(alert_rules.c.server_id)
        .distinct()
        .join(earliest, earliest.c.server_id == alert_rules.c.server_id)
        .join(server_days, day.server_id == alert_rules.c.server_id)
        .where(day.day == func.greatest(alert_rules.c.next_day, earliest.c.day), day.day <= last)
        .where(~alert_rules.c.paused, day.sealed | (day.covered_version == day.version))
    )
    if made_before:
        query = query.where(alert_rules.c.created_at < made_before)
    return [Unit(*row) for row in await db.rows(query)]


async def add_alerts(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> list[Alert]:
    add = insert(alerts).returning(*_ALERT, sort_by_parameter_order=True)
    return [_alert(row) for row in await connection.execute(add, rows)] if rows else []


async def _read(db: Database, query: Executable) -> list[Alert]:
    return [_alert(row) for row in await db.rows(query)]


async def alerts_by_id(db: Database, ids: Sequence[int]) -> list[Alert]:
    return await _read(db, select(*_ALERT).where(alerts.c.id.in_(ids))) if ids else []


async def newest_alerts(
    db: Database, server_id: int, before: tuple[date, int] | None, limit: int
) -> list[Alert]:
    query = select(*_ALERT).filter_by(server_id=server_id)
    if before:
        query = query.where(tuple_(alerts.c.day, alerts.c.id) < before)
    return await _read(db, query.order_by(alerts.c.day.desc(), alerts.c.id.desc()).limit(limit))


async def alerts_since(db: Database, server_id: int, after: int | None) -> tuple[list[Alert], int]:
    """The alerts recorded after an id, and the id to go on from. None starts from now."""
    query = select(*_ALERT).filter_by(server_id=server_id)
    if after is None:
        newest = await _read(db, query.order_by(alerts.c.id.desc()).limit(1))
        return [], newest[0].id if newest else 0
    found = await _read(db, query.where(alerts.c.id > after).order_by(alerts.c.id).limit(1_000))
    return found, found[-1].id if found else after
