"""Messages, and the channels that carry them."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from msgspec import Struct

# What ended longer ago than this is history: recorded, but not sent.
NEWS_FOR = timedelta(hours=48)
SEND_SECONDS = 15
# Outlasts any attempt, so only a dead worker's claim runs out.
LEASE = timedelta(seconds=3 * SEND_SECONDS)
GIVE_UP_AFTER = timedelta(days=3)
KEPT_FOR = timedelta(days=90)
_FIRST_WAIT_SECONDS = 5
_LONGEST_WAIT_SECONDS = 600


class ChannelKind(StrEnum):
    WEBHOOK = "WEBHOOK"
    SLACK = "SLACK"
    DISCORD = "DISCORD"
    EMAIL = "EMAIL"


class DeliveryState(StrEnum):
    PENDING = "PENDING"
    DELIVERED = "DELIVERED"
    FAILED = "FAILED"


class Message(Struct):
    """The title and lines hold strangers' names, so every channel shows them as plain text."""

    type: str
    at: datetime
    title: str
    lines: list[str]
    # Where to look, below the public URL.
    path: str
    # The same facts for programs, as JSON values.
    data: dict[str, Any]


@dataclass(frozen=True)
class Channel:
    id: int
    name: str
    kind: ChannelKind
    url: str | None = field(repr=False)
    signing_secret: str | None = field(repr=False)
    recipients: list[str]
    created_at: datetime


@dataclass(frozen=True)
class Delivery:
    id: int
    server_id: int | None
    message_id: str
    message: Message
    state: DeliveryState
    # Counts an attempt from when it begins.
    attempt_count: int
    created_at: datetime
    next_attempt_at: datetime

    @property
    def place(self) -> int:
        return self.id


@dataclass(frozen=True)
class Attempt:
    number: int
    at: datetime
    duration_ms: float
    status: int | None
    error: str | None


@dataclass(frozen=True)
class Reply:
    """How a send ended. The error quotes neither the receiver nor the channel's secrets."""

    status: int | None = None
    error: str | None = None
    retry_after_seconds: float = 0


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(12)}"


def next_step(delivery: Delivery, reply: Reply, now: datetime) -> tuple[DeliveryState, datetime]:
    """The state after an attempt, and when the next one is due."""
    if reply.error is None:
        return DeliveryState.DELIVERED, now
    seconds_left = (delivery.created_at + GIVE_UP_AFTER - now).total_seconds()
    if seconds_left <= 0:
        return DeliveryState.FAILED, now
    backoff = min(_FIRST_WAIT_SECONDS * 2 ** (delivery.attempt_count - 1), _LONGEST_WAIT_SECONDS)
    wait = max(backoff, min(reply.retry_after_seconds, seconds_left))
    return DeliveryState.PENDING, now + timedelta(seconds=wait)
