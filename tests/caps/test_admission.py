import asyncio
from collections import Counter
from contextlib import aclosing

import pytest
from redis.asyncio import Redis

from app.db.caps import denial_counts
from app.domain.clock import EPOCH, HOUR, utc_now
from tests.caps.support import (
    ALLOWED,
    admit,
    admitted,
    denied_for_good,
    let_pass,
    restrict,
    set_caps,
    through,
)
from tests.support.deployment import eventually


async def expect_denials(deployment, server, identity, **expected):
    async def counted():
        counts = await denial_counts(deployment.db, int(server.id), identity, EPOCH, None)
        return {one.reason: one.count for one in counts} == expected

    assert await eventually(counted)


async def test_nothing_is_capped_by_default(server):
    assert [await admit(server, session) for session in (None, *"aabcdef")] == [ALLOWED] * 8


async def test_admitted_sessions_keep_working_at_the_session_cap(server):
    await set_caps(server, sessions=2)
    assert await admitted(server, "aabcab") == [True, True, True, False, True, True]
    denial = await admit(server, "c")
    assert denial["reason"] == "TOO_MANY_SESSIONS"
    assert 3_500 < denial["retryAfterSeconds"] <= 3_600
    assert await admit(server, "c", identity="other") == ALLOWED


async def test_a_session_older_than_an_hour_works_and_takes_no_place(server, shared):
    await set_caps(server, sessions=1)
    await admit(server, "a")
    await let_pass(shared, server, 3_600)
    assert await admitted(server, "abca") == [True, True, False, True]


async def test_waiting_does_not_refill_a_session(server, shared):
    await set_caps(server, inSession=2)
    assert await admitted(server, "aaab") == [True, True, False, True]
    await let_pass(shared, server, 3_600)
    assert await admit(server, "a") == denied_for_good("TOO_MANY_CALLS")
    assert await admit(server, "a", identity="other") == ALLOWED


async def test_only_the_hourly_cap_binds_a_call_with_no_session(server):
    await set_caps(server, sessions=0, inSession=0, calls=3)
    assert await admitted(server, [None, "", None, None]) == [True, True, True, False]


async def test_the_hour_slides(server, shared):
    await set_caps(server, calls=3)
    await admitted(server, "ab")
    await let_pass(shared, server, 2_000)
    assert await admitted(server, "cd") == [True, False]
    denial = await admit(server)
    assert denial["reason"] == "TOO_MANY_CALLS"
    assert 1_500 < denial["retryAfterSeconds"] <= 1_600
    await let_pass(shared, server, 1_600)
    assert await admitted(server, "def") == [True, True, False]
    assert 1_900 < (await admit(server))["retryAfterSeconds"] <= 2_000


async def test_the_wait_covers_every_cap_and_a_lowered_one(server, shared):
    for session in ("a", "a", None):
        await admit(server, session)
        await let_pass(shared, server, 1_000)
    await set_caps(server, sessions=1, calls=1)
    denial = await admit(server, "b")
    assert denial["reason"] == "TOO_MANY_SESSIONS"
    assert 2_500 < denial["retryAfterSeconds"] <= 2_600
    await let_pass(shared, server, denial["retryAfterSeconds"])
    assert await admit(server, "b") == ALLOWED


@pytest.mark.parametrize(
    ("cap", "reason"),
    [
        ("sessions", "TOO_MANY_SESSIONS"),
        ("inSession", "TOO_MANY_CALLS"),
        ("calls", "TOO_MANY_CALLS"),
    ],
)
async def test_a_cap_of_zero_admits_nothing(server, cap, reason):
    await set_caps(server, **{cap: 0})
    assert await admit(server, "a") == denied_for_good(reason)


async def test_a_later_cap_bites_at_once_and_spares_admitted_sessions(server):
    await admitted(server, "abc")
    await set_caps(server, sessions=1, inSession=2)
    assert await admitted(server, "dabca") == [False, True, True, True, False]


async def test_a_denial_uses_up_nothing(server):
    await restrict(server, "drop", [])
    await set_caps(server, sessions=1, inSession=1, calls=2)
    assert await admitted(server, "xy", tool="drop") == [False, False]
    assert await admitted(server, ["a", "a", "b", None]) == [True, False, False, True]
    await set_caps(server, sessions=2)
    assert await admitted(server, "c") == [False]
    await set_caps(server, calls=None, inSession=2)
    assert await admitted(server, "bca") == [True, False, True]


