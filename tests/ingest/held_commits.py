"""Keeps a server's commits waiting, by taking the lock that they need."""

from contextlib import asynccontextmanager

import asyncpg


@asynccontextmanager
async def commits_held(deployment, server):
    """Yields an async function that lets them go early."""
    connection = await asyncpg.connect(deployment.database_url)
    try:
        await connection.execute("BEGIN")
        lock = "SELECT FROM servers WHERE id = $1 FOR NO KEY UPDATE"
        await connection.execute(lock, int(server.id))
        yield connection.close
    finally:
        await connection.close()
