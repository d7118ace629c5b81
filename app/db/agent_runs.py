"""Judging tasks by spans that arrive in any order."""

import numpy as np

from app.db.database import Database, arrays, sql
from app.db.locks import lock_server
from app.domain.calls import TASK_RESULTS, TaskOutcome
from app.domain.columns import Columns
from app.domain.rollups import hours_made_due

_ADD, _SETTLE, _RAISE_HOURS = sql("add_run_spans"), sql("settle_tasks"), sql("raise_hours")


async def settle_tasks(db: Database, server_id: int, spans: Columns) -> None:
    """Call it once the tasks among `spans` are stored. Repeating it changes nothing."""
    given = {"server_id": server_id, "resolved": TASK_RESULTS[TaskOutcome.RESOLVED]} | arrays(spans)
    async with db.transaction() as connection:
        # Of two requests that hold parts of one run, the later then sees both.
        await lock_server(connection, server_id)
        await connection.execute(_ADD, given)
        if changed := (await connection.execute(_SETTLE, given)).all():
            hours = hours_made_due(*np.array(list(map(tuple, changed))).T)
            await connection.execute(_RAISE_HOURS, {"server_id": server_id, "due_hours": hours})
