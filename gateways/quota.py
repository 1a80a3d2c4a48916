"""A vendor's limit on messages, kept by all workers together through Valkey."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from redis.asyncio import Redis
from redis.exceptions import RedisError

from gateways.errors import Unavailable

_CACHE_SECONDS = 0.5
# The vendor counts a message a little later than we do.
_MARGIN_SECONDS = 2

# KEYS: the messages with their times; the end of the queue. ARGV: the margin, the limits, then the messages.
_TAKE = """
local clock = redis.call('TIME')
local now, margin = clock[1] + clock[2] / 1e6, tonumber(ARGV[1])
local new, longest, free, pace = 0, 0, now, 0
for i = 3, #ARGV do
    if not redis.call('ZSCORE', KEYS[1], ARGV[i]) then new = new + 1 end
end
for seconds, limit in pairs(cjson.decode(ARGV[2])) do
    local window, room = seconds + margin, math.max(limit - new, 0)
    local in_the_way = redis.call('ZRANGE', KEYS[1], room, room, 'REV', 'WITHSCORES')[2]
    if new > 0 and in_the_way and in_the_way + window > now then
        free, pace = math.max(free, in_the_way + window), math.max(pace, new * window / limit)
    end
    longest = math.max(longest, window)
end
if free > now then
    local turn = math.max(free, tonumber(redis.call('GET', KEYS[2]) or 0))
    redis.call('SET', KEYS[2], turn + pace, 'EX', math.ceil(turn + pace - now))
    return math.ceil((turn - now) * 1000)
end
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - longest)
for i = 3, #ARGV do redis.call('ZADD', KEYS[1], now, ARGV[i]) end
redis.call('EXPIRE', KEYS[1], math.ceil(longest))
return 0
"""


class OverQuota(Unavailable):
    """Nothing is wrong, and waiting is enough."""

    def __init__(self, code: str, reason: str, seconds: float) -> None:
        super().__init__(code, reason)
        self.seconds = seconds


@dataclass(frozen=True)
class Quota:
    code: str
    reason: str
    # Seconds: messages.
    limits: Mapping[int, int]

    async def take(self, cache: Redis, holder: str, messages: Sequence[str]) -> None:
        """Room for all of these messages or none. One that was counted already is not counted again, but dated anew.

        Those refused are given turns one after another, so that a long queue does not ask again all at once.
        """
        key = f"quota:{{{hashlib.sha256(f'{self.code}/{holder}'.encode()).hexdigest()}}}"
        limits = json.dumps(dict(self.limits))
        async with if_cache_answers():
            if wait := await cache.eval(_TAKE, 2, key, f"{key}:queue", _MARGIN_SECONDS, limits, *messages):
                raise OverQuota(self.code, self.reason, int(wait) / 1000)


@asynccontextmanager
async def if_cache_answers() -> AsyncIterator[None]:
    """Messages matter most during an outage, so Valkey is never waited for long."""
    with suppress(RedisError, OSError):
        async with asyncio.timeout(_CACHE_SECONDS):
            yield
