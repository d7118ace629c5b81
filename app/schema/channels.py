"""Channels, and the record of what was sent over them."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated

import msgspec
import strawberry
from yarl import URL

from app.db import deliveries as stored
from app.domain import delivery as domain
from app.domain.delivery import ChannelKind, DeliveryState
from app.schema.arguments import AfterArg, FirstArg
from app.schema.context import Info
from app.schema.describe import arg, field, publish_enum, resolver
from app.schema.paging import Page, connection, paged

publish_enum(
    ChannelKind,
    "How a channel sends.",
    WEBHOOK="JSON, signed as Standard Webhooks specifies.",
    SLACK="A Slack incoming webhook.",
    DISCORD="A Discord webhook.",
    EMAIL="Mail, through the server in FIRSTCALL_SMTP_URL.",
)
publish_enum(
    DeliveryState,
    "How far a delivery has come.",
    PENDING="Waiting for its turn or its next attempt.",
    DELIVERED="The receiver took it.",
    FAILED="Given up: after 3 days, or after one attempt for a test.",
)

_PLACE = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


@dataclass(frozen=True)
class _Listed(domain.Delivery):
    # The attempts of a whole page are read in one statement.
    page_ids: tuple[int, ...]


@strawberry.type(description="One try at sending a message.")
class DeliveryAttempt:
    number: int = field("Counts from 1. A gap is an attempt whose worker was stopped.")
    at: datetime = field("When it began.")
    duration_ms: float = field("How long it took.")
    status: int | None = field("The HTTP status or SMTP code; null if there was no answer.")
    error: str | None = field("Why it failed; null if the message was taken.")


@strawberry.type(description="One message for one channel.")
class Delivery:
    id: strawberry.ID = field("Its id.")
    server_id: strawberry.ID | None = field("The server that it is about; null for a test.")
    message_id: str = field("The id that the receiver sees, the same in every attempt.")
    state: DeliveryState = field("How far it has come.")
    attempt_count: int = field("How many attempts have begun.")
    created_at: datetime = field("When it was queued.")

    @resolver("The kind of message, as a webhook's `type` gives it.")
    @staticmethod
    def type(delivery: strawberry.Parent[_Listed]) -> str:
        return delivery.message.type

    @resolver("The message's title.")
    @staticmethod
    def title(delivery: strawberry.Parent[_Listed]) -> str:
        return delivery.message.title

    @resolver("The earliest time of its next attempt; null once it is finished.")
    @staticmethod
    def next_attempt_at(delivery: strawberry.Parent[_Listed]) -> datetime | None:
        return delivery.next_attempt_at if delivery.state is DeliveryState.PENDING else None

    @resolver("Its finished attempts, oldest first.", graphql_type=list[DeliveryAttempt])
    @staticmethod
    async def attempts(delivery: strawberry.Parent[_Listed], info: Info) -> list[domain.Attempt]:
        return (await info.context.loaders.once(stored.attempts_of, delivery.page_ids))[delivery.id]


DeliveryConnection = connection(Delivery, "A page of deliveries.")


@strawberry.type(description="Somewhere to send messages. Its URL and secret are never shown.")
class Channel:
    id: strawberry.ID = field("Its id.")
    name: str = field("What it is called.")
    kind: ChannelKind = field("How it sends.")
    recipients: list[str] = field("Who gets its mail; empty for other kinds.")
    created_at: datetime = field("When it was created.")

    @resolver("The host of its URL; null for email.")
    @staticmethod
    def host(channel: strawberry.Parent[domain.Channel]) -> str | None:
        return URL(channel.url).host if channel.url else None

    @resolver("Its deliveries of the last 90 days, newest first.", graphql_type=DeliveryConnection)
    @staticmethod
    async def deliveries(
        channel: strawberry.Parent[domain.Channel],
        info: Info,
        first: FirstArg = 50,
        after: AfterArg = None,
        state: Annotated[DeliveryState | None, arg("Only those in this state.")] = None,
    ) -> Page:
        read = partial(stored.newest_deliveries, info.context.db, channel.id, state)
        page = await paged(read, first, after, _PLACE)
        ids = tuple(node.id for node in page.nodes)
        return Page([_Listed(**vars(node), page_ids=ids) for node in page.nodes], page.page_info)


@strawberry.type(description="A new channel, with the only sight of a generated secret.")
class CreatedChannel:
    channel: domain.Channel = field("The channel.", graphql_type=Channel)
    signing_secret: str | None = field("Verifies a webhook's messages; null unless generated.")
