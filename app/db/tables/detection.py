"""Identities' hours, baselines, incidents and caps."""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
)
from sqlalchemy.dialects.postgresql import JSONB

from app.db.tables.base import Instant, bulk_table, metadata, owner, required, serial_id

# As with `server_days`, an hour is due while its two versions differ.
server_hours = Table(
    "server_hours",
    metadata,
    owner(),
    required("hour", Instant),
    required("version", BigInteger),
    required("covered_version", BigInteger, "0"),
    PrimaryKeyConstraint("server_id", "hour"),
    postgresql_with={"fillfactor": 90},
)

# Hours before this one are judged. A late event moves it back.
detection_progress = Table(
    "detection_progress",
    metadata,
    owner(),
    required("next_hour", Instant),
    PrimaryKeyConstraint("server_id"),
)

identity_hours = bulk_table(
    "identity_hours",
    required("at", Instant),
    required("tokens", BigInteger),
    required("server_id", Integer),
    required("identity_id", Integer),
    *(
        required(name, Integer)
        for name in (
            "calls",
            "attempts",
            "first_attempts",
            "rate_limited",
            "trailing_limited",
            "sessions",
            "session_tools",
            "reopened_sessions",
            "ended_failed",
            "ended_limited",
            "task_ids",
            "tasks",
            "resolved_tasks",
        )
    ),
    required("tool_ids", ARRAY(Integer)),
    required("tool_calls", ARRAY(Integer)),
    required("prompt_keys", ARRAY(BigInteger)),
    PrimaryKeyConstraint("server_id", "at", "identity_id"),
    Index(None, "server_id", "identity_id", "at"),
)

baselines = Table(
    "baselines",
    metadata,
    owner(),
    required("identity_id", Integer),
    required("ratio", SmallInteger),
    required("baseline", JSONB),
    PrimaryKeyConstraint("server_id", "identity_id", "ratio"),
)

# What was out of the ordinary in an hour, so that judging can resume at any hour.
identity_marks = bulk_table(
    "identity_marks",
    required("server_id", Integer),
    required("at", Instant),
    required("identity_id", Integer),
    required("mark", JSONB),
    PrimaryKeyConstraint("server_id", "at", "identity_id"),
)

incidents = Table(
    "incidents",
    metadata,
    serial_id(),
    owner(),
    required("identity_id", Integer),
    required("started_at", Instant),
    required("last_bad_hour", Instant),
    required("open", Boolean),
    required("severity", SmallInteger),
    required("verdict", SmallInteger),
    required("breached_mask", SmallInteger),
    required("spread_ids", ARRAY(Integer)),
    required("privileged_ids", ARRAY(Integer)),
    Column("sent_rank", SmallInteger),
    required("end_sent", Boolean),
    Column("evidence", JSONB),
    # Raised with every visible change, for subscriptions to follow.
    required("revision", Integer, "0"),
    Column("acknowledged_at", Instant),
    Column("acknowledged_by", Text),
    Index(None, "server_id", "started_at", "id"),
    Index(None, "server_id", "identity_id"),
    Index(None, "server_id", "revision"),
)

outages = Table(
    "outages",
    metadata,
    serial_id(),
    owner(),
    required("started_at", Instant),
    required("last_hour", Instant),
    required("open", Boolean),
    required("identity_ids", ARRAY(Integer)),
    Index(None, "server_id", "started_at"),
)

# Caps and denials go by name: an identity may be capped before it has sent anything.
# The row whose identity is empty holds the server's own caps.
caps = Table(
    "caps",
    metadata,
    owner(),
    required("identity", Text),
    Column("max_sessions_per_hour", Integer),
    Column("max_calls_per_session", Integer),
    Column("max_calls_per_hour", Integer),
    PrimaryKeyConstraint("server_id", "identity"),
)

tool_restrictions = Table(
    "tool_restrictions",
    metadata,
    owner(),
    required("tool_name", Text),
    required("identities", ARRAY(Text)),
    PrimaryKeyConstraint("server_id", "tool_name"),
)

denials = Table(
    "denials",
    metadata,
    owner(),
    required("identity", Text),
    required("hour", Instant),
    required("reason", Text),
    required("count", BigInteger),
    PrimaryKeyConstraint("server_id", "identity", "hour", "reason"),
    Index(None, "hour"),
)
