"""Tasks and contracts, as a person meets them on a phone."""

import pytest
from playwright.async_api import expect

from sandbox.demo.procurement import ODD_NUMBER
from tests.pages.acting import button, control, dialog, press_and_load
from tests.support.browser import PHONE
from tests.support.procurement import task_about


async def assert_on_the_first_screen(page, *parts):
    bar = await page.locator(".action-bar").bounding_box()
    for part in parts:
        await expect(part).to_be_visible()
        box = await part.bounding_box()
        assert box["y"] + box["height"] <= bar["y"], part
    assert await page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, PHONE["viewport"]["width"]]


@pytest.mark.slow
async def test_a_planner_settles_a_doubt_beside_its_crop_on_one_screen_and_gets_a_receipt(office, company, open_page):
    task = await office.review_task(name=ODD_NUMBER.name, content=ODD_NUMBER.content)
    page = await open_page(office.planner, PHONE)

    await page.goto(f"/h5/tasks/{task['id']}")

    crop, number = page.locator(".crop img"), ODD_NUMBER.fields["contractNo"]
    await expect(crop).not_to_have_js_property("naturalWidth", 0)
    await assert_on_the_first_screen(
        page,
        page.get_by_text("系统不能确定合同编号"),
        page.get_by_text("这类事项由计划员负责"),
        page.locator(".evidence").get_by_text(ODD_NUMBER.fields["supplierName"]),
        control(page, "合同编号"),
        crop,
        page.get_by_text(f"系统读到：{number}"),
        page.locator(".expect"),
    )
    scan_id, address = task["form"]["pictures"][0]["fileId"], await crop.get_attribute("src")
    assert [view["actorName"] for view in await company.admin.get(f"/api/files/{scan_id}/accesses")][-1] == "planner"
    assert (await office.ops.request("GET", address)).status_code == 404
    assert (await office.planner.request("GET", address.replace("contractNo", "validTo"))).status_code == 404

    await press_and_load(page, button(page, "确认并继续"))

    await expect(page.locator(".notice:visible")).to_contain_text("已受理，请不要重复提交。确认后系统马上重新校验")
    await expect(page.locator("#standing")).to_contain_text("正在排队，轮到后在合同系统录入合同，通常约 3 分钟")
    await page.goto("/h5/contracts")
    await expect(page.get_by_role("link", name=number)).to_contain_text("审核通过后进入返利中心")
    await page.get_by_role("link", name="已结束").click()
    await expect(page.get_by_text("没有已结束的合同")).to_be_visible()


@pytest.mark.slow
async def test_a_failure_explains_itself_and_a_stop_can_be_undone_or_carried_on_by_hand(office, company, open_page):
    buyer = await company.hire("buyer", "PURCHASING")
    job_id = await office.job_for_bots(contractNo="<b>QY-1</b>")
    work = await office.started_at("REBATE_HEADER")
    screenshot = (await office.evidence(work)).json()["data"]["id"]
    await office.report(work, "fail", errorCode="DATA_REJECTED", message="供应商未建档", screenshotFileId=screenshot)
    page = await open_page(buyer, PHONE)

    await page.goto(f"/h5/tasks/{(await task_about(buyer, job_id))['id']}")

    await assert_on_the_first_screen(
        page,
        page.get_by_text("返利中心不接受机器人录入的内容。 提示：供应商未建档"),
        page.get_by_text("请按提示在这里修改"),
        page.locator(".evidence").get_by_text("<b>QY-1</b>"),
        page.get_by_role("link", name="最近截图"),
        page.get_by_text("查看详情"),
        page.get_by_text("补录/修改字段"),
        page.get_by_text("通常约 3 分钟。下一步：在返利中心导入细单"),
    )

    async def stop(label):
        await button(page, "更多操作").click()
        await expect(button(dialog(page), "重新执行当前节点")).to_be_visible()
        await button(dialog(page), label).click()
        await expect(dialog(page)).to_contain_text("合同系统：CONTRACT_ENTRY-1")
        await dialog(page).get_by_label("原因").fill("等不及了")
        await press_and_load(page, button(dialog(page), "确定"))

    await company.configure(procurement={"undoSeconds": 600})
    await stop("终止本单")
    await press_and_load(page, button(page, "撤回"))
    await page.get_by_role("link", name="整单进度").first.click()
    await expect(page.get_by_text("等待采购处理：返利总单未完成")).to_be_visible()
    await press_and_load(page, page.get_by_role("link", name="去处理"))

    await company.configure(procurement={"undoSeconds": 0})
    await stop("转人工处理")
    await page.goto(f"/h5/tasks/{(await task_about(buyer, job_id))['id']}")
    await button(page, "填写单号并继续").click()
    await dialog(page).get_by_label("返利总单的单号").fill("FL-9")
    await press_and_load(page, button(dialog(page), "确定"))

    work = await office.started()
    assert (work["nodeCode"], work["input"]["documents"]["REBATE_HEADER"]) == ("REBATE_LINES", "FL-9")
    result = {"imported": len(work["input"]["rows"]) - 1, "failed": [{"row": 2, "reason": "货品编码不存在"}]}
    await office.report(work, "complete", importResult=result)
    await page.goto(f"/h5/tasks/{(await task_about(buyer, job_id))['id']}")
    await expect(page.get_by_text("第 2 行：货品编码不存在").last).to_be_visible()
    await page.locator(".line input:visible").fill("HP-NEW")
    await press_and_load(page, button(page, "确认并继续"))

    again = (await office.claimed())["input"]
    assert (again["rows"], again["items"][1]["goodsCode"]) == ([2], "HP-NEW")


async def test_a_planner_lists_their_own_contracts_and_can_stop_one_from_its_page(office, company, open_page):
    other = await company.hire("second", "PLANNER", name="王芳")
    job_id = await office.job_for_bots(contractNo="QY-WANG", plannerName="王芳")
    await office.claimed()

    async def lists_it(person, **query):
        return "QY-WANG" in (await person.request("GET", "/h5/contracts", params=query)).text

    assert [await lists_it(other), await lists_it(other, q="别的"), await lists_it(office.planner)] == [
        True,
        False,
        False,
    ]
    assert await lists_it(office.planner, everyones=True)
    page = await open_page(other, PHONE)
    await page.goto(f"/h5/contracts/{job_id}")
    await button(page, "终止本单").click()
    await expect(dialog(page)).to_contain_text("目前还没有生成任何单据")
    await dialog(page).get_by_label("原因").fill("合同作废")
    await press_and_load(page, button(dialog(page), "确定"))
    await expect(page.get_by_text("已选择“终止本单”")).to_be_visible()
    await expect(button(page, "撤回")).to_be_visible()
