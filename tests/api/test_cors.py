"""Which pages a browser lets call the API."""

import pytest
from gql import GraphQLRequest
from gql.transport.exceptions import TransportConnectionFailed

from tests.support.subscriptions import websocket

LISTED, UNLISTED = "https://dashboard.example", "https://dashboard.example.org"
ALLOW_ORIGIN = "access-control-allow-origin"
QUERY = {"query": "{ __typename }"}


@pytest.fixture(scope="module")
async def listing(shared, admin):
    async with shared.serve(cors_origins=f"http://localhost:5173, {LISTED}") as api:
        yield api


async def preflight(api, origin):
    headers = {
        "origin": origin,
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization, content-type",
    }
    return await api.http.options(f"{api.url}/graphql", headers=headers)


async def test_an_origin_is_allowed_only_if_listed(admin, listing):
    for api, origin in ((admin, LISTED), (listing, UNLISTED)):
        assert ALLOW_ORIGIN not in (await preflight(api, origin)).headers
        assert ALLOW_ORIGIN not in (await api.post("/graphql", QUERY, origin=origin)).headers


async def test_a_preflight_needs_no_key(listing):
    response = await preflight(listing, LISTED)
    assert response.is_success
    assert response.headers[ALLOW_ORIGIN] == LISTED
    assert "authorization" in response.headers["access-control-allow-headers"].lower()
    assert "access-control-allow-credentials" not in response.headers


async def test_answers_and_errors_carry_the_headers(listing):
    responses = [
        await api.post("/graphql", body, origin=LISTED)
        for api, body in (
            (listing, QUERY),
            (listing.using(None), QUERY),
            (listing, {"query": "{ nope }"}),
            (listing, b"{"),
        )
    ]
    assert ["errors" in response.json() for response in responses] == [False, True, True, True]
    for response in responses:
        assert response.headers[ALLOW_ORIGIN] == LISTED
        assert "retry-after" in response.headers["access-control-expose-headers"].lower()


@pytest.mark.parametrize("origin", [LISTED, None, "own"])
async def test_a_websocket_opens_from_a_listed_origin_its_own_or_none(listing, origin):
    async with websocket(listing, origin=listing.url if origin == "own" else origin) as session:
        assert await session.execute(GraphQLRequest(QUERY["query"])) == {"__typename": "Query"}


async def test_a_websocket_from_another_origin_is_refused(admin, listing):
    for api, origin in ((admin, LISTED), (listing, UNLISTED)):
        with pytest.raises(TransportConnectionFailed) as refusal:
            await websocket(api, origin=origin).connect_async()
        assert refusal.value.__cause__.response.status_code == 403
