"""Issuing keys, and finding out whose key a request carries."""

import asyncio
import hashlib
import secrets
from datetime import datetime
from typing import Any

from cachetools import TTLCache

from app.db import keys as stored
from app.db.database import Database
from app.domain.errors import BadInput, Forbidden, Unauthenticated
from app.domain.servers import Key, Role
from app.domain.text import checked_name

FIRST_SERVER_NAME = "my-server"
# How long a process may go on trusting a key that another has revoked.
KEY_CACHE_SECONDS = 2


def _hash(secret: str) -> bytes:
    # Secrets are 192 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _mint(role: Role, name: str, now: datetime) -> tuple[str, dict[str, Any]]:
    label = f"fc_{role.lower()}_"
    secret = label + secrets.token_hex(24)
    return secret, {
        "name": name,
        "role": role,
        "prefix": secret[: len(label) + 6],
        "secret_hash": _hash(secret),
        "created_at": now,
    }


async def create_key(
    db: Database, role: Role, name: str, server_id: int | None, now: datetime
) -> tuple[Key, str]:
    if role is Role.INGEST and server_id is None:
        raise BadInput("An ingest key writes to one server: say which.", "serverId")
    if role is Role.ADMIN and server_id is not None:
        raise BadInput("An admin key manages every server: leave the server out.", "serverId")
    secret, values = _mint(role, checked_name(name), now)
    return await stored.insert_key(db, values | {"server_id": server_id}), secret


async def create_first_keys(db: Database, now: datetime) -> tuple[str, str] | None:
    """On an empty database, make a first server and return an admin and an ingest secret."""
    admin_secret, admin = _mint(Role.ADMIN, "First admin key", now)
    ingest_secret, ingest = _mint(Role.INGEST, "First ingest key", now)
    seeded = await stored.seed_if_empty(db, FIRST_SERVER_NAME, [admin, ingest], now)
    return (admin_secret, ingest_secret) if seeded else None


def require_role(key: Key, *roles: Role) -> Key:
    if key.role not in roles:
        needed = " or ".join(roles)
        raise Forbidden(f"This needs a key with the {needed} role; yours has {key.role}.")
    return key


def ingest_server_id(key: Key) -> int:
    server_id = require_role(key, Role.INGEST).server_id
    assert server_id is not None
    return server_id


class Authenticator:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._recent: TTLCache[str, Key] = TTLCache(10_000, KEY_CACHE_SECONDS)
        self._lookups: dict[str, asyncio.Task[Key | None]] = {}

    async def authenticate(self, authorization: str | None) -> Key:
        scheme, _, secret = (authorization or "").strip().partition(" ")
        if scheme.lower() != "bearer" or not secret:
            raise Unauthenticated("Send a key in the header `Authorization: Bearer <key>`.")
        if key := self._recent.get(secret):
            return key
        # When an entry expires, all who use its key arrive here together and share one lookup.
        if secret not in self._lookups:
            lookup = asyncio.create_task(stored.find_key(self._db, _hash(secret.strip())))
            lookup.add_done_callback(lambda _: self._lookups.pop(secret))
            self._lookups[secret] = lookup
        key = await asyncio.shield(self._lookups[secret])
        if key is None or key.revoked_at:
            problem = "has been revoked" if key else "is not known"
            raise Unauthenticated(f"This key {problem}: make one with `firstcall keys create`.")
        self._recent[secret] = key
        return key

    def forget(self) -> None:
        """Make a revocation take effect in this process at once."""
        self._recent.clear()
