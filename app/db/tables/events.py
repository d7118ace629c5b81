"""Names, raw events, and what ingest and the nightly pass keep of them."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Integer,
    Numeric,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    text,
)

from app.db.tables.base import (
    VACUUM_SOON,
    Instant,
    bulk_table,
    metadata,
    name_table,
    owner,
    required,
)
from app.domain.counters import COUNTERS


def time_column(events: Table) -> Column[Any]:
    return events.c.ended_at if "ended_at" in events.c else events.c.started_at


def counter_table(name: str, period: Column[Any], *ids: str) -> Table:
    return bulk_table(
        name,
        required("server_id", Integer),
        period,
        *(required(column, Integer) for column in ids),
        *(required(counter, BigInteger, "0") for counter in COUNTERS if counter != "latency"),
        required("latency", Numeric, "0"),
        PrimaryKeyConstraint("server_id", period.name, *ids),
        # Free space lets a counter be updated within its page, with no index write.
        postgresql_with={"fillfactor": 70},
    )


tools = name_table(
    "tools", required("registered", Boolean, "false"), Column("schema_bytes", Integer)
)
clients = name_table("clients")
models = name_table("models")
identities = name_table(
    "identities",
    Column("first_seen_at", Instant),
    Column("last_seen_at", Instant),
    Column("deviation", Double),
    Column("muted_until", Instant),
)

schema_changes = Table(
    "schema_changes",
    metadata,
    owner(),
    required("tool_id", Integer),
    required("day", Date),
    required("from_bytes", Integer),
    required("to_bytes", Integer),
    PrimaryKeyConstraint("server_id", "tool_id", "day"),
)

# Widest columns first, so that no row needs padding.
calls = bulk_table(
    "calls",
    required("started_at", Instant),
    required("id_key", BigInteger),
    required("arrival", BigInteger),
    required("session_key", BigInteger),
    required("args_key", BigInteger),
    required("task_key", BigInteger),
    required("duration_ms", Double),
    required("server_id", Integer),
    required("tool_id", Integer),
    required("client_id", Integer),
    required("identity_id", Integer),
    required("response_bytes", Integer),
    required("attempt", Integer),
    required("result", SmallInteger),
    PrimaryKeyConstraint("server_id", "started_at", "id_key"),
    Index(None, "server_id", "session_key", postgresql_where=text("session_key <> 0")),
    postgresql_with=VACUUM_SOON,
)

model_calls = bulk_table(
    "model_calls",
    required("started_at", Instant),
    required("id_key", BigInteger),
    required("arrival", BigInteger),
    required("session_key", BigInteger),
    required("prompt_key", BigInteger),
    required("task_key", BigInteger),
    required("server_id", Integer),
    required("model_id", Integer),
    required("identity_id", Integer),
    required("input_tokens", Integer),
    required("output_tokens", Integer),
    required("attempt", Integer),
    required("result", SmallInteger),
    PrimaryKeyConstraint("server_id", "started_at", "id_key"),
    Index(None, "server_id", "session_key", postgresql_where=text("result > 1")),
    postgresql_with=VACUUM_SOON,
)

# The names of sessions that model calls belong to. They are no sessions to the metrics.
model_sessions = bulk_table(
    "model_sessions",
    required("key", BigInteger),
    required("server_id", Integer),
    required("name", Text),
    PrimaryKeyConstraint("server_id", "key"),
)

tasks = bulk_table(
    "tasks",
    required("ended_at", Instant),
    required("id_key", BigInteger),
    required("server_id", Integer),
    required("identity_id", Integer),
    required("result", SmallInteger),
    PrimaryKeyConstraint("server_id", "id_key"),
    Index(None, "server_id", "ended_at"),
    postgresql_with=VACUUM_SOON,
)

# The tool, client and identity are those of the session's earliest call.
sessions = bulk_table(
    "sessions",
    required("key", BigInteger),
    required("started_at", Instant),
    required("last_call_at", Instant),
    required("calls", BigInteger),
    required("server_id", Integer),
    required("tool_id", Integer),
    required("client_id", Integer),
    required("identity_id", Integer),
    required("name", Text),
    PrimaryKeyConstraint("server_id", "key"),
    Index(None, "server_id", "started_at"),
    Index(
        None, "server_id", "identity_id", "started_at", postgresql_where=text("identity_id <> 0")
    ),
    postgresql_with={"fillfactor": 90},
)

tool_hours = counter_table("tool_hours", required("hour", Instant), "tool_id", "client_id")
tool_days = counter_table("tool_days", required("day", Date), "tool_id", "client_id")
# Most reads name no tool, and so need not grow with the number of tools.
client_days = counter_table("client_days", required("day", Date), "client_id")

tool_pairs = bulk_table(
    "tool_pairs",
    required("count", BigInteger),
    required("server_id", Integer),
    required("day", Date),
    required("client_id", Integer),
    required("from_tool_id", Integer),
    required("to_tool_id", Integer),
    PrimaryKeyConstraint("server_id", "day", "client_id", "from_tool_id", "to_tool_id"),
)

# Ingest raises `version`, and the pass records the one that it read. The day is due while they
# differ: a plain flag would lose a call that commits in mid-pass.
server_days = Table(
    "server_days",
    metadata,
    owner(),
    required("day", Date),
    required("calls", BigInteger, "0"),
    required("tasks", BigInteger, "0"),
    required("model_calls", BigInteger, "0"),
    required("version", BigInteger, "0"),
    Column("covered_version", BigInteger),
    required("id_per_request", Boolean, "false"),
    required("sealed", Boolean, "false"),
    required("cleaned", Boolean, "false"),
    Column("longest_session_seconds", BigInteger),
    Column("largest_session_calls", BigInteger),
    Column("lowest_identity_id", Integer),
    Column("highest_identity_id", Integer),
    PrimaryKeyConstraint("server_id", "day"),
)

# What ingest rejected or folded, by the day on which it was sent.
ingest_notes = Table(
    "ingest_notes",
    metadata,
    owner(),
    required("day", Date),
    required("note", Text),
    required("count", BigInteger),
    PrimaryKeyConstraint("server_id", "day", "note"),
)
