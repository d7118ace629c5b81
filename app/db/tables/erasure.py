"""An erasure under way. Its rows go when it ends, so any that stay mark one to be resumed."""

from sqlalchemy import BigInteger, Column, Integer, PrimaryKeyConstraint, Table, Text

from app.db.tables.base import Instant, metadata, owner, required

erasures = Table(
    "erasures",
    metadata,
    owner(),
    required("name", Text),
    required("pseudonym", Text),
    Column("identity_id", Integer),
    required("salt", BigInteger),
    Column("rewritten_through", Instant),
    PrimaryKeyConstraint("server_id"),
)

# Events after `last_arrival` came once the session had been renamed, and so began a new one.
erased_sessions = Table(
    "erased_sessions",
    metadata,
    owner(),
    required("old_key", BigInteger),
    required("new_key", BigInteger),
    required("new_name", Text),
    required("last_arrival", BigInteger),
    PrimaryKeyConstraint("server_id", "old_key"),
)
