"""One real stack for the whole run. Each test gets a tenant of its own, so tests cannot see each other."""

import asyncio
import gc
import os
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

import httpx
import pytest
from hypothesis import settings as hypothesis_settings
from temporalio.service import RPCError

from activities.services import open_services
from cli.accounts import setup_link
from cli.servers.stack import Stack
from gateways import temporal
from sandbox.company import Company, Surroundings
from sandbox.control import SandboxControl
from sandbox.server import Sandbox
from tests.support import ocr_models
from tests.support.procurement import Office
from tests.support.stack import temporary_settings

# No test, and no process that a test starts, asks a real model hub.
os.environ["LIUZHUAN_OCR_HUBS"] = "none"

# As in `cli.main`.
gc.set_threshold(10_000)

pytest_plugins = ["tests.support.browser", "tests.support.busy", "tests.support.order"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Tests search the logs and the histories for this.
PASSWORD = "planted-Passw0rd"


def pytest_addoption(parser):
    parser.addoption("--save-histories", action="store_true", help="Save workflows' histories for tests/upgrades.")


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("sandbox"), 0) as running:
        yield running


@pytest.fixture(scope="session")
def control(stand_ins):
    return SandboxControl(stand_ins.url)


@pytest.fixture(scope="session")
def stack(stand_ins, pytestconfig):
    shared = {"wecom_url": stand_ins.wecom_url, "intake_settle_seconds": 1, "ocr_models": ocr_models.unpack()}
    shared |= {"wecom_sign_in_url": stand_ins.wecom_url}
    shared |= {"yingdao_url": stand_ins.yingdao_url, "sms_url": stand_ins.sms_url}
    shared |= {"wechat_url": stand_ins.wechat_url, "wechat_sign_in_url": stand_ins.wechat_url}
    shared |= {"wechatpay_url": stand_ins.wechatpay_url, "amap_url": stand_ins.amap_url}
    shared |= {"routing_url": stand_ins.routing_url, "metrics_token": uuid4().hex}
    # At the default, each of the many hires would cost a fifth of a second.
    shared |= {"password_hash_megabytes": 1}
    with temporary_settings(**shared) as settings, Stack(settings) as running:
        yield running
        if pytestconfig.getoption("--save-histories"):
            from tests.upgrades.histories import keep_those_of

            keep_those_of(running.settings)


@pytest.fixture(scope="session")
async def services(stack):
    """The product's own database and gateways, for looking behind the API."""
    async with open_services(stack.settings) as opened:
        yield opened


@pytest.fixture(scope="session")
async def around(stack, stand_ins):
    async with httpx.AsyncClient(base_url=stack.settings.base_url, timeout=60, trust_env=False) as http:
        yield Surroundings(http, await temporal.connect(stack.settings), stack.settings.intake_folder, stand_ins.url)


@pytest.fixture(scope="session")
def new_company(around, services):
    async def found():
        company = await Company.found(around, await setup_link(services), "试验单位", f"t{uuid4().hex[:12]}", PASSWORD)
        # MQTT adds a workflow to every message; the tests about it turn it back on.
        await company.configure(calendar={"alwaysOpen": True}, notifications={"mqtt": False})
        return company

    return found


@pytest.fixture
async def company(new_company):
    return await new_company()


@pytest.fixture(scope="session")
async def shared_company(new_company):
    """For tests that leave nothing behind that another could trip on."""
    return await new_company()


@pytest.fixture
async def office(company):
    return await Office.open(company)


@pytest.fixture
def down(stack):
    """`async with down("worker"):` keeps processes stopped, or killed, for the length of a block."""

    @asynccontextmanager
    async def keep_down(*names, kill=False):
        await asyncio.to_thread(stack.kill if kill else stack.stop, *names)
        try:
            yield
        finally:
            await asyncio.to_thread(stack.start, *names)

    return keep_down


@pytest.fixture(scope="module")
async def robots_dismissed(around):
    """A Yingdao job that a test leaves running would be asked after several times a second, until the last test."""
    yield
    async for run in around.temporal.list_workflows("WorkflowType = 'PlatformRun' AND ExecutionStatus = 'Running'"):
        # The list lags, so the run may have ended.
        with suppress(RPCError):
            await around.temporal.get_workflow_handle(run.id).terminate()
