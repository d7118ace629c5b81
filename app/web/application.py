"""The Starlette application."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route, WebSocketRoute

from app.jobs.worker import background_worker
from app.services import Services, open_services
from app.settings import Settings
from app.web import routes
from app.web.graphql import GraphQLEndpoint
from app.web.metrics import MetricsEndpoint
from app.web.otlp import Traces
from app.web.pages import dashboard_routes
from app.web.request_log import RequestLog


def create_app(
    settings: Settings,
    stopping: asyncio.Event,
    *,
    run_worker: bool,
    companion: Callable[[Services], Coroutine[Any, Any, None]] | None = None,
) -> Starlette:
    """`settings` must hold both URLs, and the database must be migrated.

    `companion` runs beside the API for as long as that does.
    """

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async with AsyncExitStack() as stack:
            services = await stack.enter_async_context(open_services(settings, stopping))
            if run_worker:
                await stack.enter_async_context(background_worker(settings))
            if companion:
                stack.callback(asyncio.create_task(companion(services)).cancel)
            yield {"services": services}

    graphql = GraphQLEndpoint(settings.cors_origins)
    cors = CORSMiddleware(
        graphql,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Request-Id"],
    )
    replies = Counter[int]()
    return Starlette(
        routes=[
            Route("/graphql", cors if settings.cors_origins else graphql),
            WebSocketRoute("/graphql", graphql),
            Route("/v1/ingest", routes.ingest, methods=["POST"]),
            Route("/v1/traces", Traces().post, methods=["POST"]),
            Route("/metrics", MetricsEndpoint(replies).get),
            Route("/healthz", routes.healthz),
            Route("/readyz", routes.readyz),
            *dashboard_routes(),
        ],
        middleware=[Middleware(RequestLog, replies, settings.log_requests)],
        lifespan=lifespan,
    )
