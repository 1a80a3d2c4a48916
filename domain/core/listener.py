"""PostgreSQL's NOTIFY as a doorbell. It only shortens a wait: whoever listens also polls."""

import asyncio
from contextlib import suppress

import structlog

from domain.core.database import Database

log = structlog.get_logger()


class Doorbell:
    def __init__(self, database: Database, channel: str) -> None:
        self._database = database
        self._channel = channel
        self._next_ring = asyncio.Event()
        self.closed = False

    def next_ring(self) -> asyncio.Event:
        """Take this before looking for work, so that a ring during the look is not missed."""
        return self._next_ring

    def close(self) -> None:
        """The process is stopping. Wakes those who wait, to see that."""
        self.closed = True
        self._ring()

    async def listen(self) -> None:
        """Run until cancelled, reconnecting as needed."""
        while True:
            try:
                await self._listen_until_lost()
            except Exception as error:
                log.warning("not listening to PostgreSQL", channel=self._channel, error=type(error).__name__)
            await asyncio.sleep(1)

    async def _listen_until_lost(self) -> None:
        async with self._database.engine.connect() as connection:
            driver = (await connection.get_raw_connection()).driver_connection
            assert driver is not None
            lost = asyncio.Event()
            driver.add_termination_listener(lambda _: lost.set())
            try:
                await driver.add_listener(self._channel, self._ring)
                self._ring()
                await lost.wait()
            finally:
                await connection.invalidate()

    def _ring(self, *_: object) -> None:
        self._next_ring.set()
        self._next_ring = asyncio.Event()


async def wait_for(ring: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(ring.wait(), seconds)
