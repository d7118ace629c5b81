"""Admitting calls, and changing what is admitted."""

from collections.abc import Mapping
from datetime import datetime

from app.caps.denials import DenialCounter
from app.caps.policies import Policies
from app.db.admission import ANY_VERSION, Ledger
from app.db.caps import change_caps, change_restriction
from app.db.database import Database
from app.db.redis import REDIS_FAILURES
from app.domain.caps import TOOL_DENIED, Admission, CallRequest, Caps
from app.domain.errors import Unavailable


class Gate:
    def __init__(self, db: Database, ledger: Ledger) -> None:
        self._db = db
        self._ledger = ledger
        self._policies = Policies(db)
        self._denials = DenialCounter(db)

    async def admit(self, request: CallRequest, now: datetime) -> Admission:
        admission = await self._decide(request)
        if admission.reason:
            self._denials.add(request, admission.reason, now)
        return admission

    async def set_caps(
        self, server_id: int, identity: str, changes: Mapping[str, int | None]
    ) -> Caps:
        caps = await change_caps(self._db, server_id, identity, changes)
        await self._announce(server_id)
        return caps

    async def restrict_tool(
        self, server_id: int, tool_name: str, identities: list[str] | None
    ) -> None:
        await change_restriction(self._db, server_id, tool_name, identities)
        await self._announce(server_id)

    async def close(self) -> None:
        await self._ledger.close()
        await self._denials.close()

    async def _announce(self, server_id: int) -> None:
        self._policies.forget(server_id)
        await self._ledger.announce_change(server_id)

    async def _decide(self, request: CallRequest) -> Admission:
        policy, version = await self._policies.get(request.server_id)
        try:
            while isinstance(answer := await self._ledger.decide(request, policy, version), bytes):
                policy, _ = await self._policies.get(request.server_id, answer)
                # It has every change made before this call, so later ones need not hold it up.
                version = ANY_VERSION
        except REDIS_FAILURES as error:
            if not policy.allows(request.identity, request.tool_name):
                return TOOL_DENIED
            raise Unavailable("Redis is unavailable, so caps cannot be checked.") from error
        return answer
