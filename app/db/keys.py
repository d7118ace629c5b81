"""Stored keys. Only the hash of a secret is kept."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import exists, func, insert, select, update

from app.db.database import Database, columns_for
from app.db.locks import FIRST_RUN
from app.db.servers import add_server
from app.db.tables import keys, servers
from app.domain.errors import NotFound
from app.domain.servers import Key, Role, ServerKind

_COLUMNS = columns_for(Key, keys)


async def insert_key(db: Database, values: Mapping[str, Any]) -> Key:
    return Key(*(await db.rows(insert(keys).values(**values).returning(*_COLUMNS)))[0])


async def list_keys(db: Database) -> list[Key]:
    return [Key(*row) for row in await db.rows(select(*_COLUMNS).order_by(keys.c.id))]


async def find_key(db: Database, secret_hash: bytes) -> Key | None:
    rows = await db.rows(select(*_COLUMNS).where(keys.c.secret_hash == secret_hash))
    return Key(*rows[0]) if rows else None


async def change_key(db: Database, key_id: int, **changes: Any) -> Key:
    rows = await db.rows(update(keys).filter_by(id=key_id).values(changes).returning(*_COLUMNS))
    if not rows:
        raise NotFound("No key has this id: the `keys` query lists them.")
    return Key(*rows[0])


async def revoke_key(db: Database, key_id: int, now: datetime) -> Key:
    return await change_key(db, key_id, revoked_at=func.coalesce(keys.c.revoked_at, now))


async def seed_if_empty(
    db: Database, server_name: str, first_keys: Sequence[Mapping[str, Any]], now: datetime
) -> bool:
    """Give an empty database its first server and keys, once, however many processes start."""
    async with db.transaction() as connection:
        await connection.execute(select(func.pg_advisory_xact_lock(*FIRST_RUN)))
        if await connection.scalar(select(exists(keys.select()) | exists(servers.select()))):
            return False
        server = await add_server(connection, server_name, ServerKind.MCP_SERVER, now)
        for key in first_keys:
            bound_to = server.id if key["role"] is Role.INGEST else None
            await connection.execute(insert(keys).values({**key, "server_id": bound_to}))
        return True
