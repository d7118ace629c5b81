"""What an overview costs must not grow with the number of tools."""

import asyncio
from contextlib import contextmanager

import httpx
from sqlalchemy import Engine, event

from app.settings import Settings
from app.web.application import create_app
from tests.support import model
from tests.support.api import Api, Server
from tests.support.calls import call

OVERVIEW = f"""
    nightlyAsOf totals {{ {model.FIGURES} }} previous {{ {model.FIGURES} }} deltas {{ metric }}
    calls: sparkline(metric: CALLS) {{ value }}
    rate: sparkline(metric: FIRST_CALL_RATE) {{ value }}
    latency: sparkline(metric: P95_LATENCY_MS) {{ value }}
    tools {{
        name health schemaTokens schemaCostUsd dead totals {{ {model.FIGURES} }}
        previous {{ calls }} sparkline(metric: CALLS) {{ value }}
    }}
    clients {{ name totals {{ calls }} sparkline(metric: CALLS) {{ value }} }}
    insights {{ kind message }}"""


@contextmanager
def recorded_statements():
    statements = []

    def record(connection, cursor, statement, *_):
        # A key is looked up again whenever its cache entry happens to expire.
        if "keys" not in statement:
            statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    try:
        yield statements
    finally:
        event.remove(Engine, "before_cursor_execute", record)


async def test_an_overview_takes_the_same_few_statements_for_3_tools_as_for_300(admin, shared):
    settings = Settings(database_url=shared.database_url, redis_url=shared.redis_url)
    app = create_app(settings, run_worker=False, stopping=asyncio.Event())
    counts = []
    async with app.router.lifespan_context(app) as state:

        async def with_state(scope, receive, send):
            await app(scope | {"state": state}, receive, send)

        async with httpx.AsyncClient(transport=httpx.ASGITransport(with_state)) as http:
            in_process = Api(http, "http://localhost", admin.key)
            for size in (3, 300):
                server = await admin.create_server()
                names = [f"tool-{n}" for n in range(size)]
                await server.register(dict.fromkeys(names, 400))
                await server.ingest([call(name, clientName=name[-1]) for name in names[1:]])
                with recorded_statements() as statements:
                    answer = await Server(server.id, "", in_process, None).metrics(OVERVIEW)
                assert len(answer["tools"]) == size
                counts.append(len(statements))
    assert 0 < counts[0] == counts[1] <= 12
