"""A site works on after its backup and is then lost. Restored, it does nothing twice, by the stand-ins' books."""

import asyncio
import hashlib
import json
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace
from uuid import UUID, uuid4

import httpx
import pytest
from sqlalchemy import text

from activities.services import open_services
from cli.accounts import setup_link
from cli.backups.folder import Backup
from cli.backups.restoring import restore_into
from cli.servers.addresses import REPLACED_BY
from cli.servers.home import as_environment
from cli.servers.messages import StackError
from cli.servers.stack import Stack
from config.settings import load_settings
from domain.core.actor import Role
from domain.files.tables import StoredFile
from domain.payments import subsidies
from domain.payments.rules.parties import Parts
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Choice, Form
from gateways import temporal
from sandbox.bot import ReferenceBot
from sandbox.client import Refused, eventually
from sandbox.company import Company, Surroundings
from sandbox.control import Fault
from sandbox.demo import statements
from tests.conftest import PASSWORD
from tests.payments.sharing import PAYOUTS, Payroll
from tests.production.holds import heard, lines_of, refusal_of, tell, unsent_messages, until_held
from tests.repair.shop import Shop
from tests.support.command import liuzhuan
from tests.support.procurement import Office, blank_page
from tests.support.stack import port_block, temporary_settings
from workers.hold import held_tenants
from workers.intake import IntakeWatcher
from workers.verify import verify

pytestmark = pytest.mark.slow

BANNER = "系统已从备份恢复"


class TrustingBot(ReferenceBot):
    """It writes without looking, so only the platform stands between a restore and a second document."""

    searches_first = False

    async def errand(self):
        done = await eventually(lambda: self.work_once(5), "a node to be offered")
        return done.node_code, done.purpose


@contextmanager
def site_settings(stand_ins):
    urls = {f"{vendor}_url": getattr(stand_ins, f"{vendor}_url") for vendor in ("wecom", "wechat", "wechatpay", "amap")}
    own = urls | {"wechat_sign_in_url": stand_ins.wechat_url, "sms_url": stand_ins.sms_url}
    own |= {"password_hash_megabytes": 1}
    with temporary_settings(**own) as settings:
        lines = [f"LIUZHUAN_{name.upper()}={value}\n" for name, value in (own | {"port": settings.port}).items()]
        (settings.home / "settings.env").write_text("".join(lines))
        yield settings


@asynccontextmanager
async def running(settings):
    async with AsyncExitStack() as closing:
        stack = await asyncio.to_thread(Stack(settings).__enter__)
        closing.push_async_callback(asyncio.to_thread, stack.__exit__)
        yield await closing.enter_async_context(open_services(stack.settings))


async def test_a_restored_site_holds_its_outside_writes_and_then_repeats_none(
    stand_ins, chromium, tmp_path, monkeypatch
):
    # A developer's own servers must never be restored into.
    for name in REPLACED_BY.values():
        monkeypatch.delenv(f"LIUZHUAN_{name.upper()}", raising=False)
    backup, new_home = tmp_path / "backups" / "monday", tmp_path / "home"
    with site_settings(stand_ins) as settings:
        async with AsyncExitStack() as lasting:
            # No connection outlives the first API.
            once = httpx.Limits(max_keepalive_connections=0)
            http = httpx.AsyncClient(base_url=settings.base_url, timeout=60, trust_env=False, limits=once)
            await lasting.enter_async_context(http)

            async with running(settings) as services:
                client = await temporal.connect(services.settings)
                around = Surroundings(http, client, settings.intake_folder, stand_ins.url)
                site = await open_site(around, services)
                bot = TrustingBot(settings.base_url, site.office.bot.token, stand_ins.url, chromium=chromium)
                site.bot = await lasting.enter_async_context(bot)
                await work_up_to_the_backup(site, settings.home, backup)
                await work_that_will_be_forgotten(site)

            await liuzhuan("restore", backup, "--home", new_home)

            assert (new_home / "settings.env").read_text() == (settings.home / "settings.env").read_text()
            async with running(settings.model_copy(update={"home": new_home})) as services:
                site.desk = replace(site.desk, services=services)
                await work_under_the_hold(site)
                await reconcile(site, new_home)
                await raise_emergencies(site)
                await release(site, new_home)
                await go_on_without_repeating(site)
                assert [each async for each in verify(services, client, patience=timedelta(minutes=1))] == []
                await restore_on_outside_servers(services, backup, tmp_path / "elsewhere")
                await back_up_a_store_that_has_lost_a_file(site, new_home, tmp_path / "backups" / "tuesday")


