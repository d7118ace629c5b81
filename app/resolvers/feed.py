"""The live feed of calls."""

from collections.abc import AsyncGenerator
from typing import Annotated

import strawberry

from app.feed.reader import FeedEvent
from app.resolvers.lookup import ServerIdArg, readable_server
from app.resolvers.subscriptions import guarded
from app.schema.context import Info
from app.schema.describe import arg, subscription
from app.schema.raw import CallFeedEvent, CallFilterArg, call_filter


@strawberry.type
class FeedSubscriptions:
    @subscription("Calls as they are committed, in any process.", CallFeedEvent)
    async def call_feed(
        self,
        info: Info,
        server_id: ServerIdArg,
        filter: CallFilterArg = None,
        after: Annotated[str | None, arg("A cursor to resume from; now by default.")] = None,
    ) -> AsyncGenerator[FeedEvent]:
        context = info.context
        server = await readable_server(context, server_id)
        return guarded(context, context.services.feed.follow(server.id, call_filter(filter), after))
