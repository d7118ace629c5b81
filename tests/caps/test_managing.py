import pytest

from app.db.caps import identity_caps
from tests.caps.support import ADMIT, CAPS, RESTRICT, SET_CAPS, admitted, restrict, set_caps


async def test_an_omitted_cap_stays_and_null_clears(server):
    assert await set_caps(server) == (None, None, None)
    assert await set_caps(server, sessions=1, inSession=2, calls=3) == (1, 2, 3)
    assert await set_caps(server, inSession=None, calls=4) == (1, None, 4)
    assert await set_caps(server) == (1, None, 4)
    assert tuple((await server.read(f"caps {{ {CAPS} }}"))["caps"].values()) == (1, None, 4)


async def test_an_override_replaces_only_the_caps_that_it_sets(server, shared):
    listing = "capOverrides { identity caps { maxSessionsPerHour } }"
    await set_caps(server, sessions=1, inSession=1)
    assert await set_caps(server, identity="batch", sessions=2) == (2, None, None)
    assert await identity_caps(shared.db, int(server.id), "batch") == (2, 1, None)
    assert await admitted(server, "aabc", identity="batch") == [True, False, True, False]
    assert await admitted(server, "ab") == [True, False]
    assert await server.read(listing) == {
        "capOverrides": [{"identity": "batch", "caps": {"maxSessionsPerHour": 2}}]
    }
    await set_caps(server, identity="batch", sessions=None)
    assert await server.read(listing) == {"capOverrides": []}
    assert await identity_caps(shared.db, int(server.id), "batch") == (1, 1, None)


async def test_a_restriction_is_replaced_and_lifted(server):
    listing = "toolRestrictions { toolName identities }"
    await restrict(server, "drop", ["old"])
    stored = {"toolName": "drop", "identities": ["a", "b"]}
    assert await restrict(server, "drop", ["b", "a", "b"]) == stored
    assert await server.read(listing) == {"toolRestrictions": [stored]}
    assert await restrict(server, "drop", None) is None
    assert await server.read(listing) == {"toolRestrictions": []}


@pytest.mark.parametrize(
    ("query", "variables", "field"),
    [
        (SET_CAPS, {"sessions": 1, "calls": -1}, "maxCallsPerHour"),
        (SET_CAPS, {"identity": "", "sessions": 1}, "identity"),
        (RESTRICT, {"tool": "", "identities": []}, "toolName"),
        (RESTRICT, {"tool": "drop", "identities": ["x" * 257]}, "identities"),
        (ADMIT, {"tool": ""}, "toolName"),
        (ADMIT, {"tool": "search", "session": "x" * 257}, "sessionId"),
    ],
)
async def test_bad_input_names_its_field_and_changes_nothing(server, query, variables, field):
    api = server.sender if query is ADMIT else server.admin
    error = await api.error(query, id=server.id, **variables)
    assert (error["code"], error["field"]) == ("BAD_INPUT", field)
    assert await admitted(server, "ab", tool="drop") == [True, True]


async def test_each_mutation_needs_its_own_kind_of_key(server, admin):
    reader = admin.using(await admin.create_key("READ"))
    for query, other in [(ADMIT, admin), (SET_CAPS, server.sender), (RESTRICT, server.sender)]:
        for api in (reader, other):
            error = await api.error(query, id=server.id, tool="drop", identities=[])
            assert error["code"] == "FORBIDDEN"
    assert (await admin.error(SET_CAPS, id="999999"))["code"] == "NOT_FOUND"