async def test_callers_with_no_identity_share_one(server, shared):
    await set_caps(server, identity="(anonymous)", calls=1)
    answers = [await admit(server, identity=name) for name in (None, "", "(anonymous)", "named")]
    assert [answer["allowed"] for answer in answers] == [True, False, False, True]
    await expect_denials(shared, server, "(anonymous)", TOO_MANY_CALLS=2)


async def test_servers_and_lookalike_names_share_nothing(server, admin):
    for one in (server, await admin.create_server()):
        await set_caps(one, inSession=1)
        for identity, session in [("a", "b:session:c"), ("a:session:b", "c"), ("é\0", "calls")]:
            assert await admitted(one, [session] * 2, identity=identity) == [True, False]


async def test_a_restricted_tool_admits_only_those_listed(server):
    await restrict(server, "drop", ["operator"])
    assert await admit(server, tool="drop", identity="operator") == ALLOWED
    for identity in ("agent", None):
        answer = await admit(server, tool="drop", identity=identity)
        assert answer == denied_for_good("TOOL_NOT_ALLOWED")
    assert await admit(server) == ALLOWED


async def test_denials_are_counted_by_identity_hour_and_reason(server, shared):
    before = utc_now() - HOUR
    await set_caps(server, sessions=1, inSession=1)
    await restrict(server, "drop", [])
    await admitted(server, "aaabcd")
    await admit(server, tool="drop", identity="other")
    await expect_denials(shared, server, "agent", TOO_MANY_CALLS=2, TOO_MANY_SESSIONS=3)
    await expect_denials(shared, server, "other", TOOL_NOT_ALLOWED=1)
    for start, end in [(EPOCH, before), (utc_now() + HOUR, None)]:
        assert await denial_counts(shared.db, int(server.id), "agent", start, end) == []


async def test_redis_keeps_an_entry_a_second_for_an_hour(server, shared):
    for _ in range(5):
        await let_pass(shared, server, 2_000)
        await admit(server, "a")
    start = utc_now()
    await admitted(server, "a" * 30)
    seconds = (utc_now() - start).seconds + 2
    async with aclosing(Redis.from_url(shared.redis_url)) as redis:
        (window,) = await redis.keys(f"firstcall:caps:{server.id}:*:calls")
        assert await redis.zcard(window) <= 3 + seconds
        assert await redis.zscore(window, (await redis.zrange(window, 0, 0))[0]) == 3
        for key in await redis.keys(f"firstcall:caps:{server.id}:*:session:*"):
            assert 86_000 < await redis.ttl(key) <= 86_400


async def test_a_change_binds_the_next_call_in_another_process(server, second):
    elsewhere = through(second, server)
    assert await admit(elsewhere) == ALLOWED
    await set_caps(server, calls=1)
    assert (await admit(elsewhere))["reason"] == "TOO_MANY_CALLS"
    await set_caps(server, calls=None)
    assert await admit(elsewhere) == ALLOWED
    await restrict(server, "search", [])
    assert (await admit(elsewhere))["reason"] == "TOOL_NOT_ALLOWED"
    await restrict(server, "search", None)
    assert await admit(elsewhere) == ALLOWED


@pytest.mark.parametrize(
    ("cap", "session", "reason"),
    [
        ("sessions", "s{}", "TOO_MANY_SESSIONS"),
        ("inSession", "one", "TOO_MANY_CALLS"),
        ("calls", "", "TOO_MANY_CALLS"),
    ],
)
async def test_exactly_the_cap_wins_a_race(server, second, shared, cap, session, reason):
    await set_caps(server, **{cap: 137})
    processes, numbers = (server, through(second, server)), iter(range(1_000))
    reasons = Counter()

    async def race(process):
        for number in numbers:
            answer = await admit(process, session.format(number))
            reasons[answer["reason"]] += 1

    await asyncio.gather(*map(race, processes * 12))
    assert reasons == {None: 137, reason: 863}
    await expect_denials(shared, server, "agent", **{reason: 863})
