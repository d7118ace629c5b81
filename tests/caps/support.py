from contextlib import aclosing

from redis.asyncio import Redis

from tests.support.api import Server

CAPS = "maxSessionsPerHour maxCallsPerSession maxCallsPerHour"
ADMIT = """mutation ($tool: String!, $identity: String, $session: String) {
    admitCall(toolName: $tool, identity: $identity, sessionId: $session) {
        allowed reason retryAfterSeconds } }"""
SET_CAPS = f"""mutation ($id: ID!, $identity: String, $sessions: Int, $inSession: Int, $calls: Int)
    {{ setCaps(serverId: $id, identity: $identity, maxSessionsPerHour: $sessions,
        maxCallsPerSession: $inSession, maxCallsPerHour: $calls) {{ {CAPS} }} }}"""
RESTRICT = """mutation ($id: ID!, $tool: String!, $identities: [String!]) {
    restrictTool(serverId: $id, toolName: $tool, identities: $identities) { toolName identities } }
"""
ALLOWED = {"allowed": True, "reason": None, "retryAfterSeconds": None}


def denied_for_good(reason):
    return {"allowed": False, "reason": reason, "retryAfterSeconds": None}


def through(api, server):
    """The same server, reached through another process."""
    return Server(server.id, server.name, api, api.using(server.sender.key))


async def admit(server, session=None, identity="agent", tool="search"):
    return await server.sender.value(ADMIT, tool=tool, identity=identity, session=session)


async def admitted(server, sessions, **request):
    return [(await admit(server, session, **request))["allowed"] for session in sessions]


async def set_caps(server, **caps):
    return tuple((await server.admin.value(SET_CAPS, id=server.id, **caps)).values())


async def restrict(server, tool, identities):
    return await server.admin.value(RESTRICT, id=server.id, tool=tool, identities=identities)


async def let_pass(deployment, server, seconds):
    """Redis keeps the time and its clock cannot be set, so the hourly windows are aged instead."""
    async with aclosing(Redis.from_url(deployment.redis_url)) as redis:
        async for key in redis.scan_iter(f"firstcall:caps:{server.id}:*", 1_000, "zset"):
            entries = await redis.zrange(key, 0, -1, withscores=True)
            await redis.delete(key)
            await redis.zadd(key, {int(at) - seconds * 1_000: total for at, total in entries})
