"""Ask a server whether it works, with the credentials in the settings."""

import asyncio
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

import asyncpg
import httpx
import urllib3
from minio import Minio
from redis.asyncio import Redis
from temporalio.service import RPCError, RPCStatusCode

from config.settings import Settings, required
from gateways import mqtt, temporal

_PATIENCE_SECONDS = 5


async def problem_with(name: str, settings: Settings) -> str | None:
    """Why the server cannot be used, or None when it can."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await _PROBES[name](settings)
    except TimeoutError:
        return f"no answer in {_PATIENCE_SECONDS} s"
    except Exception as error:  # each client has errors of its own
        return str(error) or type(error).__name__
    return None


async def has_tables(settings: Settings) -> bool:
    """Whether Liuzhuan has ever prepared this database."""
    return bool(await _ask_postgres(settings, "SELECT to_regclass('alembic_version') IS NOT NULL"))


async def _postgres(settings: Settings) -> None:
    await _ask_postgres(settings, "SELECT 1")


async def _ask_postgres(settings: Settings, query: str) -> object:
    url = required(settings.database_url, "database_url").get_secret_value()
    connection = await asyncpg.connect(url.replace("+asyncpg://", "://", 1))
    try:
        return await connection.fetchval(query)
    finally:
        await connection.close()


async def _temporal(settings: Settings) -> None:
    client = await temporal.connect(settings)
    if settings.temporal_api_key:
        # The health service asks for no key, so it would not show a wrong one.
        try:
            await temporal.require_namespace(client)
        except RPCError as error:
            if error.status is not RPCStatusCode.NOT_FOUND:
                raise
    elif not await client.service_client.check_health():
        raise ConnectionError("it is not serving yet")


async def _minio(settings: Settings) -> None:
    url = urlsplit(required(settings.s3_url, "s3_url"))
    with urllib3.PoolManager(timeout=_PATIENCE_SECONDS, retries=False) as pool:
        client = Minio(
            endpoint=url.netloc,
            access_key=settings.s3_access_key,
            secret_key=required(settings.s3_secret_key, "s3_secret_key").get_secret_value(),
            secure=url.scheme == "https",
            http_client=pool,
        )
        await asyncio.to_thread(client.bucket_exists, bucket_name=settings.s3_bucket)


async def _valkey(settings: Settings) -> None:
    async with Redis.from_url(required(settings.valkey_url, "valkey_url").get_secret_value(), retry=None) as client:
        await client.ping()


async def _mosquitto(settings: Settings) -> None:
    async with mqtt.client_for(required(settings.mqtt_url, "mqtt_url").get_secret_value()):
        pass


async def _api(settings: Settings) -> None:
    own_address = settings.model_copy(update={"public_url": None}).base_url
    # The certificate names the public address, not this machine's own. Nothing secret is sent.
    await _get(f"{own_address}/readyz", verify=False)


async def _ocr(settings: Settings) -> None:
    await _get(f"{required(settings.ocr_url, 'ocr_url').rstrip('/')}/healthz", verify=True)


async def _get(url: str, *, verify: bool) -> None:
    async with httpx.AsyncClient(verify=verify, trust_env=False) as client:
        response = await client.get(url)
    if response.status_code != 200:
        raise ConnectionError(f"{response.url.path} answers {response.status_code}: {response.text[:300]}")


_PROBES: dict[str, Callable[[Settings], Awaitable[None]]] = {
    "postgres": _postgres,
    "temporal": _temporal,
    "minio": _minio,
    "valkey": _valkey,
    "mosquitto": _mosquitto,
    "api": _api,
    "ocr": _ocr,
}
