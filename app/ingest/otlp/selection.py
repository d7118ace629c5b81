"""Which spans are events. One tool call makes several spans, so the server's kind picks one."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from app.domain.servers import ServerKind
from app.ingest.kinds import CALLS, MODEL_CALLS, TASKS, EventKind
from app.ingest.otlp import records
from app.ingest.otlp.spans import SERVER, Decoded, Span, malformed
from app.ingest.results import Rejection

_Reading = tuple[EventKind, Callable[[Span], Any]]
_CALL: _Reading = (CALLS, records.call_of)
_AGENT_OPERATIONS: dict[str | None, _Reading] = {
    "execute_tool": _CALL,
    "invoke_agent": (TASKS, records.task_of),
    **dict.fromkeys(
        ("chat", "text_completion", "generate_content"), (MODEL_CALLS, records.model_call_of)
    ),
}
# Both report a crash as a tool's error. The first does so for bad arguments too, and on the second
# a returned error looks like success.
_UNSURE_SCOPES = ("mcp-python-sdk", "fastmcp")


@dataclass
class Selection:
    rejected: list[Rejection]
    # By kind of event, and by whether their outcomes are unsure.
    events: dict[tuple[EventKind, bool], list[tuple[Span, Any]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    # Spans that would be calls on a server of the other kind.
    other_calls: int = 0


def select(decoded: Decoded, server_kind: ServerKind) -> Selection:
    selection, is_agent = Selection(list(decoded.rejected)), server_kind is ServerKind.AGENT
    for span in decoded.spans:
        reading: _Reading | None
        if method := span.attributes.get("mcp.method.name"):
            reading = _CALL if method == "tools/call" and span.kind == SERVER else None
        else:
            reading = _AGENT_OPERATIONS.get(span.attributes.get("gen_ai.operation.name"))
        if reading is None:
            continue
        kind, read = reading
        if is_agent == bool(method):
            selection.other_calls += kind is CALLS
            continue
        try:
            record = read(span)
        except records.BadSpan as error:
            selection.rejected.append(malformed(span.index, str(error)))
        else:
            unsure = span.scope in _UNSURE_SCOPES and not records.states_outcome(span)
            selection.events[kind, unsure and kind is CALLS].append((span, record))
    return selection
