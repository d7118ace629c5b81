"""What a sender is told about a batch."""

from dataclasses import dataclass, field

from app.domain.errors import LimitExceeded
from app.domain.notes import RejectionReason

MAX_BATCH_ITEMS = 5_000


@dataclass(frozen=True)
class Rejection:
    index: int
    field: str | None
    reason: RejectionReason
    message: str


@dataclass
class IngestResult:
    accepted: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)


def check_batch_size(count: int) -> None:
    if count > MAX_BATCH_ITEMS:
        raise LimitExceeded(
            f"The batch has {count:,} items; send at most {MAX_BATCH_ITEMS:,} at a time."
        )
