"""Servers, keys and job runs."""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Column,
    Date,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)
from sqlalchemy.dialects.postgresql import JSONB

from app.db.tables.base import Instant, choice, metadata, owner, required, serial_id
from app.domain.jobs import JobName
from app.domain.servers import Role, ServerKind

# Whatever writes a server's events, names or counters first locks its row here.
servers = Table(
    "servers",
    metadata,
    serial_id(),
    Column("name", Text, nullable=False, unique=True),
    choice("kind", ServerKind),
    required("created_at", Instant),
    Column("retention_days", Integer),
    required("bytes_per_token", Double, "4"),
    required("usd_per_million_tokens", Double, "3"),
    required("privileged_tools", ARRAY(Text), "{}"),
    required("channel_ids", ARRAY(Integer), "{}"),
    required("detection_changes", JSONB, "{}"),
    Column("tools_changed_at", Instant),
    required("arrivals", BigInteger, "0"),
    # Changes when a name may have another id than a process has cached.
    required("names_epoch", BigInteger, "0"),
    Column("last_sealed_day", Date),
    Column("sealing_held_through", Date),
)

deleted_servers = Table(
    "deleted_servers", metadata, Column("id", Integer, primary_key=True, autoincrement=False)
)

keys = Table(
    "keys",
    metadata,
    serial_id(),
    required("name", Text),
    choice("role", Role),
    owner(nullable=True),
    required("prefix", Text),
    Column("secret_hash", LargeBinary, nullable=False, unique=True),
    required("created_at", Instant),
    Column("revoked_at", Instant),
    Column("events_per_minute", Integer),
)

job_runs = Table(
    "job_runs",
    metadata,
    serial_id(BigInteger),
    choice("job", JobName),
    owner(nullable=True),
    Column("day", Date),
    required("started_at", Instant),
    required("duration_ms", Double),
    required("items", BigInteger),
    Column("error", Text),
    Index(None, "job", "id"),
)
