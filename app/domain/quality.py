"""What a server's telemetry lacks, and which figures suffer for it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from app.domain.calls import OTHER
from app.domain.counters import Counts
from app.domain.metrics import Metric
from app.domain.notes import Note, RejectionReason
from app.domain.servers import ServerKind

# Below this, a pattern in the traffic may be chance.
_MIN_SAMPLE = 20
_NEARLY_ALL = 0.9
_DAY_SECONDS = 86_400

_NIGHTLY = (Metric.FIRST_CALL_RATE, Metric.RETRIES)
_SESSIONS = (Metric.SESSIONS, Metric.COST_PER_SESSION_USD)
_SIZES = (Metric.AVG_RESPONSE_BYTES, Metric.COST_USD, Metric.COST_PER_SESSION_USD)


class FindingKind(StrEnum):
    NO_SESSION = "NO_SESSION"
    NO_ARGS_HASH = "NO_ARGS_HASH"
    NO_SIZE = "NO_SIZE"
    NO_CLIENT = "NO_CLIENT"
    NO_IDENTITY = "NO_IDENTITY"
    ONE_CALL_SESSIONS = "ONE_CALL_SESSIONS"
    ENDLESS_SESSION = "ENDLESS_SESSION"
    DOMINANT_SESSION = "DOMINANT_SESSION"
    ONE_IDENTITY = "ONE_IDENTITY"
    NO_TASKS = "NO_TASKS"
    UNSURE_OUTCOMES = "UNSURE_OUTCOMES"
    WRONG_SERVER_KIND = "WRONG_SERVER_KIND"
    DAYS_DUE = "DAYS_DUE"
    REJECTED_ITEMS = "REJECTED_ITEMS"
    FOLDED_TOOLS = "FOLDED_TOOLS"
    FOLDED_CLIENTS = "FOLDED_CLIENTS"


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    count: int
    share: float | None
    message: str
    affects: tuple[Metric, ...]


@dataclass(frozen=True)
class DayFacts:
    """What ingest noted about the days of a range."""

    longest_session_seconds: int
    largest_session_calls: int
    lowest_identity_id: int
    highest_identity_id: int
    tasks: int


@dataclass(frozen=True)
class RejectionCount:
    reason: RejectionReason
    count: int


@dataclass(frozen=True)
class DataQuality:
    counts: Counts
    unknown_client_calls: int
    facts: DayFacts
    notes: Mapping[str, int]
    due_days: list[date]

    @property
    def calls(self) -> int:
        return self.counts.calls

    @property
    def rejections(self) -> list[RejectionCount]:
        return [
            RejectionCount(why, self.notes[why]) for why in RejectionReason if why in self.notes
        ]

    @property
    def findings(self) -> list[Finding]:
        found = [*self._missing_fields(), *self._odd_patterns(), *self._noted()]
        return [finding for finding in found if finding.count]

    def _missing_fields(self) -> Iterator[Finding]:
        def lacking(
            kind: FindingKind, having: int, field: str, effect: str, *affects: Metric
        ) -> Finding:
            count = self.calls - having
            message = f"{count:,} of {self.calls:,} calls have no {field}. {effect}"
            return Finding(kind, count, count / max(self.calls, 1), message, affects)

        yield lacking(
            FindingKind.NO_SESSION,
            self.counts.with_session,
            "sessionId",
            "They count toward no session, and are judged only if they have an identity.",
            *_NIGHTLY,
            *_SESSIONS,
        )
        yield lacking(
            FindingKind.NO_ARGS_HASH,
            self.counts.with_hash,
            "argsHash",
            "Every quick repeat of them counts as a retry, so first-call success reads low.",
            *_NIGHTLY,
        )
        yield lacking(
            FindingKind.NO_SIZE,
            self.counts.with_size,
            "responseBytes",
            "Sizes and costs leave them out.",
            *_SIZES,
        )
        yield lacking(
            FindingKind.NO_CLIENT,
            self.calls - self.unknown_client_calls,
            "clientName",
            "Figures by client list them as unknown.",
        )
        yield lacking(
            FindingKind.NO_IDENTITY,
            self.counts.with_identity,
            "identity",
            "Evasion detection cannot see them: send the authenticated user or agent.",
        )

    def _odd_patterns(self) -> Iterator[Finding]:
        counts, facts = self.counts, self.facts
        single, sessions = counts.one_call_sessions, counts.sessions
        if sessions >= _MIN_SAMPLE and single >= sessions * _NEARLY_ALL:
            yield Finding(
                FindingKind.ONE_CALL_SESSIONS,
                single,
                single / sessions,
                f"{single:,} of {sessions:,} sessions hold one call, as when each request gets a "
                "new id. No retry shows within one: send an id that lasts, or an identity.",
                (*_NIGHTLY, *_SESSIONS),
            )
        if days := facts.longest_session_seconds // _DAY_SECONDS:
            yield Finding(
                FindingKind.ENDLESS_SESSION,
                days,
                None,
                f"A session has lasted {facts.longest_session_seconds // 3_600:,} hours, so its id "
                "probably names a process. Send an id for each conversation.",
                (*_NIGHTLY, *_SESSIONS),
            )
        largest = min(facts.largest_session_calls, self.calls)
        if self.calls >= _MIN_SAMPLE and largest >= self.calls * _NEARLY_ALL:
            yield Finding(
                FindingKind.DOMINANT_SESSION,
                largest,
                largest / self.calls,
                "One session carries nearly all calls. If several callers share its id, their "
                "calls look like each other's retries.",
                (*_NIGHTLY, *_SESSIONS),
            )
        shared = facts.lowest_identity_id == facts.highest_identity_id
        if shared and counts.with_identity >= _MIN_SAMPLE:
            yield Finding(
                FindingKind.ONE_IDENTITY,
                counts.with_identity,
                counts.with_identity / self.calls,
                "Every call that has an identity has the same one, so evasion detection cannot "
                "tell callers apart. Send the user or agent, not a shared key.",
                _NIGHTLY if counts.with_session < self.calls else (),
            )
        if counts.with_identity and not facts.tasks:
            yield Finding(
                FindingKind.NO_TASKS,
                counts.with_identity,
                counts.with_identity / self.calls,
                "No task was reported, so sessions per resolved task has no baseline, and spread "
                "over new identities cannot be seen. Send each task's end with ingestTasks.",
                (),
            )

    def _noted(self) -> Iterator[Finding]:
        def noted(kind: FindingKind, count: int, message: str, *affects: Metric) -> Finding:
            return Finding(kind, count, None, message.format(f"{count:,}"), affects)

        yield noted(
            FindingKind.UNSURE_OUTCOMES,
            self.notes.get(Note.UNSURE_OUTCOMES, 0),
            "{} calls came from spans that cannot tell failures apart: a crash looks like a tool's "
            "error, as do bad arguments on the official SDK, and on FastMCP a returned error looks "
            "like success. The firstcall-mcp middleware reports the true outcome.",
            Metric.ERROR_RATE,
            Metric.FIRST_CALL_RATE,
        )
        for note, source, kind in (
            (Note.AGENT_SPANS_IGNORED, "an agent", ServerKind.AGENT),
            (Note.SERVER_SPANS_IGNORED, "an MCP server", ServerKind.MCP_SERVER),
        ):
            yield noted(
                FindingKind.WRONG_SERVER_KIND,
                0 if self.calls else self.notes.get(note, 0),
                f"No call was counted, and {{}} tool spans were ignored because they come from "
                f"{source}. Set this server's kind to {kind} with updateServer, or send them with "
                "the key of a server of that kind.",
                Metric.CALLS,
            )
        yield noted(
            FindingKind.DAYS_DUE,
            len(self.due_days),
            "Days that await the nightly pass: {}. `firstcall jobs nightly` runs it now.",
            *_NIGHTLY,
        )
        reasons = ", ".join(f"{one.count:,} {one.reason}" for one in self.rejections)
        yield noted(
            FindingKind.REJECTED_ITEMS,
            sum(one.count for one in self.rejections),
            f"{{}} items were rejected ({reasons}). The reply to each batch names them.",
            Metric.CALLS,
        )
        for note, what in ((Note.FOLDED_TOOLS, "tools"), (Note.FOLDED_CLIENTS, "clients")):
            yield noted(
                FindingKind(note),
                self.notes.get(note, 0),
                f"{{}} calls count under {OTHER} because the server has too many {what}. "
                f"Totals are right. FIRSTCALL_MAX_{what.upper()} sets the limit.",
            )
