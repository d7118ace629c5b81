"""What each identity has been admitted, kept in Redis and judged there in one step."""

import asyncio
import secrets
from contextlib import suppress

from arq import ArqRedis

from app.db.pipelined_script import PipelinedScript
from app.db.redis import REDIS_FAILURES
from app.db.redis_keys import delete_matching, glob_escaped
from app.domain.caps import ALLOWED, TOOL_DENIED, Admission, CallRequest, DenialReason, Policy

ANY_VERSION = b"*"
_PATIENCE_SECONDS = 1.5
_DAY_SECONDS = 86_400
_REASONS = (DenialReason.TOO_MANY_SESSIONS, DenialReason.TOO_MANY_CALLS)
# A window is a sorted set with one entry for each second that admitted anything. The member is
# the millisecond of that second's last admission, and the score is the running total. One
# entry older than an hour stays, to stand for all that came before it.
_ADMIT = """
local HOUR, DAY, SESSIONS, CALLS = 3600000, 86400000, 0, 1
local version_key, sessions, calls, session = unpack(KEYS)
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local version = redis.call('GET', version_key)
if not version then
  version = time[1] .. '.' .. time[2]
  redis.call('SET', version_key, version, 'PX', DAY)
end
if ARGV[1] ~= version and ARGV[1] ~= '*' then return version end
if not ARGV[2] then return 0 end
local max_sessions, max_in_session, max_calls =
  tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])

local function newest(window)
  local entry = redis.call('ZRANGE', window, -1, -1, 'WITHSCORES')
  return tonumber(entry[1]) or 0, tonumber(entry[2]) or 0
end

local function seconds_until_room(window, cap)
  if not cap then return 0 end
  local _, total = newest(window)
  if total < cap then return 0 end
  local at = redis.call('ZRANGEBYSCORE', window, total - cap + 1, '+inf', 'LIMIT', 0, 1)[1]
  return math.max(math.ceil((at + HOUR - now) / 1000), 0)
end

local function count(window)
  local at, total = newest(window)
  local latest = math.max(now, at)
  redis.call('ZADD', window, total + 1, latest)
  if math.floor(at / 1000) < math.floor(latest / 1000) then
    while (tonumber(redis.call('ZRANGE', window, 1, 1)[1]) or now) <= now - HOUR do
      redis.call('ZREMRANGEBYRANK', window, 0, 0)
    end
    redis.call('PEXPIRE', window, HOUR + 1000)
  elseif at < latest then
    redis.call('ZREM', window, at)
  end
end

local used = session and tonumber(redis.call('GET', session))
local opening = session and not used
if used then redis.call('PEXPIRE', session, DAY) end
if opening and max_sessions == 0 then return {SESSIONS} end
if max_calls == 0 or (session and max_in_session and (used or 0) >= max_in_session) then
  return {CALLS}
end
local session_wait = opening and seconds_until_room(sessions, max_sessions) or 0
local wait = math.max(session_wait, seconds_until_room(calls, max_calls))
if wait > 0 then return {session_wait > 0 and SESSIONS or CALLS, wait} end

count(calls)
if opening then
  count(sessions)
  redis.call('SET', session, 1, 'PX', DAY)
elseif used then
  redis.call('INCR', session)
end
return 1
"""


def _version_key(server_id: int) -> str:
    return f"firstcall:caps:{server_id}:version"


def _prefix(server_id: int, identity: str) -> str:
    # With the length in front, no identity and session can spell another pair's key.
    return f"firstcall:caps:{server_id}:{len(identity)}:{identity}"


def _keys(request: CallRequest) -> list[str]:
    own = _prefix(request.server_id, request.identity)
    keys = [_version_key(request.server_id), f"{own}:sessions", f"{own}:calls"]
    return [*keys, f"{own}:session:{request.session_id}"] if request.session_id else keys


class Ledger:
    def __init__(self, redis: ArqRedis) -> None:
        self._redis = redis
        self._admit = PipelinedScript(redis, _ADMIT, _PATIENCE_SECONDS)

    async def decide(
        self, request: CallRequest, policy: Policy, version: bytes
    ) -> Admission | bytes:
        """The decision or, if the policy's version is not the current one, that version."""
        arguments: list[bytes | int] = [version]
        # For a forbidden tool no caps are sent, and the script only checks the version.
        if policy.allows(request.identity, request.tool_name):
            arguments += (b"" if cap is None else cap for cap in policy.caps(request.identity))
        answer = await self._admit(_keys(request), arguments)
        if isinstance(answer, bytes):
            return answer
        if isinstance(answer, list):
            return Admission(False, _REASONS[answer[0]], *answer[1:])
        return ALLOWED if answer else TOOL_DENIED

    async def forget(self, server_id: int, identity: str) -> bool:
        """Drop an identity's counters, and say whether it had any."""
        await self.announce_change(server_id)
        own = glob_escaped(_prefix(server_id, identity))
        return bool(await delete_matching(self._redis, f"{own}:*"))

    async def close(self) -> None:
        await self._admit.close()

    async def announce_change(self, server_id: int) -> None:
        """Without Redis, other processes learn of it when their copies expire."""
        with suppress(*REDIS_FAILURES):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self._redis.set(_version_key(server_id), secrets.token_hex(8), _DAY_SECONDS)
