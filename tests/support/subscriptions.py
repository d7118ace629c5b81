"""Subscriptions over both transports. Each yields replies as `Api.reply` does."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager

from gql import Client, GraphQLRequest
from gql.transport.exceptions import TransportQueryError
from gql.transport.websockets import WebsocketsTransport


def websocket(api, **connect_args):
    """A `gql` client; entering it connects."""
    transport = WebsocketsTransport(
        api.url.replace("http", "ws", 1) + "/graphql",
        init_payload={"Authorization": f"Bearer {api.key}"},
        connect_args={"proxy": None, **connect_args},
    )
    return Client(transport=transport, execute_timeout=60)


class Subscription:
    def __init__(self, replies):
        self._replies = replies

    async def reply(self):
        """None once the server has ended the subscription."""
        async with asyncio.timeout(30):
            return await anext(self._replies, None)

    async def value(self):
        reply = await self.reply()
        assert reply and "errors" not in reply, reply
        (value,) = reply["data"].values()
        return value

    async def error(self):
        reply = await self.reply()
        assert reply and "errors" in reply, reply
        return {"message": reply["errors"][0]["message"], **reply["errors"][0]["extensions"]}


@asynccontextmanager
async def subscribe_on(session, query, **variables):
    """One of a websocket's operations. `gql` sends it when the first reply is asked for."""

    async def replies():
        request = GraphQLRequest(query, variable_values=variables)
        try:
            async with aclosing(session.subscribe(request)) as answers:
                async for data in answers:
                    yield {"data": data}
        except TransportQueryError as error:
            yield {"errors": error.errors}

    async with aclosing(replies()) as stream:
        yield Subscription(stream)


@asynccontextmanager
async def subscribe(api, query, **variables):
    async with websocket(api) as session, subscribe_on(session, query, **variables) as subscription:
        yield subscription


@asynccontextmanager
async def subscribe_sse(api, query, **variables):
    async def replies(response):
        if not response.headers["content-type"].startswith("text/event-stream"):
            yield json.loads(await response.aread())
            return
        async with aclosing(response.aiter_lines()) as lines:
            async for line in lines:
                if line.startswith("data:") and (data := line.removeprefix("data:").strip()):
                    yield json.loads(data)

    request = api.http.stream(
        "POST",
        f"{api.url}/graphql",
        json={"query": query, "variables": variables},
        headers={"authorization": f"Bearer {api.key}", "accept": "text/event-stream"},
    )
    async with request as response, aclosing(replies(response)) as stream:
        yield Subscription(stream)
