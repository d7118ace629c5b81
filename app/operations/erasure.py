"""Erasing an identity by unlinking its events from it, so that no figure changes.

It goes in short steps that ingest runs between, and resumes where it was if it was interrupted.
"""

import re
import secrets
from collections.abc import Iterable
from contextlib import aclosing
from datetime import date
from typing import Any

import msgspec
from arq import ArqRedis

from app.db import erasure as stored
from app.db import tables
from app.db.admission import Ledger
from app.db.database import Database
from app.db.erasure import Erasure
from app.db.feed import forget_calls
from app.db.locks import jobs_held_off
from app.db.nightly import make_due
from app.db.redis import REDIS_FAILURES
from app.domain.caps import exact_name
from app.domain.clock import utc_now
from app.domain.errors import NotFound, Unavailable
from app.domain.evasion.evidence import Evidence, HourSession, WorstSession
from app.domain.ranges import DayRange
from app.domain.text import key_of

_EVIDENCE, _MESSAGE = tables.incidents.c.evidence, tables.deliveries.c.message


async def erase_identity(database_url: str, redis: ArqRedis, server_id: int, name: str) -> None:
    name = exact_name(name, "identity")
    # Connections of its own, with no time limit. The lease keeps jobs off half-moved sessions.
    async with aclosing(Database(database_url, 2)) as db, jobs_held_off(db, server_id):
        if earlier := await stored.unfinished(db, server_id):
            await _carry_out(db, redis, earlier, resumed=True)
        erasure = Erasure(server_id, name, f"(erased-{secrets.token_hex(8)})", secrets.randbits(63))
        found = await _carry_out(db, redis, await stored.begin(db, erasure), resumed=False)
        if not found and not (earlier and earlier.name == name):
            raise NotFound("This server holds nothing under that identity: check its spelling.")


async def _carry_out(db: Database, redis: ArqRedis, erasure: Erasure, *, resumed: bool) -> bool:
    """Says whether there was anything to erase."""
    server_id = erasure.server_id
    if erasure.identity_id:
        if not erasure.rewritten_through:
            await _rename_sessions(db, erasure)
            erasure = await stored.begin_rewriting(db, erasure)
        await stored.rewrite_events(db, erasure)
        await stored.forget_unused_model_sessions(db, server_id)
        await _rewrite_evidence(db, erasure)
        await _rewrite_messages(db, erasure)
        if resumed:
            # The nightly pass may have walked half-moved sessions in the meantime.
            await make_due(db, server_id, DayRange(date.min, utc_now().date()))
    had_caps = await stored.forget_caps(db, erasure)
    try:
        had_counters = await Ledger(redis).forget(server_id, erasure.name)
        if erasure.identity_id:
            await forget_calls(redis, server_id)
    except REDIS_FAILURES as error:
        raise Unavailable("Redis is unavailable: erase this identity again to finish.") from error
    await stored.finish(db, server_id)
    return bool(erasure.identity_id or had_caps or had_counters)


async def _rename_sessions(db: Database, erasure: Erasure) -> None:
    async def rename(keys: Iterable[int]) -> None:
        if names := {key: erasure.pseudonym + secrets.token_hex(8) for key in keys}:
            await stored.rename_sessions(db, erasure.server_id, names)

    async for keys in stored.session_keys(db, erasure):
        await rename(keys)
    # Evidence outlives the raw events that tie a session to the identity.
    own = {"server_id": erasure.server_id, "identity_id": erasure.identity_id}
    async for _, document in stored.documents(db, _EVIDENCE, **own):
        sessions = _named_sessions(msgspec.convert(document, Evidence))
        await rename(key_of(session.session_id) for session in sessions)


def _named_sessions(evidence: Evidence) -> list[HourSession | WorstSession]:
    sessions: list[HourSession | WorstSession | None] = [*evidence.sessions, evidence.worst_session]
    return [session for session in sessions if session and session.session_id]


async def _rewrite_evidence(db: Database, erasure: Erasure) -> None:
    async for row_id, document in stored.documents(db, _EVIDENCE, server_id=erasure.server_id):
        evidence = msgspec.convert(document, Evidence)
        evidence.new_identities = _without_name(evidence.new_identities, erasure)
        sessions = _named_sessions(evidence)
        keys = [key_of(session.session_id) for session in sessions]
        names = await stored.new_session_names(db, erasure.server_id, keys)
        for key, session in zip(keys, sessions, strict=True):
            session.session_id = names.get(key, session.session_id)
        if evidence != msgspec.convert(document, Evidence):
            await stored.save_document(db, _EVIDENCE, row_id, msgspec.to_builtins(evidence))


async def _rewrite_messages(db: Database, erasure: Erasure) -> None:
    as_a_word = re.compile(rf"(?<!\S){re.escape(erasure.name)}(?=[:,]?(?:\s|$))")
    async for row_id, message in stored.documents(db, _MESSAGE, server_id=erasure.server_id):
        data: dict[str, Any] = message["data"]
        incidents = [one for one in data.get("incidents", ()) if one["identity"] == erasure.name]
        if not incidents and erasure.name not in data.get("identities", ()):
            continue
        for incident in incidents:
            incident["identity"] = erasure.pseudonym
        if "identities" in data:
            data["identities"] = _without_name(data["identities"], erasure)
        message["title"] = as_a_word.sub(erasure.pseudonym, message["title"])
        message["lines"] = [as_a_word.sub(erasure.pseudonym, line) for line in message["lines"]]
        await stored.save_document(db, _MESSAGE, row_id, message)


def _without_name(names: list[str], erasure: Erasure) -> list[str]:
    return [erasure.pseudonym if name == erasure.name else name for name in names]