async def open_site(around, services):
    company = await Company.found(around, await setup_link(services), "试验单位", f"t{uuid4().hex[:12]}", PASSWORD)
    await company.configure(calendar={"alwaysOpen": True}, procurement={"botSubmitsForApproval": True})
    await company.configure(notifications={"mqtt": False, "firstRetrySeconds": 1, "attempts": 20})
    await company.connect_wecom("quality", "sales", "duty")
    await company.hire("quality", "QUALITY", wecomMember="quality")
    clerks = await statements.Desk.open(company)
    await clerks.import_ledger(f"客户编码,单据编号,日期,单据类型,金额\nK1,XS1,{statements.months_ago(1)},销售,100")
    await clerks.add_target("K1", "sales")
    desk, office = await Payroll.open(services, company), await Office.open(company)
    return SimpleNamespace(company=company, desk=desk, office=office, clerks=clerks)


async def work_up_to_the_backup(site, home, backup):
    desk, office, company = site.desk, site.office, site.company
    site.job_id = await office.job_for_bots()
    while await site.bot.errand() != ("REBATE_CHECK", "EXECUTE"):
        pass

    async def the_order_is_on_offer():
        return (await office.job(site.job_id))["attempts"][-1]["node"] == "M5_ORDER"

    await eventually(the_order_is_on_offer)
    site.worker, site.agent = await desk.payee(), await desk.merchant_agent()
    site.unsplit, _ = await desk.paid_charge(Parts(labour=100_00), shared=True)
    _, site.payment = await desk.paid()
    site.unpaid = await desk.charge()
    site.subsidy = await grant(site, 7_00, held_for="待审核")
    site.strategy_id = await site.clerks.add_strategy()

    busy = Fault(system="wecom", operation="send", corp_id=company.corp_id, errcode=-1, times=99)
    async with company.sandbox.fault(busy):
        await tell(site.desk, "备份时还在排队")
        [summary] = await lines_of("backup", backup, "--home", home)

    assert (summary["files"] > 0, summary["lost_files"]) == (True, [])
    assert {path.stat().st_mode & 0o077 for path in (backup, *backup.rglob("*"))} == {0}
    assert list(backup.parent.iterdir()) == [backup]


async def work_that_will_be_forgotten(site):
    desk, office = site.desk, site.office
    assert [await site.bot.errand() for _ in range(2)] == [("M5_ORDER", "EXECUTE"), ("M5_RECEIPT", "EXECUTE")]
    site.scan, site.contract_no = blank_page(), uuid4().hex[:12]
    site.forgotten_job = await office.job(await take_in_the_scan(site))
    assert await site.bot.errand() == ("CONTRACT_ENTRY", "EXECUTE")

    await desk.share(site.unsplit, site.worker, site.agent)
    await desk.merchant.confirm()
    for kind in ("EARNINGS", "COMMISSION", "UNFREEZE"):
        await desk.payout(site.unsplit, kind, "DONE")

    # The subsidy goes under its second number, as the first transfer is recalled.
    await desk.do(subsidies.release, site.subsidy.id, None)
    await desk.until(site.subsidy, "CONFIRMING")
    await desk.finance.post(f"{PAYOUTS}/{site.subsidy.id}/recall", {"note": "换个时间再付"})
    await desk.answer(site.subsidy.id, "retry")
    await desk.merchant.confirm()
    await desk.until(site.subsidy, "DONE")

    await desk.pay(site.unpaid)
    for fen in (10_00, 20_00):
        await desk.refund(site.payment, amount=fen)
    [cycle] = await site.clerks.run_now(site.strategy_id)
    await site.company.until_completed(cycle["workflowId"])
    await eventually(lambda: heard(site.company, "quality", "备份时还在排队"))
    site.books = await books(site)


