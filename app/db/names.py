"""Ids for tool, client and identity names. Writers hold the server's lock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Table, Text, any_, func, insert, literal, select

from app.db.database import Connection, Database, columns_for, sql
from app.db.locks import lock_server
from app.db.tables import schema_changes, tools
from app.domain.calls import OTHER, UNKNOWN_CLIENT

_STAND_INS = (OTHER, UNKNOWN_CLIENT)
_REGISTER = sql("register_tools")


@dataclass(frozen=True)
class SchemaChange:
    day: date
    from_bytes: int
    to_bytes: int


def one_of(names: Sequence[str]) -> ColumnElement[Any]:
    return any_(literal(list(names), ARRAY(Text)))


def named(
    id_column: ColumnElement[int], names_table: Table, server_id: int, names: Sequence[str]
) -> ColumnElement[bool]:
    """Whether an id column of one server holds one of these names."""
    ids = select(names_table.c.id).filter_by(server_id=server_id)
    ids = ids.where(names_table.c.name == one_of(names)).correlate(None)
    return id_column == any_(func.array(ids.scalar_subquery()))


def name_of(names_table: Table, server_id: Any, name_id: Any) -> ColumnElement[str]:
    query = select(names_table.c.name).filter_by(server_id=server_id, id=name_id)
    return query.scalar_subquery()


async def intern_names(
    connection: Connection, table: Table, server_id: int, names: Sequence[str], cap: int | None
) -> dict[str, int]:
    """The ids of these names, adding new ones in order. Those past the cap are left out."""
    of_server = table.c.server_id == server_id
    known = select(table.c.name, table.c.id).where(of_server, table.c.name == one_of(names))
    ids: dict[str, int] = dict((await connection.execute(known)).all())
    new = [name for name in names if name not in ids]
    if new and cap is not None:
        used = select(func.count()).where(of_server, table.c.name.not_in(_STAND_INS))
        room = max(cap - (await connection.scalar(used) or 0), 0)
        refused = set([name for name in new if name not in _STAND_INS][room:])
        new = [name for name in new if name not in refused]
    if new:
        last_id = select(func.coalesce(func.max(table.c.id), 0)).where(of_server).scalar_subquery()
        listed = func.unnest(literal(new, ARRAY(Text))).table_valued("name", with_ordinality="n")
        listed = listed.render_derived()
        rows = select(literal(server_id), last_id + listed.c.n, listed.c.name)
        add = insert(table).from_select(["server_id", "id", "name"], rows)
        ids.update((await connection.execute(add.returning(table.c.name, table.c.id))).all())
    return ids


async def tool_names(db: Database, server_id: int) -> dict[int, str]:
    rows = await db.rows(select(tools.c.id, tools.c.name).filter_by(server_id=server_id))
    return {row.id: row.name for row in rows}


async def registered_tools(db: Database, server_id: int) -> dict[str, int]:
    """Schema bytes by tool name."""
    query = select(tools.c.name, tools.c.schema_bytes)
    rows = await db.rows(query.where(tools.c.server_id == server_id, tools.c.registered))
    return {row.name: row.schema_bytes for row in rows}


async def tool_schema_changes(db: Database, server_id: int) -> dict[str, list[SchemaChange]]:
    """By tool name, oldest first."""
    tool = name_of(tools, server_id, schema_changes.c.tool_id)
    query = select(tool, *columns_for(SchemaChange, schema_changes))
    query = query.where(schema_changes.c.server_id == server_id).order_by(schema_changes.c.day)
    changes = defaultdict(list)
    for name, *change in await db.rows(query):
        changes[name].append(SchemaChange(*change))
    return changes


async def register_tools(
    db: Database, server_id: int, schema_bytes: dict[str, int], now: datetime
) -> None:
    # Most registrations repeat the last one, and those need not wait for the lock.
    if await registered_tools(db, server_id) == schema_bytes:
        return
    async with db.transaction() as connection:
        await lock_server(connection, server_id)
        ids = await intern_names(connection, tools, server_id, list(schema_bytes), cap=None)
        listed = {"ids": [ids[name] for name in schema_bytes], "sizes": [*schema_bytes.values()]}
        await connection.execute(
            _REGISTER, {"server_id": server_id, "now": now, "today": now.date(), **listed}
        )
