"""No statistics on server ids

With them, a server that is newer than the last ANALYZE seems to have no rows, so every index that
begins with its id seems as good as the next, and a lookup by key can become a scan for each row.
"""

from alembic import op

revision = "0002"
down_revision = "0001"

_TABLES = (
    "calls",
    "client_days",
    "clients",
    "identities",
    "identity_hours",
    "identity_marks",
    "model_calls",
    "model_sessions",
    "models",
    "run_spans",
    "sessions",
    "tasks",
    "tool_days",
    "tool_hours",
    "tool_pairs",
    "tools",
)


def upgrade() -> None:
    for table in _TABLES:
        op.execute(f"ALTER TABLE {table} ALTER COLUMN server_id SET STATISTICS 0")
