import asyncio
from datetime import datetime, time, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from playwright.async_api import expect
from sqlalchemy import event

from domain.care.visits import choosing
from domain.care.visits.tables import WorkOrder
from sandbox.demo.care.agency import HOME, register_household
from sandbox.demo.care.staff import MASTER, certify, hire_carer, set_profile
from sandbox.demo.care.visits import make_order
from tests.care.looking import SECOND, refusal, task_about, titles
from tests.pages.samples import as_system

ADMIN = "/api/hss/admin"
DAY = (datetime.now(ZoneInfo("Asia/Shanghai")) + timedelta(days=3)).date()


def at(hour):
    return datetime.combine(DAY, time(hour)).isoformat()


async def order_at(agency, household, hour, **fields):
    return await make_order(agency, household, startsAt=at(hour), endsAt=at(hour + 1), **fields)


async def ranking(visit):
    return await visit.agency.dispatcher.get(f"{ADMIN}/work-orders/{visit.id}/candidates")


def fields_of(refused):
    return [detail["field"] for detail in refused.answer["details"]]


async def test_two_dispatchers_can_neither_assign_one_order_twice_nor_double_book_a_carer(company, agency, household):
    desks = [agency.dispatcher, await company.hire("second", "DISPATCHER")]
    other = await hire_carer(company, "other")

    async def race(*pairs):
        attempts = (
            desk.request("POST", f"{ADMIN}/work-orders/{visit.id}/assign", json={"staffId": carer.id})
            for desk, (visit, carer) in zip(desks * 2, pairs, strict=False)
        )
        return sorted(answer.json()["code"] for answer in await asyncio.gather(*attempts))

    visit = await order_at(agency, household, 8)
    assert await race((visit, agency.carer), (visit, other)) == [200, 40901]
    rivals = [await order_at(agency, household, 10) for _ in range(4)]
    assert await race(*((rival, other) for rival in rivals)) == [200, 42210, 42210, 42210]


@pytest.mark.slow
async def test_carers_are_ranked_with_reasons_and_the_overdue_task_offers_the_best(company, agency, household):
    desk, usual = agency.dispatcher, agency.carer
    near, new = await hire_carer(company, "near", "近"), await company.hire("new", "CARER", name="新")
    await set_profile(desk, near.id, base=HOME)
    past = await (await make_order(agency, household)).drive_to("ACCEPTED")
    await household.family.post(f"/api/hss/work-orders/{past.id}/rating", {"rating": 5})
    await company.configure(care={"graceMinutes": SECOND, "assignLeadMinutes": 60 * 24 * 7})
    visit = await order_at(agency, household, 9, requiredSkills=["BATHING"], carersNeeded=2)

    ranked = await ranking(visit)
    reasons = {each["id"]: [merit["reason"] for merit in each["merits"]] for each in ranked["recommended"]}
    assert reasons[near.id][:2] == ["距出发地 0.0 公里", "助浴中级"]
    assert (reasons[usual.id][3], reasons[usual.id][5]) == ("评价 5.0 分", "近期上门过 1 次")
    assert reasons[usual.id][4].endswith("分钟接单")
    assert [(each["id"], each["reasons"]) for each in ranked["ruledOut"]] == [(new.id, ["还没有人员档案"])]

    for second, status in ((None, 400), (usual.id, 400), (desk.id, 400), (new.id, 422)):
        refused = await refusal(visit.as_dispatcher("assign", {"staffId": usual.id, "secondStaffId": second}))
        assert (refused.status, fields_of(refused)) == (status, ["secondStaffId"])

    task = await task_about(desk, visit)
    assert [option["value"] for option in task["form"]["fields"][0]["options"]] == list(reasons)
    await desk.submit(task, "assign", staffId=usual.id, secondStaffId=near.id)
    await set_profile(desk, new.id)
    await certify(desk, new.id)
    await visit.as_dispatcher("reassign", {"staffId": usual.id, "secondStaffId": new.id})
    assert any("工单改派" in title for title in await titles(near))
    assert not any("工单改派" in title for title in await titles(usual))


