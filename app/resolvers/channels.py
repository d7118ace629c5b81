"""Listing, changing and testing channels."""

from typing import Annotated

import strawberry

from app.db import channels as stored
from app.db.deliveries import retry_now
from app.delivery.checks import checked_target, new_signing_secret, smtp_problem
from app.delivery.courier import send_test
from app.domain import delivery as domain
from app.domain.delivery import ChannelKind
from app.domain.errors import BadInput
from app.domain.text import checked_name
from app.schema.channels import Channel, CreatedChannel, DeliveryAttempt
from app.schema.context import Info
from app.schema.describe import arg, resolver
from app.schema.scalars import row_id

IdArg = Annotated[strawberry.ID, arg("The channel's id.")]
UrlArg = Annotated[str | None, arg("Where to post, for every kind but EMAIL. Kept secret.")]
RecipientsArg = Annotated[list[str] | None, arg("1 to 50 addresses, for EMAIL.")]
SecretArg = Annotated[str | None, arg("For WEBHOOK: `whsec_` and 24 to 64 bytes in base64.")]


@strawberry.type
class ChannelQueries:
    @resolver("Every channel. Needs an admin key.", graphql_type=list[Channel])
    async def channels(self, info: Info) -> list[domain.Channel]:
        info.context.require_admin()
        return await stored.list_channels(info.context.db)


@strawberry.type
class ChannelMutations:
    @resolver("Make a channel. A webhook given no secret gets a new one. Needs an admin key.")
    async def create_channel(
        self,
        info: Info,
        kind: Annotated[ChannelKind, arg("How it sends.")],
        name: Annotated[str, arg("What to call it.")],
        url: UrlArg = None,
        recipients: RecipientsArg = None,
        signing_secret: SecretArg = None,
    ) -> CreatedChannel:
        context = info.context
        context.require_admin()
        values = checked_target(kind, url, recipients, signing_secret)
        needed = "recipients" if kind is ChannelKind.EMAIL else "url"
        if needed not in values:
            raise BadInput(f"{needed} is required for {kind} channels.", needed)
        if kind is ChannelKind.EMAIL and (problem := smtp_problem(context.services.settings)):
            raise BadInput(problem, "kind")
        generated = None
        if kind is ChannelKind.WEBHOOK and signing_secret is None:
            generated = values["signing_secret"] = new_signing_secret()
        values |= {"kind": kind, "name": checked_name(name), "created_at": context.now}
        channel = await stored.insert_channel(context.db, values)
        return CreatedChannel(channel=channel, signing_secret=generated)

    @resolver(
        "Change what is given, and retry waiting messages at once. Needs an admin key.",
        graphql_type=Channel,
    )
    async def update_channel(
        self,
        info: Info,
        id: IdArg,
        name: Annotated[str | None, arg("What to call it.")] = None,
        url: UrlArg = None,
        recipients: RecipientsArg = None,
        signing_secret: SecretArg = None,
    ) -> domain.Channel:
        context = info.context
        context.require_admin()
        channel = await stored.get_channel(context.db, row_id(id))
        changes = checked_target(channel.kind, url, recipients, signing_secret)
        if name is not None:
            changes["name"] = checked_name(name)
        channel = await stored.change_channel(context.db, channel.id, changes)
        await retry_now(context.db, channel.id, context.now)
        return channel

    @resolver(
        "Delete a channel and its deliveries, and take it off every server and rule."
        " Returns its id. Needs an admin key."
    )
    async def delete_channel(self, info: Info, id: IdArg) -> strawberry.ID:
        info.context.require_admin()
        await stored.delete_channel(info.context.db, row_id(id))
        return id

    @resolver(
        "Send a test now. If it arrives, waiting messages follow at once. Needs an admin key.",
        graphql_type=DeliveryAttempt,
    )
    async def test_channel(self, info: Info, id: IdArg) -> domain.Attempt:
        context = info.context
        context.require_admin()
        channel = await stored.get_channel(context.db, row_id(id))
        return await send_test(context.db, context.services.settings, channel)
