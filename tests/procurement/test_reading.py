"""Between the workers and the OCR service: a burst of scans, and a scan that crashes the engine."""

import asyncio
import contextlib

import psutil
import pytest

from cli.servers.home import Home
from sandbox.demo.procurement import review_of

pytestmark = pytest.mark.slow


async def test_a_scan_that_crashes_the_engine_every_time_reaches_the_planner(office, stack):
    async def crash_every_engine():
        while True:
            for engine in psutil.Process(stack.pid("ocr")).children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    engine.kill()
            await asyncio.sleep(0.05)

    crashing = asyncio.create_task(crash_every_engine())
    try:
        task = await office.review_task()
    finally:
        crashing.cancel()

    assert "多次没有给出结果" in task["reason"]


async def test_a_burst_larger_than_the_services_queue_is_never_turned_away(office, stack):
    log = Home(stack.settings.home).log("ocr")
    before = log.read_text()
    ocr = psutil.Process(stack.pid("ocr"))
    ocr.suspend()
    try:
        jobs = [await office.upload() for _ in range(50)]
    finally:
        ocr.resume()

    for job in jobs:
        assert await review_of(office.planner, job)
    written = log.read_text().removeprefix(before)
    assert (written.count("contract read"), written.count("queue is full")) == (len(jobs), 0)
