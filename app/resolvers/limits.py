"""How large an operation may be."""

from typing import Any

from app.domain.errors import LimitExceeded
from app.ingest.results import MAX_BATCH_ITEMS, check_batch_size

MAX_TOKENS = 30_000
# Room for a full batch with every field set.
MAX_VARIABLE_VALUES = 20 * MAX_BATCH_ITEMS


def check_variables(variables: dict[str, Any]) -> None:
    pending: list[Any] = [variables]
    budget = MAX_VARIABLE_VALUES
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            check_batch_size(len(value))
        elif isinstance(value, dict):
            value = value.values()
        else:
            continue
        budget -= len(value)
        if budget < 0:
            raise LimitExceeded(f"The variables hold over {MAX_VARIABLE_VALUES:,} values.")
        pending.extend(value)
