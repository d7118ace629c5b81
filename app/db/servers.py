"""Creating, changing and deleting servers."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Insert,
    Table,
    Update,
    any_,
    delete,
    func,
    insert,
    literal_column,
    select,
    update,
)
from sqlalchemy.exc import IntegrityError

from app.db.alerts import add_rules
from app.db.database import Connection, Database, columns_for
from app.db.locks import server_gone
from app.db.tables import deleted_servers, metadata, servers
from app.domain.alerts import STARTER_RULES
from app.domain.errors import BadInput
from app.domain.servers import Server, ServerKind

_COLUMNS = columns_for(Server, servers)
_PURGE_STEP_ROWS = 20_000


async def list_servers(db: Database, only: int | None = None) -> list[Server]:
    query = select(*_COLUMNS).order_by(servers.c.id)
    if only is not None:
        query = query.where(servers.c.id == only)
    return [Server(*row) for row in await db.rows(query)]


async def get_server(db: Database, server_id: int) -> Server:
    for server in await list_servers(db, server_id):
        return server
    raise server_gone()


async def create_server(db: Database, name: str, kind: ServerKind, now: datetime) -> Server:
    async with db.transaction() as connection:
        return await add_server(connection, name, kind, now)


async def add_server(connection: Connection, name: str, kind: ServerKind, now: datetime) -> Server:
    server = await _save(connection, insert(servers).values(name=name, kind=kind, created_at=now))
    await add_rules(connection, server.id, STARTER_RULES, now)
    return server


async def update_server(db: Database, server: Server, changes: Mapping[str, Any]) -> Server:
    if not changes:
        return server
    async with db.transaction() as connection:
        return await _save(connection, update(servers).filter_by(id=server.id).values(**changes))


async def _save(connection: Connection, statement: Insert | Update) -> Server:
    try:
        row = (await connection.execute(statement.returning(*_COLUMNS))).first()
    except IntegrityError:
        raise BadInput("Another server has this name: choose a different one.", "name") from None
    if row is None:
        raise server_gone()
    return Server(*row)


async def delete_server(db: Database, server_id: int) -> None:
    """Make the server and its keys vanish at once. `purge_step` removes its events."""
    gone = delete(servers).where(servers.c.id == server_id).returning(servers.c.id).cte()
    await db.rows(insert(deleted_servers).from_select(["id"], select(gone)))


async def purge_step(db: Database) -> bool:
    """Delete some rows of a deleted server. False when there is nothing left to do."""
    for (server_id,) in await db.rows(select(deleted_servers).limit(1)):
        tables = [table for table in metadata.tables.values() if table.info.get("bulk")]
        counts = [await delete_some(db, table, table.c.server_id == server_id) for table in tables]
        if max(counts) < _PURGE_STEP_ROWS:
            await db.rows(delete(deleted_servers).where(deleted_servers.c.id == server_id))
        return True
    return False


async def delete_some(db: Database, table: Table, *conditions: Any) -> int:
    """Delete one step's worth of the matching rows, and say how many went."""
    address = literal_column("ctid")  # type: ignore[var-annotated]
    some = select(address).select_from(table).where(*conditions).limit(_PURGE_STEP_ROWS)
    addresses = func.array(some.correlate(None).scalar_subquery())
    gone = delete(table).where(address == any_(addresses)).returning(address).cte()
    return int((await db.rows(select(func.count()).select_from(gone)))[0][0])
