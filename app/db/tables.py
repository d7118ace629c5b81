"""Every table. Event and counter keys begin with the server id, which keeps sharding open."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    Enum,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import JSON
from sqlalchemy.types import TypeEngine

from app.domain.alerts import AlertState, Comparator
from app.domain.counters import COUNTERS
from app.domain.delivery import ChannelKind, DeliveryState
from app.domain.jobs import JobName
from app.domain.metrics import Metric
from app.domain.servers import Role, ServerKind

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)
Instant = DateTime(timezone=True)
# A night's cleanup is enough to start a vacuum, so that its space is reused.
_VACUUM_SOON = {"autovacuum_vacuum_scale_factor": 0.01}


def required(
    name: str, kind: type[TypeEngine[Any]] | TypeEngine[Any], default: str | None = None
) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=default)


def choice(name: str, values: type[Any]) -> Column[Any]:
    return required(name, Enum(values, native_enum=False, length=40))


def serial_id(kind: type[Integer] = Integer) -> Column[int]:
    return Column("id", kind, Identity(), primary_key=True)


def owner(nullable: bool = False) -> Column[int]:
    return Column("server_id", ForeignKey("servers.id", ondelete="CASCADE"), nullable=nullable)


def bulk_table(name: str, *items: Any, **options: Any) -> Table:
    """Too large for a foreign key: a deleted server's rows are purged in steps instead."""
    return Table(name, metadata, *items, info={"bulk": True}, **options)


def name_table(name: str, *columns: Column[Any]) -> Table:
    """Events refer to names by ids that count up from 1 within each server."""
    return bulk_table(
        name,
        required("server_id", Integer),
        required("id", Integer),
        required("name", Text),
        *columns,
        PrimaryKeyConstraint("server_id", "id"),
        UniqueConstraint("server_id", "name"),
    )


def counter_table(name: str, period: Column[Any]) -> Table:
    return bulk_table(
        name,
        required("server_id", Integer),
        period,
        required("tool_id", Integer),
        required("client_id", Integer),
        *(required(counter, BigInteger, "0") for counter in COUNTERS if counter != "latency"),
        required("latency", Numeric, "0"),
        PrimaryKeyConstraint("server_id", period.name, "tool_id", "client_id"),
        # Free space lets a counter be updated within its page, with no index write.
        postgresql_with={"fillfactor": 70},
    )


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
    Column("tools_changed_at", Instant),
    required("arrivals", BigInteger, "0"),
    Column("last_sealed_day", Date),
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

tools = name_table(
    "tools", required("registered", Boolean, "false"), Column("schema_bytes", Integer)
)
clients = name_table("clients")
identities = name_table("identities")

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
    postgresql_with=_VACUUM_SOON,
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

tool_hours = counter_table("tool_hours", required("hour", Instant))
tool_days = counter_table("tool_days", required("day", Date))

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


def _condition() -> list[Column[Any]]:
    return [
        choice("metric", Metric),
        choice("comparator", Comparator),
        required("threshold", Double),
        Column("recover_at", Double),
        Column("tool_name", Text),
        Column("client_name", Text),
        required("min_calls", Integer),
    ]


alert_rules = Table(
    "alert_rules",
    metadata,
    serial_id(),
    owner(),
    required("name", Text),
    *_condition(),
    required("channel_ids", ARRAY(Integer)),
    required("paused", Boolean, "false"),
    required("created_at", Instant),
    required("next_day", Date),
    required("firing", Boolean, "false"),
    Column("unsent_alert_id", Integer),
    Index(None, "server_id"),
)

# An alert copies its rule, so that it stays true when the rule changes or goes.
alerts = Table(
    "alerts",
    metadata,
    serial_id(),
    owner(),
    Column("rule_id", ForeignKey("alert_rules.id", ondelete="SET NULL"), index=True),
    required("rule_name", Text),
    *_condition(),
    choice("state", AlertState),
    required("day", Date),
    required("value", Double),
    required("calls", BigInteger),
    required("created_at", Instant),
    Index(None, "server_id", "day", "id"),
    Index(None, "server_id", "id"),
)

channels = Table(
    "channels",
    metadata,
    serial_id(),
    required("name", Text),
    choice("kind", ChannelKind),
    Column("url", Text),
    Column("signing_secret", Text),
    required("recipients", ARRAY(Text), "{}"),
    required("created_at", Instant),
)

deliveries = Table(
    "deliveries",
    metadata,
    serial_id(),
    owner(nullable=True),
    Column("channel_id", ForeignKey("channels.id", ondelete="CASCADE"), nullable=False),
    required("message_id", Text),
    required("message", JSON),
    required("state", Enum(DeliveryState, native_enum=False, length=40), "PENDING"),
    required("attempt_count", Integer, "0"),
    required("created_at", Instant),
    required("next_attempt_at", Instant),
    Index(None, "channel_id", "id"),
    Index("deliveries_pending_idx", "channel_id", "id", postgresql_where=text("state = 'PENDING'")),
)

delivery_attempts = Table(
    "delivery_attempts",
    metadata,
    Column("delivery_id", ForeignKey("deliveries.id", ondelete="CASCADE"), nullable=False),
    required("number", Integer),
    required("at", Instant),
    required("duration_ms", Double),
    Column("status", Integer),
    Column("error", Text),
    PrimaryKeyConstraint("delivery_id", "number"),
)
