import socket

import httpx
import pytest
from redis.asyncio import Redis


@pytest.fixture(scope="module")
async def http():
    async with httpx.AsyncClient(trust_env=False) as client:
        yield client


@pytest.fixture
async def cache(stack):
    async with Redis.from_url(stack.settings.valkey_url.get_secret_value()) as client:
        yield client


@pytest.fixture
def unused_socket():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound
