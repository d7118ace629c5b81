"""The statements that unlink an identity from its name, its sessions and its content."""

from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Column,
    Table,
    Text,
    any_,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from app.db import tables
from app.db.database import Connection, Database, columns_for, sql
from app.db.locks import lock_server
from app.db.tables import calls, erased_sessions, erasures, model_calls, servers, sessions
from app.domain.calls import ABSENT
from app.domain.text import keys_of

STEP_ROWS = 5_000
_STEP_DOCUMENTS = 100
_BEFORE_ALL, _AFTER_ALL = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
_RENAME_SESSIONS = sql("rename_sessions")
_REWRITE_EVENTS = [
    sql("rewrite_events", table="calls", content="args_key"),
    sql("rewrite_events", table="model_calls", content="prompt_key"),
]


@dataclass(frozen=True)
class Erasure:
    server_id: int
    name: str
    pseudonym: str
    salt: int
    # None if the name has only caps, denials or a place in a restriction.
    identity_id: int | None = None
    rewritten_through: datetime | None = None


async def unfinished(db: Database, server_id: int) -> Erasure | None:
    rows = await db.rows(select(*columns_for(Erasure, erasures)).filter_by(server_id=server_id))
    return Erasure(*rows[0]) if rows else None


async def begin(db: Database, erasure: Erasure) -> Erasure:
    """Rename the identity. From here on, its name begins a new one in every process."""
    server_id = erasure.server_id
    renamed = update(tables.identities).filter_by(server_id=server_id, name=erasure.name)
    renamed = renamed.values(name=erasure.pseudonym).returning(tables.identities.c.id)
    async with db.transaction() as connection:
        await lock_server(connection, server_id)
        erasure = replace(erasure, identity_id=await connection.scalar(renamed))
        await connection.execute(
            update(servers).filter_by(id=server_id).values(names_epoch=servers.c.names_epoch + 1)
        )
        await connection.execute(insert(erasures).values(vars(erasure)))
    return erasure


async def forget_caps(db: Database, erasure: Erasure) -> bool:
    """Delete its caps and denials, and take it off restrictions. Says whether there were any."""
    own = {"server_id": erasure.server_id, "identity": erasure.name}
    listed, name = tables.tool_restrictions.c.identities, literal(erasure.name, Text)
    statements = [
        delete(tables.caps).filter_by(**own),
        delete(tables.denials).filter_by(**own),
        update(tables.tool_restrictions)
        .filter_by(server_id=erasure.server_id)
        .where(name == any_(listed))
        .values(identities=func.array_remove(listed, name)),
    ]
    async with db.transaction() as connection:
        return any([(await connection.execute(one)).rowcount for one in statements])


async def session_keys(db: Database, erasure: Erasure) -> AsyncIterator[list[int]]:
    """The sessions that it began or took part in, in steps, some of them more than once."""
    for table, key in (
        (sessions, sessions.c.key),
        (calls, calls.c.session_key),
        (model_calls, model_calls.c.session_key),
    ):
        own = select(key).distinct().where(key != ABSENT)
        own = own.filter_by(server_id=erasure.server_id, identity_id=erasure.identity_id)
        if table is sessions:
            own = own.where(~sessions.c.name.startswith(erasure.pseudonym, autoescape=True))
        async for after, through in _stretches(db, erasure.server_id, [table], _BEFORE_ALL):
            rows = await db.rows(
                own.where(table.c.started_at > after, table.c.started_at <= through)
            )
            for start in range(0, len(rows), STEP_ROWS):
                yield [row[0] for row in rows[start : start + STEP_ROWS]]


async def rename_sessions(db: Database, server_id: int, names: Mapping[int, str]) -> None:
    """`names` holds a new name for each old key. A session that has one already keeps it."""
    renaming = {
        "server_id": server_id,
        "old_keys": list(names),
        "new_keys": keys_of(list(names.values())).tolist(),
        "new_names": list(names.values()),
    }
    async with db.transaction() as connection:
        await _plan_by_index(connection)
        await lock_server(connection, server_id)
        await connection.execute(_RENAME_SESSIONS, renaming)


