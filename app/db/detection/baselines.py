"""Stored baselines, and which identities a window could give one."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import ColumnElement, Text, cast, func, select
from sqlalchemy.dialects.postgresql import insert

from app.db.counters import among
from app.db.database import Connection, Database
from app.db.tables import baselines, identities, identity_hours
from app.domain.evasion.baselines import Baseline
from app.domain.evasion.hours import Ratio
from app.domain.evasion.settings import DetectionSettings
from app.domain.ranges import DayRange

_decode = msgspec.json.Decoder(Baseline).decode


async def read_baselines(
    connection: Connection, server_id: int, identity_ids: Collection[int] | None = None
) -> dict[int, list[Baseline]]:
    query = select(baselines.c.identity_id, cast(baselines.c.baseline, Text)).filter_by(
        server_id=server_id
    )
    if identity_ids is not None:
        query = query.where(among(baselines.c.identity_id, identity_ids))
    found = defaultdict(list)
    for identity_id, text in await connection.execute(query.order_by(baselines.c.ratio)):
        found[identity_id].append(_decode(text))
    return found


async def save_baselines(
    connection: Connection, server_id: int, learned: Mapping[int, Sequence[Baseline]]
) -> None:
    rows = [
        {
            "server_id": server_id,
            "identity_id": key,
            "ratio": int(one.ratio),
            "baseline": msgspec.to_builtins(one),
        }
        for key, own in learned.items()
        for one in own
    ]
    if rows:
        save = insert(baselines)
        replaced = {"baseline": save.excluded.baseline}
        await connection.execute(
            save.on_conflict_do_update(constraint=baselines.primary_key, set_=replaced), rows
        )


async def learnable_ratios(
    connection: Connection,
    server_id: int,
    window: DayRange,
    settings: DetectionSettings,
    seen_before: datetime,
) -> dict[int, list[Ratio]]:
    """By identity, the ratios with enough hours at the floor. The others' hours need no reading."""
    hour = identity_hours.c

    def enough(volume: ColumnElement[int]) -> ColumnElement[bool]:
        return func.count().filter(volume >= settings.floor) >= settings.baseline_hours

    known = (
        select(identities.c.id)
        .filter_by(server_id=server_id)
        .where(identities.c.first_seen_at < seen_before)
    )
    query = select(
        hour.identity_id,
        enough(func.greatest(hour.sessions, hour.resolved_tasks))
        & (func.sum(hour.resolved_tasks) > 0),
        enough(hour.sessions),
        enough(hour.attempts),
    ).where(
        hour.server_id == server_id,
        hour.at >= window.start,
        hour.at < window.end,
        hour.identity_id.in_(known),
    )
    rows = await connection.execute(query.group_by(hour.identity_id))
    return {row[0]: [ratio for ratio in Ratio if row[1 + ratio]] for row in rows}


async def baselines_of(
    db: Database, server_id: int, identity_ids: Collection[int]
) -> dict[int, list[Baseline]]:
    async with db.transaction() as connection:
        return await read_baselines(connection, server_id, identity_ids)
