"""First tables"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "calls",
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("id_key", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("session_key", sa.BigInteger(), nullable=False),
        sa.Column("args_key", sa.BigInteger(), nullable=False),
        sa.Column("task_key", sa.BigInteger(), nullable=False),
        sa.Column("duration_ms", sa.Double(), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("tool_id", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("response_bytes", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("result", sa.SmallInteger(), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "started_at", "id_key", name=op.f("calls_pkey")),
        info={"bulk": True},
        postgresql_with={"autovacuum_vacuum_scale_factor": 0.01},
    )
    op.create_index(
        op.f("calls_server_id_session_key_idx"),
        "calls",
        ["server_id", "session_key"],
        unique=False,
        postgresql_where=sa.text("session_key <> 0"),
    )
    op.create_table(
        "channels",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "WEBHOOK",
                "SLACK",
                "DISCORD",
                "EMAIL",
                name="channelkind",
                native_enum=False,
                length=40,
            ),
            nullable=False,
        ),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("signing_secret", sa.Text(), nullable=True),
        sa.Column("recipients", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("channels_pkey")),
    )
    op.create_table(
        "client_days",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=False),
        sa.Column("calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("ok", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("empties", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("bad_args", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("tool_errors", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("crashes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("rate_limited", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_100_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_500_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_2000_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("slow", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("response_bytes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_size", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_session", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_hash", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_identity", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("sessions", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("one_call_sessions", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("walked", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("judged", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("retries", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("first_call_ok", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_bad_args", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_failed", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_empty", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_parallel", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_asked_again", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("latency", sa.Numeric(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("server_id", "day", "client_id", name=op.f("client_days_pkey")),
        info={"bulk": True},
        postgresql_with={"fillfactor": 70},
    )
    op.create_table(
        "clients",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "id", name=op.f("clients_pkey")),
        sa.UniqueConstraint("server_id", "name", name=op.f("clients_server_id_name_key")),
        info={"bulk": True},
    )
    op.create_table(
        "deleted_servers",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("deleted_servers_pkey")),
    )
    op.create_table(
        "identities",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("first_seen_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_seen_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("deviation", sa.Double(), nullable=True),
        sa.Column("muted_until", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("server_id", "id", name=op.f("identities_pkey")),
        sa.UniqueConstraint("server_id", "name", name=op.f("identities_server_id_name_key")),
        info={"bulk": True},
    )
    op.create_table(
        "identity_hours",
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("first_attempts", sa.Integer(), nullable=False),
        sa.Column("rate_limited", sa.Integer(), nullable=False),
        sa.Column("trailing_limited", sa.Integer(), nullable=False),
        sa.Column("sessions", sa.Integer(), nullable=False),
        sa.Column("session_tools", sa.Integer(), nullable=False),
        sa.Column("reopened_sessions", sa.Integer(), nullable=False),
        sa.Column("ended_failed", sa.Integer(), nullable=False),
        sa.Column("ended_limited", sa.Integer(), nullable=False),
        sa.Column("task_ids", sa.Integer(), nullable=False),
        sa.Column("tasks", sa.Integer(), nullable=False),
        sa.Column("resolved_tasks", sa.Integer(), nullable=False),
        sa.Column("tool_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("tool_calls", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("prompt_keys", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "at", "identity_id", name=op.f("identity_hours_pkey")),
        info={"bulk": True},
    )
    op.create_index(
        op.f("identity_hours_server_id_identity_id_at_idx"),
        "identity_hours",
        ["server_id", "identity_id", "at"],
        unique=False,
    )
    op.create_table(
        "identity_marks",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("mark", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "at", "identity_id", name=op.f("identity_marks_pkey")),
        info={"bulk": True},
    )
    op.create_table(
        "model_calls",
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("id_key", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("session_key", sa.BigInteger(), nullable=False),
        sa.Column("prompt_key", sa.BigInteger(), nullable=False),
        sa.Column("task_key", sa.BigInteger(), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("result", sa.SmallInteger(), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "started_at", "id_key", name=op.f("model_calls_pkey")),
        info={"bulk": True},
        postgresql_with={"autovacuum_vacuum_scale_factor": 0.01},
    )
    op.create_index(
        op.f("model_calls_server_id_session_key_idx"),
        "model_calls",
        ["server_id", "session_key"],
        unique=False,
        postgresql_where=sa.text("result > 1"),
    )
    op.create_table(
        "model_sessions",
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "key", name=op.f("model_sessions_pkey")),
        info={"bulk": True},
    )
    op.create_table(
        "models",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "id", name=op.f("models_pkey")),
        sa.UniqueConstraint("server_id", "name", name=op.f("models_server_id_name_key")),
        info={"bulk": True},
    )
    op.create_table(
        "run_spans",
        sa.Column("trace_key", sa.BigInteger(), nullable=False),
        sa.Column("span_key", sa.BigInteger(), nullable=False),
        sa.Column("parent_key", sa.BigInteger(), nullable=False),
        sa.Column("task_key", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("arrived_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("result", sa.SmallInteger(), nullable=True),
        sa.PrimaryKeyConstraint(
            "server_id", "trace_key", "started_at", "span_key", name=op.f("run_spans_pkey")
        ),
        info={"bulk": True},
        postgresql_with={"autovacuum_vacuum_scale_factor": 0.01},
    )
    op.create_index(
        op.f("run_spans_server_id_arrived_at_idx"),
        "run_spans",
        ["server_id", "arrived_at"],
        unique=False,
    )
    op.create_index(
        op.f("run_spans_server_id_span_key_idx"),
        "run_spans",
        ["server_id", "span_key"],
        unique=False,
        postgresql_where=sa.text("task_key <> 0"),
    )
    op.create_index(
        op.f("run_spans_server_id_task_key_ended_at_idx"),
        "run_spans",
        ["server_id", "task_key", "ended_at"],
        unique=False,
        postgresql_where=sa.text("task_key <> 0"),
    )
    op.create_index(
        op.f("run_spans_server_id_trace_key_ended_at_idx"),
        "run_spans",
        ["server_id", "trace_key", "ended_at"],
        unique=False,
        postgresql_where=sa.text("task_key <> 0"),
    )
    op.create_table(
        "servers",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "kind",
            sa.Enum("MCP_SERVER", "AGENT", name="serverkind", native_enum=False, length=40),
            nullable=False,
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("retention_days", sa.Integer(), nullable=True),
        sa.Column("bytes_per_token", sa.Double(), server_default="4", nullable=False),
        sa.Column("usd_per_million_tokens", sa.Double(), server_default="3", nullable=False),
        sa.Column("privileged_tools", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("channel_ids", sa.ARRAY(sa.Integer()), server_default="{}", nullable=False),
        sa.Column(
            "detection_changes",
            postgresql.JSONB(astext_type=sa.Text()),
            server_default="{}",
            nullable=False,
        ),
        sa.Column("tools_changed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("arrivals", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("names_epoch", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("last_sealed_day", sa.Date(), nullable=True),
        sa.Column("sealing_held_through", sa.Date(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("servers_pkey")),
        sa.UniqueConstraint("name", name=op.f("servers_name_key")),
    )
    op.create_table(
        "sessions",
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_call_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("tool_id", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "key", name=op.f("sessions_pkey")),
        info={"bulk": True},
        postgresql_with={"fillfactor": 90},
    )
    op.create_index(
        op.f("sessions_server_id_identity_id_started_at_idx"),
        "sessions",
        ["server_id", "identity_id", "started_at"],
        unique=False,
        postgresql_where=sa.text("identity_id <> 0"),
    )
    op.create_index(
        op.f("sessions_server_id_started_at_idx"),
        "sessions",
        ["server_id", "started_at"],
        unique=False,
    )
    op.create_table(
        "tasks",
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("id_key", sa.BigInteger(), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("result", sa.SmallInteger(), nullable=False),
        sa.PrimaryKeyConstraint("server_id", "id_key", name=op.f("tasks_pkey")),
        info={"bulk": True},
        postgresql_with={"autovacuum_vacuum_scale_factor": 0.01},
    )
    op.create_index(
        op.f("tasks_server_id_ended_at_idx"), "tasks", ["server_id", "ended_at"], unique=False
    )
    op.create_table(
        "tool_days",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("tool_id", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=False),
        sa.Column("calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("ok", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("empties", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("bad_args", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("tool_errors", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("crashes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("rate_limited", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_100_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_500_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_2000_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("slow", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("response_bytes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_size", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_session", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_hash", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_identity", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("sessions", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("one_call_sessions", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("walked", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("judged", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("retries", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("first_call_ok", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_bad_args", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_failed", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_empty", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_parallel", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_asked_again", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("latency", sa.Numeric(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint(
            "server_id", "day", "tool_id", "client_id", name=op.f("tool_days_pkey")
        ),
        info={"bulk": True},
        postgresql_with={"fillfactor": 70},
    )
    op.create_table(
        "tool_hours",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("hour", sa.DateTime(timezone=True), nullable=False),
        sa.Column("tool_id", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=False),
        sa.Column("calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("ok", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("empties", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("bad_args", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("tool_errors", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("crashes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("rate_limited", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_100_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_500_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("under_2000_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("slow", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("response_bytes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_size", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_session", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_hash", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("with_identity", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("sessions", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("one_call_sessions", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("walked", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("judged", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("retries", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("first_call_ok", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_bad_args", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_failed", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_empty", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_parallel", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("missed_asked_again", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("latency", sa.Numeric(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint(
            "server_id", "hour", "tool_id", "client_id", name=op.f("tool_hours_pkey")
        ),
        info={"bulk": True},
        postgresql_with={"fillfactor": 70},
    )
    op.create_table(
        "tool_pairs",
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("client_id", sa.Integer(), nullable=False),
        sa.Column("from_tool_id", sa.Integer(), nullable=False),
        sa.Column("to_tool_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint(
            "server_id",
            "day",
            "client_id",
            "from_tool_id",
            "to_tool_id",
            name=op.f("tool_pairs_pkey"),
        ),
        info={"bulk": True},
    )
    op.create_table(
        "tools",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("registered", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("schema_bytes", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("server_id", "id", name=op.f("tools_pkey")),
        sa.UniqueConstraint("server_id", "name", name=op.f("tools_server_id_name_key")),
        info={"bulk": True},
    )
    op.create_table(
        "alert_rules",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "metric",
            sa.Enum(
                "CALLS",
                "ERROR_RATE",
                "EMPTY_RATE",
                "CRASHES",
                "RETRIES",
                "FIRST_CALL_RATE",
                "P50_LATENCY_MS",
                "P95_LATENCY_MS",
                "P99_LATENCY_MS",
                "AVG_RESPONSE_BYTES",
                "COST_USD",
                "SESSIONS",
                "COST_PER_SESSION_USD",
                name="metric",
                native_enum=False,
                length=40,
            ),
            nullable=False,
        ),
        sa.Column(
            "comparator",
            sa.Enum("ABOVE", "BELOW", name="comparator", native_enum=False, length=40),
            nullable=False,
        ),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("recover_at", sa.Double(), nullable=True),
        sa.Column("tool_name", sa.Text(), nullable=True),
        sa.Column("client_name", sa.Text(), nullable=True),
        sa.Column("min_calls", sa.Integer(), nullable=False),
        sa.Column("channel_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("paused", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("next_day", sa.Date(), nullable=False),
        sa.Column("firing", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("unsent_alert_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("alert_rules_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("alert_rules_pkey")),
    )
    op.create_index(op.f("alert_rules_server_id_idx"), "alert_rules", ["server_id"], unique=False)
    op.create_table(
        "baselines",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("ratio", sa.SmallInteger(), nullable=False),
        sa.Column("baseline", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("baselines_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("server_id", "identity_id", "ratio", name=op.f("baselines_pkey")),
    )
    op.create_table(
        "caps",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("max_sessions_per_hour", sa.Integer(), nullable=True),
        sa.Column("max_calls_per_session", sa.Integer(), nullable=True),
        sa.Column("max_calls_per_hour", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("caps_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("server_id", "identity", name=op.f("caps_pkey")),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=True),
        sa.Column("channel_id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("message", postgresql.JSON(astext_type=sa.Text()), nullable=False),
        sa.Column(
            "state",
            sa.Enum(
                "PENDING", "DELIVERED", "FAILED", name="deliverystate", native_enum=False, length=40
            ),
            server_default="PENDING",
            nullable=False,
        ),
        sa.Column("attempt_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("next_attempt_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"],
            ["channels.id"],
            name=op.f("deliveries_channel_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("deliveries_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("deliveries_pkey")),
    )
    op.create_index(
        op.f("deliveries_channel_id_id_idx"), "deliveries", ["channel_id", "id"], unique=False
    )
    op.create_index(
        "deliveries_pending_idx",
        "deliveries",
        ["channel_id", "id"],
        unique=False,
        postgresql_where=sa.text("state = 'PENDING'"),
    )
    op.create_table(
        "denials",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("hour", sa.DateTime(timezone=True), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("denials_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(
            "server_id", "identity", "hour", "reason", name=op.f("denials_pkey")
        ),
    )
    op.create_index(op.f("denials_hour_idx"), "denials", ["hour"], unique=False)
    op.create_table(
        "detection_progress",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("next_hour", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("detection_progress_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("server_id", name=op.f("detection_progress_pkey")),
    )
    op.create_table(
        "erased_sessions",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("old_key", sa.BigInteger(), nullable=False),
        sa.Column("new_key", sa.BigInteger(), nullable=False),
        sa.Column("new_name", sa.Text(), nullable=False),
        sa.Column("last_arrival", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("erased_sessions_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("server_id", "old_key", name=op.f("erased_sessions_pkey")),
    )
    op.create_table(
        "erasures",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("pseudonym", sa.Text(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=True),
        sa.Column("salt", sa.BigInteger(), nullable=False),
        sa.Column("rewritten_through", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("erasures_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("server_id", name=op.f("erasures_pkey")),
    )
    op.create_table(
        "incidents",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("identity_id", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_bad_hour", sa.DateTime(timezone=True), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("severity", sa.SmallInteger(), nullable=False),
        sa.Column("verdict", sa.SmallInteger(), nullable=False),
        sa.Column("breached_mask", sa.SmallInteger(), nullable=False),
        sa.Column("spread_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("privileged_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("sent_rank", sa.SmallInteger(), nullable=True),
        sa.Column("end_sent", sa.Boolean(), nullable=False),
        sa.Column("evidence", postgresql.JSONB(astext_type=sa.Text()), nullable=True),
        sa.Column("revision", sa.Integer(), server_default="0", nullable=False),
        sa.Column("acknowledged_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("acknowledged_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("incidents_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("incidents_pkey")),
    )
    op.create_index(
        op.f("incidents_server_id_identity_id_idx"),
        "incidents",
        ["server_id", "identity_id"],
        unique=False,
    )
    op.create_index(
        op.f("incidents_server_id_revision_idx"),
        "incidents",
        ["server_id", "revision"],
        unique=False,
    )
    op.create_index(
        op.f("incidents_server_id_started_at_id_idx"),
        "incidents",
        ["server_id", "started_at", "id"],
        unique=False,
    )
    op.create_table(
        "ingest_notes",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("ingest_notes_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("server_id", "day", "note", name=op.f("ingest_notes_pkey")),
    )
    op.create_table(
        "job_runs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "job",
            sa.Enum(
                "NIGHTLY",
                "ALERTS",
                "CLEANUP",
                "IDENTITIES",
                name="jobname",
                native_enum=False,
                length=40,
            ),
            nullable=False,
        ),
        sa.Column("server_id", sa.Integer(), nullable=True),
        sa.Column("day", sa.Date(), nullable=True),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("duration_ms", sa.Double(), nullable=False),
        sa.Column("items", sa.BigInteger(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("job_runs_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("job_runs_pkey")),
    )
    op.create_index(op.f("job_runs_job_id_idx"), "job_runs", ["job", "id"], unique=False)
    op.create_table(
        "keys",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "role",
            sa.Enum("ADMIN", "READ", "INGEST", name="role", native_enum=False, length=40),
            nullable=False,
        ),
        sa.Column("server_id", sa.Integer(), nullable=True),
        sa.Column("prefix", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("events_per_minute", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("keys_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("keys_pkey")),
        sa.UniqueConstraint("secret_hash", name=op.f("keys_secret_hash_key")),
    )
    op.create_table(
        "outages",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_hour", sa.DateTime(timezone=True), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("identity_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("outages_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("outages_pkey")),
    )
    op.create_index(
        op.f("outages_server_id_started_at_idx"),
        "outages",
        ["server_id", "started_at"],
        unique=False,
    )
    op.create_table(
        "schema_changes",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("tool_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("from_bytes", sa.Integer(), nullable=False),
        sa.Column("to_bytes", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("schema_changes_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("server_id", "tool_id", "day", name=op.f("schema_changes_pkey")),
    )
    op.create_table(
        "server_days",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("tasks", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("model_calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("version", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("covered_version", sa.BigInteger(), nullable=True),
        sa.Column("id_per_request", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("sealed", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("cleaned", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("longest_session_seconds", sa.BigInteger(), nullable=True),
        sa.Column("largest_session_calls", sa.BigInteger(), nullable=True),
        sa.Column("lowest_identity_id", sa.Integer(), nullable=True),
        sa.Column("highest_identity_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("server_days_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("server_id", "day", name=op.f("server_days_pkey")),
    )
    op.create_table(
        "server_hours",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("hour", sa.DateTime(timezone=True), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("covered_version", sa.BigInteger(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("server_hours_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("server_id", "hour", name=op.f("server_hours_pkey")),
        postgresql_with={"fillfactor": 90},
    )
    op.create_table(
        "tool_restrictions",
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("tool_name", sa.Text(), nullable=False),
        sa.Column("identities", sa.ARRAY(sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["server_id"],
            ["servers.id"],
            name=op.f("tool_restrictions_server_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("server_id", "tool_name", name=op.f("tool_restrictions_pkey")),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("server_id", sa.Integer(), nullable=False),
        sa.Column("rule_id", sa.Integer(), nullable=True),
        sa.Column("rule_name", sa.Text(), nullable=False),
        sa.Column(
            "metric",
            sa.Enum(
                "CALLS",
                "ERROR_RATE",
                "EMPTY_RATE",
                "CRASHES",
                "RETRIES",
                "FIRST_CALL_RATE",
                "P50_LATENCY_MS",
                "P95_LATENCY_MS",
                "P99_LATENCY_MS",
                "AVG_RESPONSE_BYTES",
                "COST_USD",
                "SESSIONS",
                "COST_PER_SESSION_USD",
                name="metric",
                native_enum=False,
                length=40,
            ),
            nullable=False,
        ),
        sa.Column(
            "comparator",
            sa.Enum("ABOVE", "BELOW", name="comparator", native_enum=False, length=40),
            nullable=False,
        ),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("recover_at", sa.Double(), nullable=True),
        sa.Column("tool_name", sa.Text(), nullable=True),
        sa.Column("client_name", sa.Text(), nullable=True),
        sa.Column("min_calls", sa.Integer(), nullable=False),
        sa.Column(
            "state",
            sa.Enum("FIRING", "RESOLVED", name="alertstate", native_enum=False, length=40),
            nullable=False,
        ),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["rule_id"], ["alert_rules.id"], name=op.f("alerts_rule_id_fkey"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["server_id"], ["servers.id"], name=op.f("alerts_server_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("alerts_pkey")),
    )
    op.create_index(op.f("alerts_rule_id_idx"), "alerts", ["rule_id"], unique=False)
    op.create_index(
        op.f("alerts_server_id_day_id_idx"), "alerts", ["server_id", "day", "id"], unique=False
    )
    op.create_index(op.f("alerts_server_id_id_idx"), "alerts", ["server_id", "id"], unique=False)
    op.create_table(
        "delivery_attempts",
        sa.Column("delivery_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("duration_ms", sa.Double(), nullable=False),
        sa.Column("status", sa.Integer(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["delivery_id"],
            ["deliveries.id"],
            name=op.f("delivery_attempts_delivery_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("delivery_id", "number", name=op.f("delivery_attempts_pkey")),
    )
