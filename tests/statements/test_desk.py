"""The clerk's imports, targets and strategies, by API and in the console."""

import pytest
from playwright.async_api import expect

from sandbox.client import Refused
from sandbox.demo.statements import API, Desk, months_ago, prepare, sample_ledger
from tests.statements.samples import ledger, pages_of

SALE, RECEIPT = "A,S1,2026-01-05,sale,100", "A,R1,2026-01-06,receipt,40"


async def test_slips_that_would_reach_customers_are_refused(desk):
    await desk.import_ledger(ledger(SALE, "B,S2,2026-01-05,sale,1"))
    await desk.add_target("A", "sales")
    with pytest.raises(Refused, match="两家的价格"):
        await desk.add_target("B", "Sales")
    with pytest.raises(Refused, match="最多补出"):
        await desk.add_strategy(startsOn="2006-01-01")
    await desk.add_strategy()
    with pytest.raises(Refused, match="一条日策略和一条月策略"):
        await desk.add_strategy()


async def test_only_the_organisations_own_clerks_see_or_change_its_statements(company, new_company):
    desk, strategy_id = await prepare(company)
    (cycle,) = await desk.run_now(strategy_id)
    branch = await company.admin.post("/api/organisations", {"name": "分站"})
    outsiders = [
        (await Desk.open(await new_company())).clerk,
        await company.hire("branch", "CLERK", orgId=branch["id"], scope="ORG"),
        await company.hire("planner", "PLANNER"),
    ]
    for outsider in outsiders:
        assert (await outsider.get(f"{API}/customers"))["total"] == 0
        assert (await outsider.request("GET", f"{API}/cycles/{cycle['id']}/results")).status_code == 404
        assert (await outsider.request("POST", f"{API}/strategies/{strategy_id}/run")).status_code in (403, 404)
        with pytest.raises(Refused) as refused:
            await Desk(company, outsider).import_ledger(ledger(SALE), orgId=(await desk.customer("K001"))["orgId"])
        assert refused.value.status in (403, 404)


@pytest.mark.slow
async def test_a_clerk_goes_from_a_file_to_a_sent_pdf_in_the_console(company, desk, open_page):
    await company.connect_wecom("north")
    page = await open_page(desk.clerk)

    async def press(name):
        await page.get_by_role("button", name=name, exact=True).first.click()

    async def upload(content):
        file = {"name": "账.csv", "mimeType": "text/csv", "buffer": content.encode("gbk")}
        await page.get_by_label("往来账文件").set_input_files(file)
        await press("上传并预览")

    await page.goto("/console/statements/imports")
    await upload(sample_ledger())
    await press("确认导入")
    await expect(page.get_by_role("link", name="账.csv")).to_be_visible()

    await page.get_by_role("link", name="客户", exact=True).click()
    await page.get_by_role("link", name="设置", exact=True).first.click()
    await press("添加发送对象")
    await press("选择企业微信成员")
    await page.get_by_role("dialog").get_by_label("名称").fill("北区业务员")
    await page.get_by_role("dialog").get_by_label("企业微信账号").fill("north")
    await press("添加")
    await expect(page.get_by_role("cell", name="北区业务员")).to_be_visible()

    await page.goto("/console/statements/customers")
    await page.get_by_role("link", name="对账策略").click()
    await press("新建月策略")
    await page.get_by_role("textbox", name="名称").fill("月结客户")
    await page.get_by_role("textbox", name="出账时间").fill("00:00")
    await press("新建")
    await press("绑定")
    await press("立即出账")
    await page.get_by_role("dialog").get_by_role("button", name="确定").click()
    await page.get_by_role("link", name=f"{months_ago(1):%Y-%m}").click()

    await expect(page.get_by_text("已发给员工")).to_be_visible(timeout=90_000)
    link = await page.get_by_role("link", name="文件").get_attribute("href")
    (_, sent) = await company.sandbox.messages(company.corp_id, "north")
    assert (await company.anonymous.request("GET", link)).content == sent.content
    assert "5,374.00" in pages_of(sent.content)[0]
