"""`GET /metrics`."""

import asyncio
from collections import Counter

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import Request
from starlette.responses import Response

from app.access import require_role
from app.domain.errors import FirstcallError, Forbidden, Unavailable
from app.domain.servers import Role
from app.operations.metrics import PATIENCE_SECONDS, Scrape
from app.services import Services
from app.web.http import error_response, services_of


class MetricsEndpoint:
    def __init__(self, replies: Counter[int]) -> None:
        self._replies = replies
        # Keys are in PostgreSQL, so while that is down, only these may learn that it is.
        self._admitted: set[str] = set()

    async def get(self, request: Request) -> Response:
        services, scrape = services_of(request), Scrape()
        try:
            checked = await self._admit(services, request.headers.get("authorization", ""))
        except FirstcallError as error:
            return error_response(error)
        scrape.read_process(services.pipeline.pending_events, self._replies)
        await scrape.read_backends(services.db if checked else None, services.redis)
        return Response(generate_latest(scrape), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def _admit(self, services: Services, authorization: str) -> bool:
        """Raises for a key that may not scrape, and says whether the key could be checked."""
        secret = authorization.strip().rpartition(" ")[2]
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                key = await services.authenticator.authenticate(authorization)
        except (Unavailable, TimeoutError):
            if secret in self._admitted:
                return False
            raise Unavailable("PostgreSQL is unavailable, so this key cannot be checked.") from None
        except FirstcallError:
            self._admitted.discard(secret)
            raise
        if require_role(key, Role.ADMIN, Role.READ).server_id is not None:
            raise Forbidden("Metrics cover every server: use a read key that is bound to none.")
        self._admitted.add(secret)
        return True
