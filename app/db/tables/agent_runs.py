"""Recent agent runs and their tool calls, kept so that a task can be judged in any order."""

from sqlalchemy import BigInteger, Column, Index, Integer, PrimaryKeyConstraint, SmallInteger, text

from app.db.tables.base import VACUUM_SOON, Instant, bulk_table, required

# A run has a task key, and a result only if its own span decides it. A tool call has no task key,
# and the result that it gives a run which ends with it.
run_spans = bulk_table(
    "run_spans",
    required("trace_key", BigInteger),
    required("span_key", BigInteger),
    required("parent_key", BigInteger),
    required("task_key", BigInteger),
    required("started_at", Instant),
    required("ended_at", Instant),
    required("arrived_at", Instant),
    required("server_id", Integer),
    Column("result", SmallInteger),
    PrimaryKeyConstraint("server_id", "trace_key", "started_at", "span_key"),
    Index(None, "server_id", "arrived_at"),
    *(
        Index(None, "server_id", *columns, postgresql_where=text("task_key <> 0"))
        for columns in (["trace_key", "ended_at"], ["span_key"], ["task_key", "ended_at"])
    ),
    postgresql_with=VACUUM_SOON,
)
