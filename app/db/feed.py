"""Each server's capped Redis stream of new calls.

An entry's id is (epoch, calls so far). The epoch changes when Redis loses the stream, and the
running count tells a reader exactly how many calls it missed.
"""

from typing import NamedTuple

from arq import ArqRedis

_IDLE_SECONDS = 86_400
_HEAD = """
local now = redis.call('TIME')
redis.call('HSETNX', KEYS[1], 'epoch', string.format('%d', now[1] * 1000000 + now[2]))
local epoch = redis.call('HGET', KEYS[1], 'epoch')
local count = tonumber(redis.call('HGET', KEYS[1], 'count') or 0)
local function id(calls) return string.format('%s-%d', epoch, calls) end
"""
_APPEND = """
count = count + ARGV[1]
for i = 4, #ARGV, 2 do
    count = count + ARGV[i]
    local oldest = id(math.max(count - ARGV[2] + 1, 0))
    redis.call('XADD', KEYS[2], 'MINID', oldest, id(count), 'calls', ARGV[i + 1])
end
redis.call('HSET', KEYS[1], 'count', string.format('%d', count))
redis.call('EXPIRE', KEYS[2], ARGV[3])
"""
_READ = """
local after = tonumber(ARGV[2])
local lost = ARGV[1] ~= epoch or after > count
if lost then after = 0 end
local entries, reached = {}, count
local first = redis.call('XRANGE', KEYS[2], id(after + 1), id(count), 'COUNT', 1)[1]
if first then
    local last = id(string.match(first[1], '%d+$') + ARGV[3] - 1)
    for i, entry in ipairs(redis.call('XRANGE', KEYS[2], first[1], last)) do
        entries[i], reached = entry[2][2], tonumber(string.match(entry[1], '%d+$'))
    end
end
return {epoch, reached, reached - after + (lost and 1 or 0), entries}
"""


class Position(NamedTuple):
    epoch: int
    calls: int


class Stretch(NamedTuple):
    end: Position
    # The calls between the two positions, whether or not the entries still hold them.
    passed: int
    entries: list[bytes]


class Streams:
    def __init__(self, redis: ArqRedis, max_calls: int) -> None:
        self._max_calls = max_calls
        self._head, self._append, self._read = (
            redis.register_script(_HEAD + body)
            for body in ("return {epoch, count}", _APPEND, _READ)
        )

    async def head(self, server_id: int) -> Position:
        return Position(*map(int, await self._head(_keys(server_id))))

    async def append(self, server_id: int, dropped: int, entries: list[tuple[int, bytes]]) -> None:
        """Count `dropped` calls as passed, then add entries, each with its number of calls."""
        flat = [part for entry in entries for part in entry]
        await self._append(_keys(server_id), [dropped, self._max_calls, _IDLE_SECONDS, *flat])

    async def read(self, server_id: int, after: Position, about_calls: int) -> Stretch:
        epoch, calls, passed, entries = await self._read(_keys(server_id), [*after, about_calls])
        return Stretch(Position(int(epoch), calls), passed, entries)


async def forget_calls(redis: ArqRedis, server_id: int) -> None:
    """The count stays, so a reader that is behind is told how many it skipped."""
    await redis.unlink(_keys(server_id)[1])


def _keys(server_id: int) -> list[str]:
    return [f"firstcall:{{{server_id}}}:feed-head", f"firstcall:{{{server_id}}}:feed"]
