"""Counting denials without making a caller wait for PostgreSQL."""

import asyncio
import logging
from collections import Counter
from datetime import datetime

from app.db.caps import add_denials
from app.db.database import Database
from app.domain.caps import CallRequest, DenialKey, DenialReason
from app.domain.errors import Unavailable

logger = logging.getLogger(__name__)
# A storm of denials then costs a few writes a second, however fast it is.
_PAUSE_SECONDS = 0.05
_RETRY_SECONDS = 1
_CLOSE_SECONDS = 5


class DenialCounter:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting: Counter[DenialKey] = Counter()
        self._writing: asyncio.Task[None] | None = None

    def add(self, request: CallRequest, reason: DenialReason, now: datetime) -> None:
        hour = now.replace(minute=0, second=0, microsecond=0)
        self._waiting[DenialKey(request.server_id, request.identity, hour, reason)] += 1
        if not self._writing or self._writing.done():
            self._writing = asyncio.create_task(self._write())

    async def close(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing], timeout=_CLOSE_SECONDS)
            if self._writing.cancel():
                logger.warning("Some denials were not counted: PostgreSQL is unavailable.")

    async def _write(self) -> None:
        while self._waiting:
            counts, self._waiting = self._waiting, Counter()
            try:
                await add_denials(self._db, counts)
            except Unavailable:
                self._waiting.update(counts)
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                await asyncio.sleep(_PAUSE_SECONDS)
