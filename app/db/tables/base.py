"""The pieces that tables are declared with."""

from typing import Any

from sqlalchemy import (
    Column,
    DateTime,
    Enum,
    ForeignKey,
    Identity,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.types import TypeEngine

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
VACUUM_SOON = {"autovacuum_vacuum_scale_factor": 0.01}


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
