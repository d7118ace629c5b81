"""`POST /v1/traces`: OTLP over HTTP."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cachetools import TTLCache
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc import code_pb2  # type: ignore[import-untyped]
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.requests import Request
from starlette.responses import Response

from app.access import KEY_CACHE_SECONDS, ingest_server_id
from app.db.database import Database
from app.db.servers import get_server
from app.domain.servers import ServerKind
from app.ingest.otlp import from_json, from_protobuf
from app.ingest.otlp.receiver import store
from app.ingest.otlp.selection import Selection, select
from app.ingest.otlp.spans import Decoded
from app.ingest.results import Rejection
from app.resolvers.errors import explain
from app.web.http import body_share, read_body, services_of, set_status
from app.web.room import Share

# A larger body is read in a thread, so that other requests are answered meanwhile.
_MAX_INLINE_BYTES = 2**20
# Spans stay decoded beside the body until the reply.
_DECODED_WEIGHT = 3
_REJECTIONS_NAMED = 5
_RPC_CODES = {
    "BAD_INPUT": code_pb2.INVALID_ARGUMENT,
    "UNAUTHENTICATED": code_pb2.UNAUTHENTICATED,
    "FORBIDDEN": code_pb2.PERMISSION_DENIED,
    "NOT_FOUND": code_pb2.NOT_FOUND,
    "LIMIT_EXCEEDED": code_pb2.RESOURCE_EXHAUSTED,
    "INTERNAL": code_pb2.INTERNAL,
    "UNAVAILABLE": code_pb2.UNAVAILABLE,
}


@dataclass(frozen=True)
class _Encoding:
    media_type: str
    decode: Callable[[bytes], Decoded]
    encode: Callable[[Any], bytes | str]

    def reply(self, message: Message, status: int = 200) -> Response:
        return Response(self.encode(message), status, media_type=self.media_type)


_JSON = _Encoding("application/json", from_json.decode, MessageToJson)
_PROTOBUF = _Encoding(
    "application/x-protobuf", from_protobuf.decode, lambda message: message.SerializeToString()
)
_ENCODINGS = {encoding.media_type: encoding for encoding in (_PROTOBUF, _JSON)}


class Traces:
    def __init__(self) -> None:
        self._kinds: TTLCache[int, ServerKind] = TTLCache(10_000, KEY_CACHE_SECONDS)

    async def post(self, request: Request) -> Response:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if not (encoding := _ENCODINGS.get(media_type)):
            message = f"Content-Type must be {' or '.join(_ENCODINGS)}."
            return _JSON.reply(Status(code=code_pb2.INVALID_ARGUMENT, message=message), 415)
        try:
            with body_share() as share:
                rejected = await self._receive(request, encoding, share)
        except Exception as error:
            message, extensions = explain(error)
            status = Status(code=_RPC_CODES[extensions["code"]], message=message)
            return set_status(encoding.reply(status), extensions)
        return encoding.reply(_success(rejected))

    async def _receive(
        self, request: Request, encoding: _Encoding, share: Share
    ) -> list[Rejection]:
        services = services_of(request)
        key = await services.authenticator.authenticate(request.headers.get("authorization"))
        kind = await self._kind(services.db, ingest_server_id(key))
        body = await read_body(request, share)
        share.resize(len(body) * _DECODED_WEIGHT)

        def read() -> Selection:
            return select(encoding.decode(body), kind)

        selection = read() if len(body) <= _MAX_INLINE_BYTES else await asyncio.to_thread(read)
        # Paid for at once: part by part, the first could use up the allowance on every retry.
        events = sum(map(len, selection.events.values())) + len(selection.rejected)
        await services.limiter.spend(key, events)
        prepaid = services.sender(replace(key, events_per_minute=None))
        return await store(services.db, prepaid, kind, selection)

    async def _kind(self, db: Database, server_id: int) -> ServerKind:
        if not (kind := self._kinds.get(server_id)):
            kind = self._kinds[server_id] = (await get_server(db, server_id)).kind
        return kind


def _success(rejected: Sequence[Rejection]) -> ExportTraceServiceResponse:
    reply = ExportTraceServiceResponse()
    if rejected:
        reply.partial_success.rejected_spans = len(rejected)
        reply.partial_success.error_message = " ".join(
            f"Span {one.index}: {one.message}" for one in rejected[:_REJECTIONS_NAMED]
        )
    return reply
