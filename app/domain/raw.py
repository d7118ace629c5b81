"""Single calls and sessions, as pages and the live feed show them."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from msgspec import Struct

from app.domain.calls import ABSENT, NO_SIZE, Outcome, Result
from app.domain.clock import from_micros
from app.domain.sequences import Miss, judge

_OUTCOMES = [result.outcome for result in Result]


class Call(Struct, gc=False):
    server_id: int
    arrival: int
    started_us: int
    tool_name: str
    client_name: str
    session_name: str | None
    identity_name: str | None
    duration_ms: float
    result: int
    size: int
    attempt_number: int
    args_key: int
    # Known only where the call is shown within its session.
    retried: bool | None = None
    miss: Miss | None = None

    @property
    def id(self) -> str:
        return f"{self.server_id}-{self.arrival}"

    @property
    def place(self) -> tuple[int, int]:
        return self.started_us, self.arrival

    @property
    def started_at(self) -> datetime:
        return from_micros(self.started_us)

    @property
    def outcome(self) -> Outcome:
        return _OUTCOMES[self.result]

    @property
    def is_empty(self) -> bool:
        return self.result == Result.EMPTY

    @property
    def session_id(self) -> str | None:
        return self.session_name or None

    @property
    def identity(self) -> str | None:
        return self.identity_name or None

    @property
    def response_bytes(self) -> int | None:
        return None if self.size == NO_SIZE else self.size

    @property
    def attempt(self) -> int | None:
        return self.attempt_number or None

    @property
    def args_fingerprint(self) -> str | None:
        return None if self.args_key == ABSENT else f"{self.args_key % 2**48:012x}"


@dataclass(frozen=True)
class CallFilter:
    """An empty list or text is no filter."""

    tools: tuple[str, ...] = ()
    clients: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    session_id: str = ""
    identity: str = ""

    @property
    def results(self) -> list[Result]:
        return [result for result in Result if result.outcome in self.outcomes]

    def keep(self, calls: list[Call]) -> list[Call]:
        for wanted, attribute in (
            ({self.session_id} - {""}, "session_name"),
            ({self.identity} - {""}, "identity_name"),
            (set(self.tools), "tool_name"),
            (set(self.clients), "client_name"),
            (set(self.results), "result"),
        ):
            if wanted:
                calls = [call for call in calls if getattr(call, attribute) in wanted]
        return calls


@dataclass(frozen=True)
class Session:
    server_id: int
    key: int
    started_us: int
    session_id: str
    last_call_at: datetime
    call_count: int
    client_name: str
    identity: str | None

    @property
    def id(self) -> str:
        return f"{self.server_id}-{self.key % 2**64:x}"

    @property
    def place(self) -> tuple[int, int]:
        return self.started_us, self.key

    @property
    def started_at(self) -> datetime:
        return from_micros(self.started_us)


def mark_retries(calls: list[Call]) -> None:
    """Judge one session's calls, in order, by the nightly pass's own rule."""
    if not calls:
        return
    retried, misses = judge(
        {
            "sequence": np.ones(len(calls), np.int64),
            "tool_id": np.unique([call.tool_name for call in calls], return_inverse=True)[1],
            "started_at": np.array([call.started_us for call in calls]),
            "duration_ms": np.array([call.duration_ms for call in calls]),
            "result": np.array([call.result for call in calls]),
            "args_key": np.array([call.args_key for call in calls]),
        }
    )
    for call, was_retried, miss in zip(calls, retried.tolist(), misses.tolist(), strict=True):
        call.retried, call.miss = was_retried, Miss(miss) if miss else None
