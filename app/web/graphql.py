"""GraphQL over HTTP and websockets."""

from typing import Any

import msgspec
from cross_web import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import GRAPHQL_SSE_PROTOCOL, GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types.unset import UNSET, UnsetType

from app.domain.errors import BadInput, LimitExceeded, Unauthenticated
from app.ingest.decoding import check_value_count, decode_json, most_values
from app.resolvers.limits import check_query_length
from app.resolvers.operation import Caller
from app.resolvers.prepared import PreparedRequest
from app.resolvers.root import schema
from app.web.http import body_share, error_response, read_body, services_of, set_status
from app.web.room import Share

_BYTES_PER_VALUE = 50


class _LimitedRequest(Request):
    def __init__(self, scope: Scope, receive: Receive, share: Share) -> None:
        super().__init__(scope, receive)
        self.share = share

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            self._body = await read_body(self, self.share)
            check_value_count(self._body)
        return self._body

    def forget_body(self) -> None:
        """Once it is decoded, so that it does not wait for the commit too."""
        self._body = b""


class GraphQLEndpoint(GraphQL[Caller, None]):
    def __init__(self, allowed_origins: list[str]) -> None:
        super().__init__(
            schema,
            graphql_ide=None,
            subscription_protocols=[GRAPHQL_TRANSPORT_WS_PROTOCOL, GRAPHQL_SSE_PROTOCOL],
            max_subscriptions_per_connection=1_000,
            allowed_origins=allowed_origins,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await super().__call__(scope, receive, send)
            return
        try:
            with body_share() as share:
                response = await self._respond(_LimitedRequest(scope, receive, share))
        except HTTPException as error:
            response = error_response(BadInput(f"{error.reason.rstrip('.')}.", "query"))
            response.status_code = error.status_code
        except Exception as error:
            response = error_response(error)
            if isinstance(error, Unauthenticated):
                # GraphQL clients read codes from a 200, and treat a 401 as a transport failure.
                response.status_code = 200
        await response(scope, receive, send)

    async def _respond(self, request: _LimitedRequest) -> Response:
        caller = await self.get_context(request, None)
        # Before the body is read, so that a stranger can make us do no work.
        await caller.authenticate()
        headers = request.headers
        plain_json = headers.get("content-type", "").startswith("application/json")
        plain = (
            request.method == "POST"
            and plain_json
            and "event-stream" not in headers.get("accept", "")
        )
        if plain and (prepared := PreparedRequest.of(await request.body())):
            request.forget_body()
            return self.create_response(await prepared.run(await caller.new_context()), None)
        # The ordinary path keeps all that it decodes, wanted or not.
        body = await request.body()
        request.share.resize(len(body) + most_values(body) * _BYTES_PER_VALUE)
        return await self.run(request, caller)

    async def get_context(self, request: Request | WebSocket, response: object) -> Caller:
        return Caller(services_of(request), request.headers.get("authorization"))

    async def on_ws_connect(self, context: Caller) -> UnsetType:
        try:
            await context.authenticate()
        except Unauthenticated:
            raise ConnectionRejectionError from None
        return UNSET  # type: ignore[no-any-return]

    def create_response(self, response_data: Any, sub_response: object) -> Response:
        response = Response(msgspec.json.encode(response_data), media_type="application/json")
        if response_data["data"] is None:
            # Senders decide whether to retry by the status.
            for error in response_data.get("errors", ()):
                if "retryAfterSeconds" in error["extensions"]:
                    return set_status(response, error["extensions"])
        return response

    def parse_json(self, data: str | bytes) -> Any:
        decoded = decode_json(data)
        if isinstance(decoded, dict) and isinstance(query := decoded.get("query"), str):
            check_query_length(query)
        return decoded

    def decode_json(self, data: str | bytes) -> object:
        try:
            return decode_json(data)
        except (BadInput, LimitExceeded) as error:
            raise ValueError from error

    def encode_json(self, data: object) -> str:
        # As text, because graphql-transport-ws allows no binary frames.
        return msgspec.json.encode(data).decode()
