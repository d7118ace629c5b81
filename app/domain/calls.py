"""What a tool call can come to, and the names that stand in for missing ones."""

from enum import IntEnum, StrEnum

UNKNOWN_CLIENT = "unknown"
OTHER = "(other)"

# Stored calls have no NULLs, so that every row has one width and moves as an array.
ABSENT = 0
NO_SIZE = -1


class Outcome(StrEnum):
    OK = "OK"
    BAD_ARGS = "BAD_ARGS"
    TOOL_ERROR = "TOOL_ERROR"
    CRASHED = "CRASHED"
    RATE_LIMITED = "RATE_LIMITED"


class TaskOutcome(StrEnum):
    RESOLVED = "RESOLVED"
    FAILED = "FAILED"
    ABANDONED = "ABANDONED"


TASK_RESULTS = {outcome: code for code, outcome in enumerate(TaskOutcome)}


class Result(IntEnum):
    """The stored form of an outcome, with an empty OK told apart."""

    OK = 0
    EMPTY = 1
    BAD_ARGS = 2
    TOOL_ERROR = 3
    CRASHED = 4
    RATE_LIMITED = 5

    @property
    def outcome(self) -> Outcome:
        return Outcome.OK if self is Result.EMPTY else Outcome[self.name]