async def work_under_the_hold(site):
    desk, company = site.desk, site.company
    assert BANNER in (await desk.finance.request("GET", "/console/payments/payouts")).text
    assert "M5_ORDER" not in (await site.office.job(site.job_id))["documents"]
    site.owed, site.paid_by_bank = await grant(site, 3_00), await grant(site, 4_00)
    site.refund_id = await desk.approved(site.payment, amount=20_00)
    await tell(site.desk, "暂停期间的消息")
    [site.cycle] = await site.clerks.run_now(site.strategy_id)
    with pytest.raises(Refused, match="暂时不能在线付款"):
        await desk.order(site.unpaid)

    unsent = await unsent_messages(company)
    assert len(unsent) == 2
    await until_held(company, site.owed.owner.workflow_id, f"refund/{site.refund_id}", *unsent)
    assert await site.office.claim() is None
    site.dropped = desk.services.settings.intake_folder / company.code / "扫描件.jpg"
    site.dropped.parent.mkdir(parents=True, exist_ok=True)
    site.dropped.write_bytes(blank_page())
    assert await stays_in_the_intake_folder(site)
    assert await books(site) == site.books


async def raise_emergencies(site):
    desk, company = site.desk, site.company
    form = Form(choices=[Choice(action="seen", label="知道了", outcome="已记下。")])
    await desk.do(open_task, site.owed, Request("sample", Role.QUALITY, "加急的事", "", form, urgent=True))
    await eventually(lambda: heard(site.company, "quality", "加急的事"), "an urgent task's message to get through")

    shop = await Shop.open(desk.services, company)
    await company.hire("duty", "DISPATCHER", wecomMember="duty")
    repair = await shop.order_in("WORKING")
    await repair.worker.post("/api/repair/sos", {"orderId": repair.id, "pressId": str(uuid4())})
    await eventually(lambda: heard(site.company, "duty", "发出求助"), "a call for help to get through")


async def reconcile(site, home):
    assert "reconcile` first" in await refusal_of("release", "--home", home)

    *items, totals = await lines_of("reconcile", "--home", home)

    fates = {UUID(item["id"]): (item["fate"], item["state"]) for item in items}
    assert fates[site.unpaid.id] == ("recovered", "PAID")
    assert fates[site.subsidy.id] == ("recovered", "DONE")
    assert fates[site.owed.id] == fates[site.paid_by_bank.id] == ("will_be_sent", "READY")
    assert fates[UUID(site.job_id)][0] == "will_be_searched_for"
    assert (totals["recovered"], totals["unchecked"], totals["will_be_withheld"]) == (3, 0, 1)
    assert await books(site) == site.books


async def release(site, home):
    assert str(site.subsidy.id) in await refusal_of("release", "--home", home, "--withhold", site.subsidy.id)
    [released] = await lines_of("release", "--home", home, "--withhold", site.paid_by_bank.id)
    assert released["withheld"] == 2
    assert not await stays_in_the_intake_folder(site)
    assert BANNER not in (await site.desk.finance.request("GET", "/console/payments/payouts")).text


async def go_on_without_repeating(site):
    desk, office, company = site.desk, site.office, site.company
    assert [await site.bot.errand() for _ in range(2)] == [("M5_ORDER", "VERIFY"), ("M5_RECEIPT", "VERIFY")]
    job = await office.job_in(site.job_id, "COMPLETED")
    orders = await company.sandbox.documents(kind="order", contract_no=job["contractNo"])
    assert [order.number for order in orders] == [job["documents"]["M5_ORDER"]]

    again = await office.job(await take_in_the_scan(site))
    errands = [await site.bot.errand() for _ in range(3)]
    assert errands == [("CONTRACT_ENTRY", "VERIFY"), ("REBATE_HEADER", "VERIFY"), ("REBATE_HEADER", "EXECUTE")]
    assert [each.kind for each in await company.sandbox.documents(contract_no=site.contract_no)] == [
        "contract",
        "agreement",
    ]
    assert again["number"] != site.forgotten_job["number"]

    await desk.share(site.unsplit, site.worker, site.agent)
    for kind in ("EARNINGS", "COMMISSION", "UNFREEZE"):
        await desk.payout(site.unsplit, kind, "DONE")
    await desk.merchant.confirm()
    await desk.until(site.owed, "DONE")
    assert "可能已经付过" in (await desk.task(site.paid_by_bank.id))["reason"]
    paid = [fen for fen, state in await desk.transfers(site.worker) if state != "CANCELLED"]
    assert (paid, (await desk.merchant.books()).shared) == ([80_00, 7_00, 3_00], 10_00)

    # The second of these is new, and its ordinal's number is the one under which the first was found.
    await desk.reaches(site.refund_id, "REFUNDED")
    for fen in (20_00, 10_00):
        await desk.refund(site.payment, amount=fen)
    assert [fen for fen, _ in await desk.at_wechat(site.payment)] == [10_00, 20_00, 20_00]
    assert await desk.agrees_with_wechat()

    await eventually(lambda: heard(site.company, "quality", "暂停期间的消息"))
    assert len(await heard(site.company, "quality", "备份时还在排队")) == 1
    task = await desk.task(site.cycle["id"], site.clerks.clerk)
    assert "可能已经发过" in json.dumps(task, ensure_ascii=False)
    assert len(await heard(site.company, "sales", "对账单号")) == 1
    await site.clerks.clerk.submit(task, "retry")
    await company.until_completed(site.cycle["workflowId"])
    assert len(await heard(site.company, "sales", "对账单号")) == 2


