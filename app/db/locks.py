"""The locks that order writers. All end with their transaction, so they work through a pooler."""

from sqlalchemy import func, select

from app.db.database import Connection
from app.db.tables import servers
from app.domain.errors import NotFound

# Advisory keys are (server id, what); server ids start at 1.
MIGRATION = (0, 1)
FIRST_RUN = (0, 2)


def server_gone() -> NotFound:
    return NotFound("This server has been deleted.")


async def lock_server(connection: Connection, server_id: int) -> None:
    """Wait to be the only writer of this server's events, names and counters.

    With one lock taken first by all of them, no two writers can deadlock.
    """
    lock = select(servers.c.id).where(servers.c.id == server_id).with_for_update(key_share=True)
    if await connection.scalar(lock) is None:
        raise server_gone()


async def claim(connection: Connection, server_id: int, work: int, *, wait: bool) -> bool:
    """Claim a piece of a server's work. False if another has it and we do not wait."""
    if wait:
        await connection.execute(select(func.pg_advisory_xact_lock(server_id, work)))
        return True
    return bool(await connection.scalar(select(func.pg_try_advisory_xact_lock(server_id, work))))
