"""The three kinds of event. Everything past this table treats them alike."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from app.db import tables
from app.db.tables.events import time_column
from app.ingest import records
from app.ingest.screen import Batch, Items


@dataclass(frozen=True, eq=False)
class EventKind:
    record: type
    screen: Callable[[Items, datetime], Batch]
    table: Any

    @property
    def time(self) -> str:
        return time_column(self.table).name

    @property
    def unique_by(self) -> list[str]:
        return [column.name for column in self.table.primary_key]


CALLS = EventKind(records.CallRecord, records.screen_calls, tables.calls)
TASKS = EventKind(records.TaskRecord, records.screen_tasks, tables.tasks)
MODEL_CALLS = EventKind(records.ModelCallRecord, records.screen_model_calls, tables.model_calls)
