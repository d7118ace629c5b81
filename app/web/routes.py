"""The plain HTTP routes."""

from starlette.requests import Request
from starlette.responses import Response

from app.db.migrate import is_migrated
from app.domain.errors import Unavailable
from app.ingest import mcpulse
from app.web.http import body_share, error_response, json_response, read_body, services_of


async def ingest(request: Request) -> Response:
    services = services_of(request)
    try:
        key = await services.authenticator.authenticate(request.headers.get("authorization"))
        sender = services.sender(key)
        with body_share() as share:
            result = await mcpulse.ingest_batch(sender, await read_body(request, share))
    except Exception as error:
        return error_response(error)
    return json_response(result, 202)


async def healthz(request: Request) -> Response:
    return json_response({"status": "ok"})


async def readyz(request: Request) -> Response:
    try:
        if not await is_migrated(services_of(request).db):
            raise Unavailable("The database is not migrated to this version.")
    except Unavailable as error:
        return error_response(error)
    return json_response({"status": "ready"})
