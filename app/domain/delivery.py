"""Messages, and the channels that carry them."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from msgspec import Struct

# What ended longer ago than this is history: recorded, but not sent.
NEWS_FOR = timedelta(hours=48)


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
