"""What integrators send, and what they are told."""

from datetime import datetime

import strawberry

from app.domain.calls import Outcome, TaskOutcome
from app.domain.notes import RejectionReason
from app.schema.describe import field, optional, publish_enum

publish_enum(
    Outcome,
    "How a call ended.",
    OK="The tool ran and reported no error.",
    BAD_ARGS="The arguments failed validation, or the tool does not exist.",
    TOOL_ERROR="The tool ran and reported an error.",
    CRASHED="The tool raised an unhandled error.",
    RATE_LIMITED="A limit refused the call.",
)
publish_enum(
    TaskOutcome,
    "How a task ended.",
    RESOLVED="The work got done.",
    FAILED="The agent tried and could not.",
    ABANDONED="The agent or its user gave up.",
)
publish_enum(
    RejectionReason,
    "Why an item was not stored.",
    MALFORMED="A field is missing or of the wrong type, or the item is of an unknown kind.",
    BAD_TIMESTAMP="The timestamp cannot be read, or has no offset.",
    IN_THE_FUTURE="The timestamp is more than 1 hour ahead.",
    TOO_OLD="The timestamp is before 2020.",
    DAY_SEALED="Cleanup has closed the item's day.",
    OUT_OF_RANGE="A number is outside its range.",
    EMPTY_TEXT="A required text is empty.",
    TEXT_TOO_LONG="A text is over 256 characters.",
)


@strawberry.input(description="One tool call. Texts hold up to 256 characters; empty is absent.")
class CallInput:
    tool_name: str = field("The tool that was called.")
    started_at: datetime = field("When the call began: from 2020 until 1 hour ahead.")
    duration_ms: float = field("How long it took, from 0 to 86,400,000.")
    outcome: Outcome = field("How it ended.")
    id: str | None = optional("Makes resending safe: one call is kept per id and startedAt.")
    session_id: str | None = optional("The conversation that the call belongs to.")
    client_name: str | None = optional("The calling application; `unknown` if absent.")
    response_bytes: int | None = optional("The size of the result.")
    is_empty: bool | None = optional("Whether an OK result held nothing.")
    args_hash: str | None = optional("A hash of the arguments. Never send the arguments.")
    identity: str | None = optional("The authenticated user or agent.")
    task_id: str | None = optional("The task that the call works toward.")
    attempt: int | None = optional("1 for a first try, 2 for the first retry, and so on.")


@strawberry.input(description="The end of one unit of an agent's work.")
class TaskInput:
    id: str = field("The `taskId` of its calls. One task is kept per id.")
    identity: str = field("The user or agent whose task it was.")
    ended_at: datetime = field("When it ended: from 2020 until 1 hour ahead.")
    outcome: TaskOutcome = field("How it ended.")


@strawberry.input(description="One call to a model. With a session it counts as a tool, `(model)`.")
class ModelCallInput:
    started_at: datetime = field("When the call began: from 2020 until 1 hour ahead.")
    input_tokens: int = field("Tokens sent.")
    output_tokens: int = field("Tokens received.")
    id: str | None = optional("Makes resending safe: one call is kept per id and startedAt.")
    identity: str | None = optional("The authenticated user or agent.")
    session_id: str | None = optional("The conversation that the call belongs to.")
    task_id: str | None = optional("The task that the call works toward.")
    model: str | None = optional("The model's name.")
    outcome: Outcome | None = optional("How it ended; OK if absent.")
    attempt: int | None = optional("1 for a first try, 2 for the first retry, and so on.")
    prompt_hash: str | None = optional("A hash of the system prompt or template. Never the prompt.")


@strawberry.input(description="A tool that the server offers.")
class ToolInput:
    name: str = field("The tool's name.")
    schema_bytes: int = field("The size of the definition that a model reads for it.")


@strawberry.type(description="An item that was not stored.")
class Rejection:
    index: int = field("Its place in the batch, from 0.")
    reason: RejectionReason = field("The kind of fault.")
    message: str = field("What is wrong with it.")
    field: str | None = field("The field at fault.")


@strawberry.type(description="What became of a batch. Accepted items are already committed.")
class IngestResult:
    accepted: int = field("Items newly stored.")
    duplicates: int = field("Items that had been stored before.")
    rejected: list[Rejection] = field("Items that were not stored.")
