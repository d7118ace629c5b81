"""Storing the events of one request."""

from collections import Counter
from typing import Any

from app.db.agent_runs import settle_tasks
from app.db.database import Database
from app.db.quality import count_notes
from app.domain.clock import utc_now
from app.domain.notes import Note
from app.domain.servers import ServerKind
from app.ingest.kinds import CALLS, MODEL_CALLS
from app.ingest.otlp.runs import run_spans
from app.ingest.otlp.selection import Selection
from app.ingest.otlp.spans import Span
from app.ingest.results import MAX_BATCH_ITEMS, Rejection
from app.ingest.screen import Items
from app.ingest.sender import Sender

_IGNORED = {
    ServerKind.MCP_SERVER: Note.AGENT_SPANS_IGNORED,
    ServerKind.AGENT: Note.SERVER_SPANS_IGNORED,
}


async def store(
    db: Database, sender: Sender, server_kind: ServerKind, selection: Selection
) -> list[Rejection]:
    """It takes several commits. If one fails the exporter sends all again, which is safe."""
    rejected = (await sender.ingest(CALLS, Items([], rejected=selection.rejected))).rejected
    notes = Counter[str]()
    of_runs: list[tuple[Span, Any]] = []
    for (kind, unsure), events in selection.events.items():
        # An exporter drops a batch that is refused as too large, so it is split here instead.
        for start in range(0, len(events), MAX_BATCH_ITEMS):
            spans, records = zip(*events[start : start + MAX_BATCH_ITEMS], strict=True)
            result = await sender.ingest(kind, Items([*records], [span.index for span in spans]))
            rejected += result.rejected
            notes[Note.UNSURE_OUTCOMES] += result.accepted * unsure
        if server_kind is ServerKind.AGENT and kind is not MODEL_CALLS:
            of_runs += events

    bad = {rejection.index for rejection in rejected}
    if stored := [event for event in of_runs if event[0].index not in bad]:
        await settle_tasks(db, sender.server_id, run_spans(stored))
    if not any(kind is CALLS for kind, _ in selection.events):
        notes[_IGNORED[server_kind]] = selection.other_calls
    if counted := +notes:
        await count_notes(db, sender.server_id, utc_now().date(), counted)
    return sorted(rejected, key=lambda rejection: rejection.index)
