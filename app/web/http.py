"""Reading bodies within their limit, and answering with JSON."""

import gzip
import io
import zlib
from typing import Any

import msgspec
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from app.domain.errors import BadInput, LimitExceeded
from app.resolvers.errors import explain
from app.services import Services
from app.web.room import Room, Share

MAX_BODY_BYTES = 16 * 2**20
_GUNZIP_STEP_BYTES = 2**18
_BODIES = Room(32 * 2**20, kept_for_small=8 * 2**20)
_STATUS = {
    "BAD_INPUT": 400,
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "LIMIT_EXCEEDED": 413,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
}


def services_of(connection: HTTPConnection) -> Services:
    services: Services = connection.scope["state"]["services"]
    return services


def body_share() -> Share:
    """Hold it until the reply is ready: what a body decodes to lives that long."""
    return Share(_BODIES)


async def read_body(request: Request, share: Share) -> bytes:
    encoding = request.headers.get("content-encoding", "").lower()
    if encoding not in ("", "identity", "gzip"):
        raise BadInput("Content-Encoding must be gzip or absent.", "Content-Encoding")
    _check_size(int(request.headers.get("content-length", 0)))
    # Closing frees the bytes at once, even if an error keeps this frame.
    with io.BytesIO() as received:
        while await _receive_chunk(request, received, share):
            pass
        return _gunzip(received, share) if encoding == "gzip" else received.getvalue()


async def _receive_chunk(request: Request, body: io.BytesIO, share: Share) -> bool:
    """Whether more follow. `request.stream()` would keep each chunk while it waits for the next."""
    message = await request.receive()
    if message["type"] == "http.disconnect":
        raise BadInput("The connection closed before the whole body had arrived.")
    _append(body, message["body"], share)
    return bool(message["more_body"])


def _gunzip(packed: io.BytesIO, share: Share) -> bytes:
    packed.seek(0)
    try:
        with gzip.GzipFile(fileobj=packed, mode="rb") as source, io.BytesIO() as plain:
            while chunk := source.read(_GUNZIP_STEP_BYTES):
                _append(plain, chunk, share)
            return plain.getvalue()
    except (OSError, EOFError, zlib.error):
        raise BadInput("The body is not valid gzip, although Content-Encoding says so.") from None


def _append(body: io.BytesIO, chunk: bytes, share: Share) -> None:
    """Room is taken as bytes arrive, so a body that is only promised keeps nobody out."""
    _check_size(size := body.tell() + len(chunk))
    share.resize(size)
    body.write(chunk)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise LimitExceeded(f"The body is over {MAX_BODY_BYTES >> 20} MiB: send smaller batches.")


def json_response(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def set_status(response: Response, extensions: dict[str, Any]) -> Response:
    """Say in HTTP what an error's extensions say."""
    response.status_code = _STATUS[extensions["code"]]
    if "retryAfterSeconds" in extensions:
        response.headers["Retry-After"] = str(extensions["retryAfterSeconds"])
        if extensions["code"] == "LIMIT_EXCEEDED":
            response.status_code = 429
    return response


def error_response(error: Exception) -> Response:
    """Every route fails in GraphQL's shape, so that a client needs one parser."""
    message, extensions = explain(error)
    response = json_response({"errors": [{"message": message, "extensions": extensions}]})
    return set_status(response, extensions)
