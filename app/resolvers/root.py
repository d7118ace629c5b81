"""The schema, put together."""

import strawberry
from graphql import GraphQLError
from strawberry.schema.config import StrawberryConfig
from strawberry.types import ExecutionContext

from app.resolvers.alerts import AlertMutations, AlertSubscriptions
from app.resolvers.caps import CapMutations
from app.resolvers.channels import ChannelMutations, ChannelQueries
from app.resolvers.documents import DocumentCache
from app.resolvers.errors import add_code
from app.resolvers.executor import Executor
from app.resolvers.feed import FeedSubscriptions
from app.resolvers.identities import DetectionMutations, IncidentSubscriptions
from app.resolvers.ingest import IngestMutations
from app.resolvers.jobs import JobMutations, JobQueries
from app.resolvers.keys import KeyMutations, KeyQueries
from app.resolvers.operation import OperationContext
from app.resolvers.servers import ServerMutations, ServerQueries
from app.schema.scalars import SCALARS


@strawberry.type(description="Everything that can be read. Needs a read or an admin key.")
class Query(ServerQueries, KeyQueries, JobQueries, ChannelQueries):
    pass


@strawberry.type(description="Sending events, and managing Firstcall.")
class Mutation(
    IngestMutations,
    ServerMutations,
    KeyMutations,
    AlertMutations,
    JobMutations,
    ChannelMutations,
    DetectionMutations,
    CapMutations,
):
    pass


@strawberry.type(description="Live events, over a websocket or SSE. Needs a read or an admin key.")
class Subscription(FeedSubscriptions, AlertSubscriptions, IncidentSubscriptions):
    pass


class _Schema(strawberry.Schema):
    def process_errors(
        self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None
    ) -> None:
        # Replaces Strawberry's logging, which would write out what the caller sent.
        for error in errors:
            add_code(error)


schema = _Schema(
    Query,
    Mutation,
    Subscription,
    execution_context_class=Executor,
    extensions=[DocumentCache, OperationContext],
    config=StrawberryConfig(scalar_map=SCALARS),
)
