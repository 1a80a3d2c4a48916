"""The page that every line's tasks share. Each line's own tests carry an answer through to its workflow."""

from uuid import UUID

import pytest
from playwright.async_api import expect

from domain.notifications.tables import Delivery
from domain.people.identity import actor_for
from domain.people.tables import User
from domain.tasks import actions
from domain.tasks.chasing import withdraw_tasks
from domain.tasks.rules import Submission
from tests.pages.acting import button, control, dialog, error_beside, fill, press_and_load
from tests.pages.samples import as_system, planners_task, review_form
from tests.support.browser import PHONE


@pytest.fixture
async def planner(company):
    return await company.hire("li", "PLANNER", name="李明")


@pytest.fixture
def open_review(company, services, planner, open_page):
    """No line owns the sample task, so the page's submission is recorded here, by the platform's own action."""

    async def open_one(lines):
        task, page = await planners_task(services, company, review_form(lines)), await open_page(planner, PHONE)

        async def record(route):
            async with services.database.session() as session:
                actor = await actor_for(session, await session.get_one(User, UUID(planner.id)))
            async with services.database.begin(actor) as tx:
                answered, _ = await actions.submit(tx, task.id, Submission.model_validate_json(route.request.post_data))
            task.answer = answered.answer
            await route.fulfill(json={"data": {}})

        await page.route("**/submit", record)
        await page.goto(f"/h5/tasks/{task.id}")
        return task, page

    return open_one


def cell(page, row, column):
    return page.locator(f"[name='fields.items[{row}].{column}']")


async def test_thirty_lines_show_the_doubtful_one_and_all_are_sent(open_review):
    task, page = await open_review(30)
    await expect(page.get_by_text("不符合编号规则")).to_be_visible()
    await expect(page.get_by_text("系统读到：HT-OO31")).to_be_visible()
    await expect(page.locator(".line input:visible")).to_have_count(1)
    await expect(cell(page, 1, "quantity")).to_be_in_viewport()
    await expect(control(page, "供应商")).to_be_hidden()

    await fill(page, {"合同编号": "HT-0031"})
    await cell(page, 1, "quantity").fill("1,200。50")
    await button(page, "查看全部 30 行").click()
    await page.get_by_role("button", name="瓦楞纸箱29").click()
    await cell(page, 29, "unitPrice").fill("0.1000")
    await press_and_load(page, button(page, "确认并继续"))

    shown = {field.name: field.value for field in review_form(30).fields}
    shown["items"][1]["quantity"], shown["items"][29]["unitPrice"] = "1200.50", "0.1000"
    assert task.answer == shown | {"number": "HT-0031"}
    await expect(page.locator(".notice:visible")).to_contain_text("机器人将继续录入。")
    await expect(page.locator(".timeline li", has_text="提交")).to_contain_text("李明")
    await expect(button(page, "确认并继续")).to_have_count(0)


async def test_lines_can_start_empty_and_an_error_opens_the_folded_field_it_lands_on(open_review):
    task, page = await open_review(0)
    for row, name in enumerate(("误加的", "胶带")):
        await button(page, "添加一行").click()
        await cell(page, row, "name").fill(name)
    await button(page, "删除这一行").first.click()
    await page.locator("summary").click()
    await fill(page, {"总金额": "一百"})
    await page.locator("summary").click()

    await button(page, "确认并继续").click()
    await expect(error_beside(control(page, "总金额"))).to_be_visible()
    await fill(page, {"总金额": "100"})
    await press_and_load(page, button(page, "确认并继续"))

    assert task.answer["items"] == [{"name": "胶带", "spec": None, "quantity": None, "unitPrice": None}]


async def test_stopping_asks_first_and_ignores_fields_that_are_wrong(open_review):
    task, page = await open_review(3)
    await cell(page, 1, "quantity").fill("看不清")

    await button(page, "终止").click()
    await expect(dialog(page)).to_contain_text("终止后不能恢复。")
    await button(dialog(page), "取消").click()
    await expect(dialog(page)).to_have_count(0)
    await button(page, "终止").click()
    await button(dialog(page), "确定").click()
    await expect(dialog(page)).to_contain_text("请填写这一项")
    assert task.answer is None
    await dialog(page).get_by_label("原因").fill("合同作废")
    await press_and_load(page, button(dialog(page), "确定"))

    await expect(page.locator(".notice:visible")).to_contain_text("已终止。")
    await expect(page.locator(".timeline")).to_contain_text("合同作废")


async def test_a_task_is_claimed_released_passed_on_and_withdrawn(company, services, open_review):
    colleague = await company.hire("wang", "PLANNER", name="王芳")
    task, page = await open_review(3)

    await press_and_load(page, button(page, "认领"))
    assert (await colleague.get("/api/tasks/my"))["total"] == 0
    await press_and_load(page, button(page, "退回"))
    assert (await colleague.get("/api/tasks/my"))["total"] == 1
    await button(page, "转交").click()
    await dialog(page).get_by_role("combobox").select_option(label="王芳")
    await press_and_load(page, button(page, "确认转交"))
    await expect(page.get_by_text("没有待办")).to_be_visible()

    await page.goto(f"/h5/tasks/{task.id}")
    await expect(page.get_by_text("等待王芳处理")).to_be_visible()
    await expect(page.locator("form:visible")).to_have_count(0)
    async with await as_system(services, company) as tx:
        await withdraw_tasks(tx, await tx.lock(Delivery, task.case_id), "合同已取消")
    await page.reload()
    await expect(page.locator(".notice:visible")).to_contain_text("合同已取消")


async def test_a_new_task_appears_by_itself_and_opening_its_message_marks_that_read(
    company, services, planner, open_page
):
    desk = await open_page(planner)
    await desk.goto("/console/tasks")
    await expect(desk.get_by_text("没有待办")).to_be_visible()

    task = await planners_task(services, company, review_form())
    await expect(desk.get_by_role("link", name=task.title)).to_be_visible()

    await desk.goto("/console/messages")
    await desk.get_by_role("button", name="未读").click()
    await expect(desk).to_have_url(f"/console/tasks/{task.id}")
    assert [message["status"] for message in (await planner.get("/api/notifications"))["items"]] == ["READ"]
