"""All that is kept of a call."""

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, Literal

Outcome = Literal["OK", "BAD_ARGS", "TOOL_ERROR", "CRASHED", "RATE_LIMITED"]
_MAX_TEXT = 256


def text(value: object) -> str | None:
    """A name that Firstcall will take. Long ones are cut so that they stay distinct."""
    if not isinstance(value, str) or not value:
        return None
    if len(value) <= _MAX_TEXT:
        return value
    digest = sha256(value.encode(errors="surrogatepass")).hexdigest()[:16]
    return value[: _MAX_TEXT - len(digest)] + digest


@dataclass(slots=True)
class Call:
    tool: str
    started_at: float
    identity: str | None
    args_hash: str | None = None
    client: str | None = None
    session: str | None = None
    task: str | None = None
    attempt: int | None = None
    seconds: float = 0
    outcome: Outcome = "OK"
    size: int | None = None
    is_empty: bool | None = None

    def as_input(self, id: str) -> dict[str, Any]:
        return {
            "id": id,
            "toolName": self.tool,
            "startedAt": datetime.fromtimestamp(self.started_at, UTC).isoformat(),
            "durationMs": min(round(self.seconds * 1e6) / 1e3, 86_400_000),
            "outcome": self.outcome,
            "sessionId": self.session,
            "clientName": self.client,
            "responseBytes": self.size,
            "isEmpty": self.is_empty,
            "argsHash": self.args_hash,
            "identity": self.identity,
            "taskId": self.task,
            "attempt": self.attempt,
        }