async def restore_on_outside_servers(services, backup, home):
    """The running site's servers stand for them."""
    wanted = {f"LIUZHUAN_{name.upper()}" for name in (*REPLACED_BY.values(), "s3_access_key", "s3_secret_key")}
    named = {name: value for name, value in as_environment(services.settings).items() if name in wanted}
    home.mkdir()

    async def restore(port):
        (home / "settings.env").write_text("".join(f"{name}={value}\n" for name, value in named.items()))
        await asyncio.to_thread(restore_into, home, port, Backup.checked(backup))

    async with services.database.engine.connect() as connection:
        await (await connection.execution_options(isolation_level="AUTOCOMMIT")).execute(
            text("CREATE DATABASE liuzhuan2")
        )
    with port_block() as port:
        with pytest.raises(StackError, match="LIUZHUAN_DATABASE_URL is not empty"):
            await restore(port)
        named["LIUZHUAN_DATABASE_URL"] += "2"
        with pytest.raises(StackError, match="has workflows"):
            await restore(port)
        assert [path.name for path in home.iterdir()] == ["settings.env"]
        named |= {"LIUZHUAN_TEMPORAL_NAMESPACE": "second", "LIUZHUAN_S3_BUCKET": "second"}
        await restore(port)

    assert await held_tenants(services.database) == []
    async with open_services(load_settings(home)) as restored:
        assert len(await held_tenants(restored.database)) == 1
        entry = json.loads((backup / "files.jsonl").read_text().splitlines()[0])
        assert hashlib.sha256(await restored.store.get(entry["key"])).hexdigest() == entry["sha256"]


async def back_up_a_store_that_has_lost_a_file(site, home, backup):
    async with site.desk.begin() as tx:
        scan = await tx.get(StoredFile, UUID((await site.office.job(site.job_id))["fileId"]))
    await site.desk.services.store.put(scan.object_key, b"damaged", scan.content_type)

    assert "usable" in await refusal_of("backup", backup, "--home", home)

    [summary] = await lines_of("restore", backup, "--check")
    assert summary["lost_files"] == [str(scan.id)]


async def take_in_the_scan(site):
    task = await site.office.review_task(content=site.scan)
    await site.office.confirm(task, contractNo=site.contract_no)
    return task["caseId"]


async def stays_in_the_intake_folder(site):
    services = site.desk.services
    watcher = IntakeWatcher(
        replace(services, settings=services.settings.model_copy(update={"intake_settle_seconds": 0}))
    )
    await watcher.look()
    return site.dropped.exists()


async def grant(site, fen, held_for=None):
    subsidy = subsidies.Subsidy(
        f"sample/{fen}", site.worker.party, fen, "补贴", "WX0001", site.desk.tenant_id, held_for
    )
    return await site.desk.do(subsidies.grant, subsidy)


async def books(site):
    """Every write that has reached a stand-in, even one that it dropped as a repeat."""
    operations = ("transfer", "share", "unfreeze", "refund")
    calls = [await site.desk.merchant.request_count(operation) for operation in operations]
    sandbox = site.company.sandbox
    return calls, await sandbox.request_count(site.company.corp_id), len(await sandbox.documents())