@pytest.mark.slow
async def test_a_change_after_assignment_takes_back_just_the_orders_that_it_rules_out(company, agency, household):
    desk, admin, carer = agency.dispatcher, company.admin, agency.carer
    staff, client = f"{MASTER}/staff/{carer.id}", f"{ADMIN}/patients/{household.patient_id}"
    bath = await order_at(agency, household, 9, requiredSkills=["BATHING"], staffId=carer.id)
    chat = await order_at(agency, household, 14, staffId=carer.id)
    await bath.accept()

    async def taken_back():
        return [visit for visit in (bath, chat) if await visit.stage() == "ORDER_CREATED"]

    leave = await desk.post(f"{staff}/leaves", {"startsAt": at(8), "endsAt": at(12)})
    assert leave["released"] == [(await bath.read())["number"]]
    assert await taken_back() == [bath]
    assert (await bath.read())["deadline"]
    assert "退回待派单" in (await titles(desk))[0]
    assert "工单收回" in (await titles(carer))[0]
    assert "请假" in (await refusal(bath.assign())).answer["message"]
    await desk.post(f"{MASTER}/leaves/{leave['id']}/cancel")
    await bath.assign()

    (held,) = await carer.get(f"{staff}/qualifications")
    certificate = {name: held[name] for name in ("name", "skills", "validFrom")}
    for last_day, lost in ((DAY, []), (DAY - timedelta(1), [bath])):
        await desk.put(f"{MASTER}/qualifications/{held['id']}", certificate | {"validUntil": str(last_day)})
        assert await taken_back() == lost
    assert "即将到期" in (await desk.request("GET", "/console/care")).text
    await certify(desk, carer.id, validFrom=str(DAY))
    assert "即将到期" not in (await desk.request("GET", "/console/care")).text
    await bath.assign()
    assert (await set_profile(desk, carer.id, maxDailyOrders=1))["released"] == []
    await set_profile(desk, carer.id)

    account = {"name": "黄秀英", "roles": ["CARER"]}
    changes = [
        (
            desk.post,
            f"{staff}/blacklist",
            {"reason": "私收费用"},
            admin.post,
            f"{staff}/pardon",
            {"reason": "查无此事"},
        ),
        (
            desk.put,
            f"{client}/do-not-send",
            {"staffIds": [carer.id]},
            desk.put,
            f"{client}/do-not-send",
            {"staffIds": []},
        ),
        (
            admin.put,
            f"/api/users/{carer.id}",
            account | {"roles": ["OPS"]},
            admin.put,
            f"/api/users/{carer.id}",
            account,
        ),
        (admin.post, f"/api/users/{carer.id}/disable", None, admin.post, f"/api/users/{carer.id}/enable", None),
        (admin.post, f"/api/tokens/{carer.id}/revoke", None, admin.post, f"/api/users/{carer.id}/enable", None),
    ]
    for do, path, body, undo, undo_path, undo_body in changes:
        await do(path, body)
        assert await taken_back() == [bath, chat], path
        await undo(undo_path, undo_body)
        await bath.assign()
        await chat.assign()


async def test_a_days_recommendations_fit_together_in_few_queries_and_skip_what_changed(
    company, services, agency, household
):
    async def queries_for_the_day():
        async with await as_system(services, company) as tx:
            orders, sent = await tx.all(tx.select(WorkOrder)), []
            event.listen(tx.session.sync_session, "do_orm_execute", sent.append)
            assert UUID(visits[0].id) in await choosing.rankings_for(tx, orders)
            return len(sent)

    desk, visits = agency.dispatcher, [await order_at(agency, household, 9)]
    for_one = await queries_for_the_day()
    await hire_carer(company, "other")
    visits += [await order_at(agency, household, hour) for hour in (9, 9, 15)]
    assert await queries_for_the_day() == for_one > 0

    proposals = await desk.get(f"{ADMIN}/dispatch/recommendations", day=str(DAY))
    assert [len(each["recommended"]) for each in proposals] == [2, 1, 0, 2]
    await visits[-1].as_dispatcher("cancel", {"reason": "家属来电"})
    chosen = [
        {"orderId": each["orderId"], "staffId": each["recommended"][0]["id"]}
        for each in proposals
        if each["recommended"]
    ]
    placed = await desk.post(f"{ADMIN}/dispatch/assignments", {"orders": chosen})
    assert sorted(placed["assigned"]) == sorted(each["number"] for each in proposals[:2])
    assert [each["number"] for each in placed["skipped"]] == [proposals[-1]["number"]]


