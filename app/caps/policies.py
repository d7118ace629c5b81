"""Each process's copies of servers' caps and restrictions."""

import asyncio
import time
from typing import NamedTuple

from app.db.caps import load_policy
from app.db.database import Database
from app.domain.caps import Policy

# Bounds how long a change goes unseen when Redis could not announce it.
_LIFE_SECONDS = 5


class _Copy(NamedTuple):
    version: bytes
    expires_at: float
    loading: asyncio.Task[Policy]


class Policies:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._copies: dict[int, _Copy] = {}

    async def get(self, server_id: int, version: bytes | None = None) -> tuple[Policy, bytes]:
        """A policy read after `version` was seen, or else the one at hand, with its version."""
        copy, now = self._copies.get(server_id), time.monotonic()
        if version is None:
            version = copy.version if copy else b""
        if not copy or copy.version != version or copy.expires_at < now:
            loading = asyncio.create_task(self._load(server_id))
            copy = self._copies[server_id] = _Copy(version, now + _LIFE_SECONDS, loading)
        # Callers share one read, which one of them hanging up must not cancel.
        return await asyncio.shield(copy.loading), version

    def forget(self, server_id: int) -> None:
        self._copies.pop(server_id, None)

    async def _load(self, server_id: int) -> Policy:
        try:
            return await load_policy(self._db, server_id)
        except Exception:
            self.forget(server_id)
            raise
