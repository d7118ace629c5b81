"""What ingest counts for the operator: what it rejected, folded, ignored or cannot be sure of."""

from enum import StrEnum


class RejectionReason(StrEnum):
    MALFORMED = "MALFORMED"
    BAD_TIMESTAMP = "BAD_TIMESTAMP"
    IN_THE_FUTURE = "IN_THE_FUTURE"
    TOO_OLD = "TOO_OLD"
    DAY_SEALED = "DAY_SEALED"
    OUT_OF_RANGE = "OUT_OF_RANGE"
    EMPTY_TEXT = "EMPTY_TEXT"
    TEXT_TOO_LONG = "TEXT_TOO_LONG"


class Note(StrEnum):
    FOLDED_TOOLS = "FOLDED_TOOLS"
    FOLDED_CLIENTS = "FOLDED_CLIENTS"
    UNSURE_OUTCOMES = "UNSURE_OUTCOMES"
    AGENT_SPANS_IGNORED = "AGENT_SPANS_IGNORED"
    SERVER_SPANS_IGNORED = "SERVER_SPANS_IGNORED"
