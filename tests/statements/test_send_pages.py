import pytest
from playwright.async_api import expect

from tests.statements.sends import arrivals, checked_for, owing, task_about, until
from tests.support.browser import DESK

MARKUP = "<b id=planted>王</b>"


@pytest.mark.slow
async def test_a_clerk_sends_from_the_list_adds_the_missing_targets_and_resends_to_one(company, desk, open_page):
    await company.connect_wecom("north")
    await owing(desk, "A")
    statement = await checked_for(desk, "A")
    page = await open_page(desk.clerk)

    async def press(label):
        await page.get_by_role("button", name=label, exact=True).last.click()

    async def looks_sound():
        assert await page.locator("#planted").count() == 0
        assert await page.evaluate("document.documentElement.scrollWidth") <= DESK["viewport"]["width"]

    await page.goto("/console/statements/list")
    await press("全选本页")
    await press("发送")
    await press("确定")
    await expect(page.get_by_text("1 份对账单没有发出").first).to_be_visible()
    await looks_sound()

    await page.get_by_role("link", name="A", exact=True).click()
    await page.get_by_role("link", name="添加发送对象").click()
    for kind, label, address in (("企业微信成员", "企业微信账号", "North"), ("邮件", "邮箱", "wang@example.com")):
        await press("添加发送对象")
        await press(f"选择{kind}")
        dialog = page.get_by_role("dialog", name=f"添加发送对象：{kind}")
        await dialog.get_by_label("名称").fill(MARKUP)
        await dialog.get_by_label(label).fill(address)
        await press("添加")
        await expect(page.locator("#targets")).to_contain_text(address.lower())
    await looks_sound()

    await page.goto(f"/console/statements/{statement}")
    await press("重发")
    await page.get_by_label("（邮件）").uncheck()
    await page.get_by_role("dialog").get_by_label("文件").select_option("XLSX")
    await looks_sound()
    await page.get_by_role("dialog").get_by_role("button", name="重发").click()
    for region in ("#sends", "#sent"):
        await expect(page.locator(region)).to_contain_text("已发给员工")
    assert await arrivals(company) == {("north", "text"): 1, ("north", "file"): 1}

    await press("重发")
    await page.get_by_label("（邮件）").check()
    await page.get_by_role("dialog").get_by_role("button", name="重发").click()
    *_, unconfigured = await until(desk, statement, "FAILED")
    await task_about(desk, unconfigured["batchId"])
    await expect(page.locator("#sends")).to_contain_text(unconfigured["results"][0]["failure"])
    await looks_sound()

    await page.goto("/console/statements/sends")
    await expect(page.locator("tbody tr")).to_have_count(3)
    await looks_sound()
    await page.get_by_role("link", name="只看这些").click()
    await expect(page.locator("tbody tr")).to_have_count(1)
