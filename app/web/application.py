"""The Starlette application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route, WebSocketRoute

from app.jobs.worker import background_worker
from app.services import open_services
from app.settings import Settings
from app.web import routes
from app.web.graphql import GraphQLEndpoint
from app.web.otlp import Traces


def create_app(settings: Settings, stopping: asyncio.Event, *, run_worker: bool) -> Starlette:
    """`settings` must hold both URLs, and the database must be migrated."""

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async with AsyncExitStack() as stack:
            services = await stack.enter_async_context(open_services(settings, stopping))
            if run_worker:
                await stack.enter_async_context(background_worker(settings))
            yield {"services": services}

    graphql = GraphQLEndpoint(settings.cors_origins)
    cors = CORSMiddleware(
        graphql,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After"],
    )
    return Starlette(
        routes=[
            Route("/graphql", cors if settings.cors_origins else graphql),
            WebSocketRoute("/graphql", graphql),
            Route("/v1/ingest", routes.ingest, methods=["POST"]),
            Route("/v1/traces", Traces().post, methods=["POST"]),
            Route("/healthz", routes.healthz),
            Route("/readyz", routes.readyz),
        ],
        lifespan=lifespan,
    )
