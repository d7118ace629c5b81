"""Asking Firstcall whether a call may run."""

from dataclasses import dataclass
from time import monotonic
from typing import Any

import anyio
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from firstcall_mcp._api import ADMIT_CALL, CONNECTIONS, Api
from firstcall_mcp._call import Call, Outcome
from firstcall_mcp._caller import Context
from firstcall_mcp._log import warn

_ADMISSION_SECONDS = 600
_MAX_PAUSED = 10_000
_CAPS = {
    "TOO_MANY_SESSIONS": "you have opened too many sessions. Opening another will not help",
    "TOO_MANY_CALLS": "you have reached your limit of calls",
}


@dataclass(frozen=True)
class Admission:
    expires_at: float


@dataclass(frozen=True)
class Refusal:
    outcome: Outcome
    why: str

    def as_result(self, ctx: Context) -> dict[str, Any]:
        """A tool error, since clients show those to the model and may hide protocol errors."""
        content = [{"type": "text", "text": f"The tool was not run: {self.why}"}]
        is_modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
        envelope = {"resultType": "complete"} if is_modern else {}
        return {"content": content, "isError": True, **envelope}


class Gate:
    def __init__(
        self, api: Api, fail_open: bool, restricted: frozenset[str], timeout: float
    ) -> None:
        self._api, self._timeout = api, timeout
        self._fail_open, self._restricted = fail_open, restricted
        # Its own, so that busy tools cannot starve it of threads.
        self._threads = anyio.CapacityLimiter(CONNECTIONS)
        self._paused: dict[tuple[str | None, ...], Admission] = {}

    async def decide(self, ctx: Context, call: Call) -> Admission | Refusal:
        params = ctx.params or {}
        # Anyone can claim to be resuming, so only a pause seen here spares the question.
        if "inputResponses" in params or "requestState" in params:
            earlier = self._paused.pop(_key(call), None)
            if earlier and monotonic() < earlier.expires_at:
                return earlier
        return await self._ask(call) or Admission(monotonic() + _ADMISSION_SECONDS)

    def pause(self, call: Call, admission: Admission) -> None:
        self._paused[_key(call)] = admission
        if len(self._paused) > _MAX_PAUSED:
            del self._paused[next(iter(self._paused))]

    async def _ask(self, call: Call) -> Refusal | None:
        variables = {"tool": call.tool, "identity": call.identity, "session": call.session}
        try:
            with anyio.fail_after(self._timeout):
                answer = await anyio.to_thread.run_sync(
                    lambda: self._api.mutate(ADMIT_CALL, variables, self._timeout),
                    abandon_on_cancel=True,
                    limiter=self._threads,
                )
            return None if answer["allowed"] else _refusal(answer)
        except Exception as error:
            warn("Firstcall could not say whether to admit a call: %r", error)
            if self._fail_open and call.tool not in self._restricted:
                return None
            return Refusal("TOOL_ERROR", "permission could not be checked. Try again later.")


def _key(call: Call) -> tuple[str | None, ...]:
    return call.identity, call.session, call.tool, call.args_hash


def _refusal(answer: dict[str, Any]) -> Refusal:
    wait = answer["retryAfterSeconds"]
    advice = "Do not retry." if wait is None else f"Try again in {wait} seconds, not before."
    if cap := _CAPS.get(answer["reason"]):
        return Refusal("RATE_LIMITED", f"{cap}. {advice}")
    return Refusal("TOOL_ERROR", f"you are not allowed to use it. {advice}")
