"""The locks that order writers. All end with their transaction, so they work through a pooler."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import func, select

from app.db.database import Connection, Database
from app.db.tables import servers
from app.domain.errors import NotFound

# Advisory keys are (server id, what); server ids start at 1.
MIGRATION = (0, 1)
FIRST_RUN = (0, 2)
_HELD_OFF = 0
# Work to `claim`, beside the nightly pass's, which goes by the day's ordinal.
DETECTION = 1


def server_gone() -> NotFound:
    return NotFound("This server has been deleted.")


async def lock_server(connection: Connection, server_id: int) -> None:
    """Wait to be the only writer of this server's events, names and counters.

    With one lock taken first by all of them, no two writers can deadlock.
    """
    lock = select(servers.c.id).where(servers.c.id == server_id).with_for_update(key_share=True)
    if await connection.scalar(lock) is None:
        raise server_gone()


async def claim(connection: Connection, server_id: int, work: int) -> None:
    """Wait to be the only one at a piece of a server's work. `work` is positive."""
    await connection.execute(select(func.pg_advisory_xact_lock(server_id, work)))


@asynccontextmanager
async def job_turn(db: Database, server_id: int, work: int, *, wait: bool) -> AsyncIterator[bool]:
    """Whether a job may go ahead: jobs are not held off, and no other worker has this work."""
    async with _held_open(db) as connection:
        allowed = func.pg_try_advisory_xact_lock_shared(server_id, _HELD_OFF)
        if not await connection.scalar(select(allowed)):
            yield False
        else:
            lock = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
            yield await connection.scalar(select(lock(server_id, -work))) is not False


@asynccontextmanager
async def jobs_held_off(db: Database, server_id: int) -> AsyncIterator[None]:
    """Wait for the server's running jobs, then keep all others off. It dies with its holder."""
    async with _held_open(db) as connection:
        await connection.execute(select(func.pg_advisory_xact_lock(server_id, _HELD_OFF)))
        yield


@asynccontextmanager
async def _held_open(db: Database) -> AsyncIterator[Connection]:
    async with db.transaction() as connection:
        no_timeout = func.set_config("idle_in_transaction_session_timeout", "0", True)
        await connection.execute(select(no_timeout))
        yield connection