async def new_session_names(db: Database, server_id: int, keys: Collection[int]) -> dict[int, str]:
    moved = erased_sessions.c
    query = select(moved.old_key, moved.new_name).filter_by(server_id=server_id)
    rows = await db.rows(query.where(moved.old_key == any_(literal([*keys], ARRAY(BigInteger)))))
    return {row.old_key: row.new_name for row in rows}


async def begin_rewriting(db: Database, erasure: Erasure) -> Erasure:
    """Record that every session has its new name."""
    chosen = update(erasures).filter_by(server_id=erasure.server_id)
    await db.rows(chosen.values(rewritten_through=_BEFORE_ALL))
    return replace(erasure, rewritten_through=_BEFORE_ALL)


async def rewrite_events(db: Database, erasure: Erasure) -> None:
    """Takes no lock on the server: ingest only adds rows, and these are already there."""
    server_id, start = erasure.server_id, erasure.rewritten_through
    assert start
    own = {"server_id": server_id, "identity_id": erasure.identity_id}
    async for after, through in _stretches(db, server_id, [calls, model_calls], start):
        stretch = own | {"salt": erasure.salt, "after": after, "through": through}
        async with db.transaction() as connection:
            await _plan_by_index(connection)
            for statement in _REWRITE_EVENTS:
                await connection.execute(statement, stretch)
            await connection.execute(
                update(erasures).filter_by(server_id=server_id).values(rewritten_through=through)
            )
    await db.rows(update(tables.identity_hours).filter_by(**own).values(prompt_keys=[]))


async def forget_unused_model_sessions(db: Database, server_id: int) -> None:
    """Once cleanup has taken a session's model calls, nothing says whose its name was."""
    names = tables.model_sessions
    used = exists().where(
        model_calls.c.server_id == server_id, model_calls.c.session_key == names.c.key
    )
    await db.rows(delete(names).where(names.c.server_id == server_id, ~used))


async def documents(
    db: Database, column: Column[Any], **having: int | None
) -> AsyncIterator[tuple[int, Any]]:
    """The id and the JSON in `column` of each matching row that has any."""
    row_id, last = column.table.c.id, 0
    query = select(row_id, column).filter_by(**having).order_by(row_id).limit(_STEP_DOCUMENTS)
    while rows := await db.rows(query.where(row_id > last)):
        for last, document in rows:
            if document:
                yield last, document


async def save_document(db: Database, column: Column[Any], row_id: int, document: Any) -> None:
    await db.rows(update(column.table).filter_by(id=row_id).values({column: document}))


async def finish(db: Database, server_id: int) -> None:
    async with db.transaction() as connection:
        for table in (erased_sessions, erasures):
            await connection.execute(delete(table).filter_by(server_id=server_id))


async def _stretches(
    db: Database, server_id: int, events: list[Table], after: datetime
) -> AsyncIterator[tuple[datetime, datetime]]:
    """Spans of time, open at the start, that hold about a step's rows of each table."""
    while after < _AFTER_ALL:
        ends = [
            select(table.c.started_at)
            .where(table.c.server_id == server_id, table.c.started_at > after)
            .order_by(table.c.started_at)
            .offset(STEP_ROWS)
            .limit(1)
            .scalar_subquery()
            for table in events
        ]
        async with db.transaction() as connection:
            await _plan_by_index(connection)
            through = await connection.scalar(select(func.least(*ends, _AFTER_ALL)))
        yield after, through
        after = through


async def _plan_by_index(connection: Connection) -> None:
    """A step must cost what its own rows cost, whatever the statistics say of the table."""
    settings = ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "enable_sort", "jit")
    await connection.execute(select(*(func.set_config(name, "off", True) for name in settings)))
