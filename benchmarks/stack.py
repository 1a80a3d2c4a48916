"""A stack of a benchmark's own, with the stand-ins around it."""

import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Any
from uuid import UUID

import httpx

from activities.services import Services, open_services
from cli.accounts import setup_link
from cli.servers.stack import Stack
from config.settings import Settings
from domain.core.actor import Actor
from gateways import temporal
from sandbox.company import Company, Surroundings
from sandbox.server import Sandbox

_VENDORS = ("wecom", "wechat", "wechatpay", "sms", "amap", "routing", "yingdao")


@contextmanager
def running_stack(
    port: int, products: Sequence[str] = ("api", "worker"), env: Mapping[str, str] | None = None, **chosen: Any
) -> Iterator[tuple[Stack, str]]:
    """With the stand-ins' address. Further keywords are settings."""
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory() as books,
        Sandbox(Path(books), 0) as sandbox,
    ):
        # A server named in the environment holds real data, and its CPU could not be counted.
        embedded = dict.fromkeys(("database_url", "temporal_address", "s3_url", "valkey_url", "mqtt_url", "intake_dir"))
        # Nor may the environment, or a default, take a benchmark off this machine.
        local: dict[str, Any] = dict.fromkeys(("public_url", "tls_certificate", "tls_key", "ocr_url", "otlp_url"))
        local |= {f"{vendor}_url": getattr(sandbox, f"{vendor}_url") for vendor in _VENDORS}
        local |= {"wecom_sign_in_url": sandbox.wecom_url, "wechat_sign_in_url": sandbox.wechat_url}
        settings = Settings(**embedded, **local, **chosen, home=Path(home), host="127.0.0.1", port=port)
        with Stack(settings, products=products, env=env) as stack:
            yield stack, sandbox.url


@asynccontextmanager
async def reach(stack: Stack, sandbox_url: str) -> AsyncIterator[tuple[Services, Surroundings]]:
    settings = stack.settings
    async with (
        open_services(settings) as services,
        httpx.AsyncClient(base_url=settings.base_url, timeout=1800, trust_env=False) as http,
    ):
        yield services, Surroundings(http, await temporal.connect(settings), settings.intake_folder, sandbox_url)


async def new_company(services: Services, around: Surroundings) -> Company:
    return await Company.found(around, await setup_link(services), "青原集团", f"b{token_hex(4)}", token_hex(12))


async def system_of(company: Company) -> Actor:
    """For planting or reading rows behind the API."""
    return Actor.system(UUID((await company.admin.get("/api/me"))["tenantId"]))
