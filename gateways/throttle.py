"""Counts attempts in fixed windows, shared through Valkey."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError


class Throttle:
    """While Valkey is down each process counts for itself: people can still sign in, and guessing is still slow."""

    def __init__(self, valkey: Redis, name: str, seconds: int) -> None:
        self._valkey = valkey
        self._name = name
        self._seconds = seconds
        self._local: Counter[str] = Counter()
        self._local_since = time.monotonic()

    async def count(self, key: str) -> int:
        """Count one attempt, and say how many its window now holds."""
        try:
            async with self._valkey.pipeline() as together:
                together.incr(f"{self._name}:{key}")
                together.expire(f"{self._name}:{key}", self._seconds, nx=True)
                return int((await together.execute())[0])
        except RedisError:
            if time.monotonic() - self._local_since > self._seconds:
                self._local, self._local_since = Counter(), time.monotonic()
            self._local[key] += 1
            return self._local[key]

    async def forgive(self, keys: Iterable[str]) -> None:
        """Take back the attempt that was just counted."""
        keys = list(keys)
        self._local -= Counter(keys)
        with suppress(RedisError):
            async with self._valkey.pipeline() as together:
                for key in keys:
                    together.decr(f"{self._name}:{key}")
                    together.expire(f"{self._name}:{key}", self._seconds, nx=True)
                await together.execute()
