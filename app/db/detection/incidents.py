"""Stored marks, incidents and outages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import (
    Row,
    Select,
    Table,
    Text,
    bindparam,
    cast,
    delete,
    func,
    insert,
    select,
    tuple_,
    update,
)

from app.db.database import Connection, Database, columns_for, sql
from app.db.tables import identity_marks, incidents, outages
from app.domain.clock import from_micros
from app.domain.evasion.evidence import Evidence
from app.domain.evasion.incidents import Conduct, Incident, IncidentSeverity, Outage, Verdict
from app.domain.evasion.marks import Mark
from app.domain.servers import Server

_CONDUCT = sql("conduct")
_INCIDENT, _OUTAGE = columns_for(Incident, incidents), columns_for(Outage, outages)
# People set these while the job runs, so it never writes them.
_NOT_THE_JOBS = ("id", "acknowledged_at", "acknowledged_by")


def _incident(row: Row[Any]) -> Incident:
    incident = Incident(*row[: len(_INCIDENT)])
    incident.severity, incident.verdict = (
        IncidentSeverity(incident.severity),
        Verdict(incident.verdict),
    )
    return incident


async def rewind_marks(
    connection: Connection, server_id: int, keep_from: datetime, start: datetime
) -> dict[datetime, dict[int, Mark]]:
    """Drop the marks from `start` on, and return those just before it."""
    mark = identity_marks.c
    await connection.execute(
        delete(identity_marks).filter_by(server_id=server_id).where(mark.at >= start)
    )
    query = select(mark.at, mark.identity_id, cast(mark.mark, Text)).filter_by(server_id=server_id)
    found: dict[datetime, dict[int, Mark]] = defaultdict(dict)
    for at, identity_id, text in await connection.execute(query.where(mark.at >= keep_from)):
        found[at][identity_id] = msgspec.json.decode(text, type=Mark)
    return found


async def save_marks(
    connection: Connection, server_id: int, at: datetime, marks: Mapping[int, Mark]
) -> None:
    rows = [{"identity_id": key, "mark": msgspec.to_builtins(mark)} for key, mark in marks.items()]
    if rows:
        await connection.execute(insert(identity_marks).values(server_id=server_id, at=at), rows)


async def incidents_since(
    connection: Connection, server_id: int, start: datetime
) -> list[Incident]:
    query = select(*_INCIDENT).filter_by(server_id=server_id)
    query = query.where(incidents.c.open | (incidents.c.last_bad_hour >= start))
    return [_incident(row) for row in await connection.execute(query)]


async def outages_since(connection: Connection, server_id: int, start: datetime) -> list[Outage]:
    query = select(*_OUTAGE).filter_by(server_id=server_id)
    query = query.where(outages.c.open | (outages.c.last_hour >= start))
    return [Outage(*row) for row in await connection.execute(query)]


async def conduct_of(
    connection: Connection, server: Server, spans: Sequence[Incident]
) -> list[Conduct]:
    asked = {
        "server_id": server.id,
        "privileged": server.privileged_tools,
        "identity_ids": [one.identity_id for one in spans],
        "firsts": [one.started_at for one in spans],
        "lasts": [one.last_bad_hour for one in spans],
    }
    return [Conduct(*row) for row in await connection.execute(_CONDUCT, asked)] if spans else []


async def save_incidents(
    connection: Connection, server_id: int, changed: Sequence[Incident]
) -> None:
    if changed:
        revision = await connection.scalar(_latest_revision(server_id))
        await _save(connection, incidents, changed, revision=(revision or 0) + 1)


async def save_outages(connection: Connection, changed: Sequence[Outage]) -> None:
    await _save(connection, outages, changed)


async def _save(
    connection: Connection, table: Table, records: Sequence[Incident | Outage], **common: int
) -> None:
    """Update those that have an id, and give the others one."""

    def values(record: Incident | Outage) -> dict[str, Any]:
        return {
            name: value for name, value in asdict(record).items() if name not in _NOT_THE_JOBS
        } | common

    if known := [values(one) | {"row": one.id} for one in records if one.id]:
        await connection.execute(update(table).filter_by(id=bindparam("row")), known)
    if new := [one for one in records if not one.id]:
        add = insert(table).returning(table.c.id, sort_by_parameter_order=True)
        for record, new_id in zip(
            new, await connection.scalars(add, list(map(values, new))), strict=True
        ):
            record.id = new_id


async def save_evidence(connection: Connection, evidence: Mapping[int, Evidence]) -> None:
    if rows := [
        {"row": key, "evidence": msgspec.to_builtins(one)} for key, one in evidence.items()
    ]:
        await connection.execute(update(incidents).filter_by(id=bindparam("row")), rows)


async def evidence_of(db: Database, incident_id: int) -> Evidence | None:
    rows = await db.rows(select(incidents.c.evidence).filter_by(id=incident_id))
    return msgspec.convert(rows[0][0], Evidence) if rows and rows[0][0] else None


def _latest_revision(server_id: int) -> Select[int]:
    return select(func.coalesce(func.max(incidents.c.revision), 0)).filter_by(server_id=server_id)


async def incidents_changed(
    db: Database, server_id: int, after: int | None
) -> tuple[list[Incident], int]:
    """The incidents changed after a revision, and the one to go on from. None starts from now."""
    if after is None:
        return [], (await db.rows(_latest_revision(server_id)))[0][0]
    query = select(*_INCIDENT, incidents.c.revision).filter_by(server_id=server_id)
    rows = await db.rows(query.where(incidents.c.revision > after).order_by(incidents.c.id))
    return list(map(_incident, rows)), max((row.revision for row in rows), default=after)


def _newest(table: Table, query: Any, before: tuple[int, int] | None, limit: int) -> Any:
    if before:
        query = query.where(
            tuple_(table.c.started_at, table.c.id) < (from_micros(before[0]), before[1])
        )
    return query.order_by(table.c.started_at.desc(), table.c.id.desc()).limit(limit)


async def newest_incidents(
    db: Database, matching: Mapping[str, object], before: tuple[int, int] | None, limit: int
) -> list[Incident]:
    query = _newest(incidents, select(*_INCIDENT).filter_by(**matching), before, limit)
    return [_incident(row) for row in await db.rows(query)]


async def newest_outages(
    db: Database, server_id: int, before: tuple[int, int] | None, limit: int
) -> list[Outage]:
    query = _newest(outages, select(*_OUTAGE).filter_by(server_id=server_id), before, limit)
    return [Outage(*row) for row in await db.rows(query)]


async def acknowledge(db: Database, incident_id: int, by: str, now: datetime) -> Incident | None:
    first = {
        "acknowledged_at": func.coalesce(incidents.c.acknowledged_at, now),
        "acknowledged_by": func.coalesce(incidents.c.acknowledged_by, by),
    }
    rows = await db.rows(
        update(incidents).filter_by(id=incident_id).values(first).returning(*_INCIDENT)
    )
    return _incident(rows[0]) if rows else None
