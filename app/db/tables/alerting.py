"""Alert rules, alerts, channels and deliveries."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    Enum,
    ForeignKey,
    Index,
    Integer,
    PrimaryKeyConstraint,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSON

from app.db.tables.base import (
    Instant,
    choice,
    metadata,
    owner,
    required,
    serial_id,
)
from app.domain.alerts import AlertState, Comparator
from app.domain.delivery import ChannelKind, DeliveryState
from app.domain.metrics import Metric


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
