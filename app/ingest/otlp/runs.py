"""What the spans of one request say about how agent runs ended."""

from collections.abc import Sequence

import numpy as np

from app.domain.calls import TASK_RESULTS, Outcome, TaskOutcome
from app.domain.columns import Columns
from app.domain.text import keys_of, storable
from app.ingest.otlp.records import states_outcome
from app.ingest.otlp.spans import Span
from app.ingest.records import CallRecord, TaskRecord


def run_spans(stored: Sequence[tuple[Span, CallRecord | TaskRecord]]) -> Columns:
    spans = [span for span, _ in stored]
    tasks = [storable(one.id) if isinstance(one, TaskRecord) else None for _, one in stored]
    return {
        "trace_key": keys_of([span.trace_id.hex() for span in spans]),
        "span_key": keys_of([(span.trace_id + span.span_id).hex() for span in spans]),
        "parent_key": keys_of([(span.trace_id + span.parent_id).hex() for span in spans]),
        "task_key": keys_of(tasks),
        # A task is accepted on its end alone, so its start may be anything.
        "started": np.array([min(span.start_ns, span.end_ns) // 1_000 for span in spans]),
        "ended": np.array([span.end_ns // 1_000 for span in spans]),
        "result": np.array([_result(span, record) for span, record in stored], object),
    }


def _result(span: Span, record: CallRecord | TaskRecord) -> int | None:
    outcome = record.outcome.strip().upper()
    if isinstance(record, CallRecord):
        return TASK_RESULTS[TaskOutcome.RESOLVED if outcome == Outcome.OK else TaskOutcome.FAILED]
    return TASK_RESULTS[TaskOutcome(outcome)] if span.failed or states_outcome(span) else None