async def test_master_data_names_the_field_at_fault_and_stays_within_the_callers_scope(company, agency):
    desk, carer = agency.dispatcher, agency.carer
    await desk.post(f"{MASTER}/regions", {"code": "441402001", "name": "江南街道", "parentCode": "441402"})
    assert (await desk.get(f"{MASTER}/regions"))[2]["path"] == ["441400", "441402", "441402001"]
    assert await desk.post(f"{MASTER}/regions/starter") == {"codes": []}
    for attempt, field in (
        (desk.post(f"{MASTER}/skills", {"code": " bathing ", "name": "洗澡"}), "code"),
        (desk.post(f"{MASTER}/regions", {"code": "X", "name": "X", "parentCode": "Y"}), "parentCode"),
        (set_profile(desk, carer.id, regionCodes=["999"]), "regionCodes"),
        (set_profile(desk, carer.id, shifts=[{"weekday": 1, "starts": "08:00Z", "ends": "9:00"}]), "shifts[0].starts"),
        (certify(desk, carer.id, validUntil="2019-12-31"), "validUntil"),
        (certify(desk, carer.id, skills=["FLYING"]), "skills"),
        (desk.post(f"{MASTER}/staff/{carer.id}/leaves", {"startsAt": at(9), "endsAt": at(8)}), "endsAt"),
    ):
        assert fields_of(await refusal(attempt))[0] == field

    branch = await company.admin.post("/api/organisations", {"name": "梅县站"})
    stranger = await company.hire("stranger", "DISPATCHER", orgId=branch["id"])
    assert [each["id"] for each in (await desk.get(f"{MASTER}/staff"))["items"]] == [carer.id]
    assert (await stranger.get(f"{MASTER}/staff"))["items"] == []
    assert (await refusal(set_profile(stranger, carer.id))).status == 404
    assert (await refusal(set_profile(carer, carer.id))).status == 403
    await company.admin.put(f"/api/users/{carer.id}", {"name": "黄秀英", "roles": ["CARER"], "orgId": branch["id"]})
    assert (await set_profile(stranger, carer.id, maxDailyOrders=3))["version"] == 2


@pytest.mark.slow
async def test_a_dispatcher_sets_up_a_carer_and_assigns_her_in_the_console(company, agency, household, open_page):
    new = await company.hire("new", "CARER", name="张美华")
    neighbour = await register_household(agency, "王德福", relative_phone="13800000009", regionCode="441402")
    await order_at(agency, household, 14, carersNeeded=2)
    late = await order_at(agency, neighbour, 16, requiredSkills=["BATHING"])
    page = await open_page(agency.dispatcher)
    dialog = page.get_by_role("dialog")

    async def press(name):
        await page.get_by_role("button", name=name, exact=True).click()

    await page.goto("/console/care/master")
    await page.get_by_role("link", name="张美华").click()
    await press("建档")
    await dialog.get_by_label("性别").select_option("FEMALE")
    await dialog.get_by_label("梅江区").check()
    await dialog.get_by_label("星期").first.select_option(str(DAY.isoweekday()))
    await dialog.get_by_label("每天最多几单").fill("0")
    await press("保存")
    await expect(dialog.get_by_text("不能小于 1")).to_be_visible()
    await dialog.get_by_label("每天最多几单").fill("6")
    await press("保存")
    await expect(page.locator(".timeline")).to_contain_text("服务区域：梅江区")
    await press("修改档案")
    await dialog.get_by_label("每天最多几单").fill("7")
    await press("保存")
    await expect(page.locator(".timeline li").first).to_contain_text("每日上限：6 → 7")
    await press("添加资质")
    await dialog.get_by_label("证书名称").fill("助浴员证")
    await dialog.get_by_label("等级").select_option(label="技师")
    await dialog.get_by_label("助浴").check()
    await dialog.get_by_label("生效日").fill("2024-01-01")
    await dialog.get_by_label("到期日").fill(str(DAY + timedelta(9)))
    await press("添加")
    await expect(page.get_by_role("row", name="助浴员证")).to_contain_text("有效")

    await page.goto("/console/care")
    await page.get_by_role("row", name="16:00").get_by_role("link", name="派单").click()
    await expect(page.get_by_role("row", name="张美华")).to_contain_text("助浴技师")
    await press("派给张美华")
    await expect(page.get_by_role("row", name="16:00")).to_contain_text("待接单")
    await new.post(f"/api/hss/delivery/work-orders/{late.id}/accept")
    await expect(page.get_by_role("row", name="16:00")).to_contain_text("待签到", timeout=30_000)

    await page.get_by_role("row", name="14:00").get_by_role("link", name="派单").click()
    await expect(page.get_by_role("row", name="张美华")).to_contain_text("还没有填写区域")
