"""Visits that leave the main path. The tests share a company; each has its own carer and client."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from uuid import UUID

import pytest
from playwright.async_api import expect
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError
from sqlmodel import col

from domain.care.patients.tables import Patient
from domain.care.privacy import consents
from domain.care.privacy.rules import ConsentKind
from domain.care.visits import making
from domain.care.visits.billable import billables, is_billable
from domain.care.visits.rules.inputs import NewItem
from domain.care.visits.tables import CheckIn, WorkOrder
from domain.core.actor import Actor
from domain.core.errors import Duplicate
from domain.people.tables import User
from domain.tasks.tables import Task
from sandbox.books import CHINA
from sandbox.client import eventually
from sandbox.demo.care.agency import GATE, hire_agency, register_household
from sandbox.demo.care.visits import Visit, make_order, sign_off
from tests.care.billing import TODAY
from tests.care.looking import SECOND, moves, refusal, task_about, titles, with_a_new_carer

FAR = {"latitude": GATE["latitude"] + 0.01}


@pytest.fixture(scope="module")
async def company(new_company):
    company = await new_company()
    await company.configure(care={"emergencyMinutes": 2 * SECOND})
    return company


@pytest.fixture(scope="module")
async def desk(company):
    return (await hire_agency(company)).dispatcher


@pytest.fixture(scope="module")
async def supervisor(company):
    return await company.hire("supervisor", "SUPERVISOR")


@pytest.fixture
def another(company, desk):
    return lambda: with_a_new_carer(company, desk)


@pytest.fixture
async def agency(another):
    return await another()


@pytest.fixture(scope="module")
async def begin(company, services):
    tenant_id = UUID((await company.admin.get("/api/me"))["tenantId"])
    return lambda: services.database.begin(Actor.system(tenant_id))


@pytest.fixture
def charged(begin):
    async def percent(order_id):
        """Of the price that may be billed now, on which the query and its explanation must agree."""
        async with begin() as tx:
            order = await tx.get(WorkOrder, UUID(order_id))
            [found] = await billables(tx, [order])
            listed = await tx.first(tx.select(WorkOrder).filter_by(id=order.id).where(is_billable()))
        assert bool(listed) == (found.obstacle is None)
        return found.charged_percent if listed else None

    return percent


def choices(task):
    return [choice["action"] for choice in task["form"]["choices"]]


def ago(minutes):
    return {"tappedAt": (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()}


async def test_a_check_in_from_afar_needs_a_reason_and_is_billed_once_a_supervisor_has_moved_the_pin(
    company, agency, household, supervisor, charged
):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    assert (await refusal(visit.check_in(**FAR))).answer["code"] == 42202
    assert (await refusal(visit.check_in(latitude=None, longitude=None))).answer["code"] == 42203
    no_photo = await refusal(visit.check_in(**FAR, reason="搬家了", photoFileId=None))
    assert no_photo.answer["details"][0]["field"] == "photoFileId"

    arrived = await visit.check_in(**FAR, reason="搬家了", patientConfirmed=False, relativeConfirmed=True)
    assert arrived["flags"] == ["TOO_FAR"]
    await visit.drive_to("ACCEPTED")
    task = await task_about(supervisor, visit)
    assert await charged(visit.id) is None

    await supervisor.submit(task, "move_pin", "已向家属核实")
    assert await charged(visit.id) == 100
    assert (await visit.read())["contact"]["position"]["latitude"] == FAR["latitude"]
    await company.until_completed(visit.workflow_id)


@pytest.mark.slow
async def test_no_fix_and_two_addresses_at_once_are_flagged_and_a_supervisor_may_refuse_the_charge(
    agency, household, supervisor, charged
):
    elsewhere = await register_household(agency, "王德福", address="梅江区示例街道石桥巷 8 号")
    first = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    second = await (await make_order(agency, elsewhere, timedelta(minutes=100))).drive_to("ORDER_ACCEPTED")
    lost = {"latitude": None, "longitude": None, "reason": "没有信号", "patientConfirmed": False}

    answers = await asyncio.gather(first.check_in(**lost), second.check_in(**lost))

    doubts = ["NO_FIX", "UNCONFIRMED"]
    assert sorted(answer["flags"] for answer in answers) == [doubts, [*doubts, "TWO_PLACES"]]
    await first.drive_to("ACCEPTED")
    task = await task_about(supervisor, first)
    assert choices(task) == ["clear", "free"]
    await supervisor.submit(task, "free", "家属说没有人来")
    assert await charged(first.id) is None


async def test_a_client_who_withdraws_consent_is_served_with_no_photo_or_position_kept(agency, household, begin):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    async with begin() as tx:
        patient = await tx.lock(Patient, UUID(household.patient_id))
        for kind in (ConsentKind.PHOTO, ConsentKind.GPS):
            await consents.withdraw(tx, patient, kind)

    assert (await visit.check_in(**FAR))["flags"] == []
    await visit.drive_to("ORDER_COMPLETED")

    assert await agency.dispatcher.get(f"/api/hss/evidence-files/by-work-order/{visit.id}") == []
    async with begin() as tx:
        entries = await tx.all(tx.select(CheckIn).filter_by(order_id=UUID(visit.id)))
    assert [(entry.position, entry.distance) for entry in entries] == [(None, None)] * 2


@pytest.mark.slow
async def test_two_carers_each_accept_and_check_in_and_one_who_never_comes_is_flagged(agency, household, another):
    partner = await another()
    pair = {"carersNeeded": 2, "staffId": agency.carer.id, "secondStaffId": partner.carer.id}
    lead = await make_order(agency, household, **pair)
    second = replace(lead, agency=partner)

    assert (await second.accept())["status"] == "ORDER_ASSIGNED"
    assert (await refusal(second.accept())).status == 409
    assert (await lead.accept())["status"] == "ORDER_ACCEPTED"
    await lead.drive_to("ORDER_IN_SERVICE")
    await second.check_in()
    assert (await second.as_carer("start-service", ago(0)))["status"] == "ORDER_IN_SERVICE"
    await second.serve()
    order = await lead.read()
    assert (order["flags"], len(order["checkIns"])) == ([], 3)

    alone = await make_order(agency, household, timedelta(minutes=100), **pair)
    await replace(alone, agency=partner).accept()
    await alone.drive_to("ORDER_COMPLETED")
    assert (await alone.read()).items() >= {"flags": ["SHORT_HANDED"], "held": True}.items()


async def test_a_visit_that_an_exception_moves_is_not_offered_its_old_times(agency, household):
    nine = datetime.combine(TODAY + timedelta(1), time(9), CHINA)
    visit = await make_order(agency, household, nine - datetime.now(UTC), leewayMinutes=60)
    await visit.drive_to("ORDER_ACCEPTED")
    await visit.report("CARER_UNABLE", "上午去不了")
    three = nine.replace(hour=15)
    await visit.handle("REASSIGN", "改到下午", startsAt=three.isoformat())

    offered = await agency.dispatcher.get(f"/api/hss/admin/work-orders/{visit.id}/prospects")
    assert [datetime.fromisoformat(start["at"]) for start in offered["starts"]] == [three]
    back = visit.as_dispatcher("assign", {"staffId": agency.carer.id, "startsAt": nine.isoformat()})
    assert (await refusal(back)).status == 400


@pytest.mark.slow
async def test_an_exception_is_coordinated_resumed_reassigned_and_closed_with_each_step_kept(
    company, agency, household, another, supervisor, desk, charged
):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    reported = await visit.report("WRONG_ADDRESS", "找不到 3 栋", evidenceFileIds=[await visit.take_photo()])
    assert (reported["status"], reported["emergency"]) == ("ORDER_EXCEPTION", False)
    await desk.submit(await desk.task_for(visit.id), "COORDINATE", "已问家属")
    await desk.submit(await desk.task_for(visit.id), "RESUME", "从东门进")
    assert await desk.task_for(visit.id) is None
    await visit.drive_to("ORDER_IN_SERVICE")
    pressure = (await visit.read())["items"][1]["id"]
    await visit.as_carer("execution-records", {"planItemId": pressure, "status": "COMPLETED", "notes": "血压偏高"})

    await visit.report("CARER_UNABLE", "扭了腰")
    relief = replace(visit, agency=await another())
    await visit.handle("REASSIGN", "换人", staffId=relief.agency.carer.id)
    assert (await refusal(agency.carer.get(f"/api/hss/work-orders/{visit.id}"))).status == 404
    await relief.drive_to("ORDER_IN_SERVICE")
    await relief.report("PATIENT_REFUSE", "不愿换人洗澡")
    await visit.handle("CLOSE", "今天到此为止")

    order = await visit.read()
    assert [[step["note"] for step in each["steps"]] for each in order["exceptions"]] == [
        ["找不到 3 栋", "已问家属", "从东门进"],
        ["扭了腰", "换人"],
        ["不愿换人洗澡", "今天到此为止"],
    ]
    assert (order["status"], order["flags"]) == ("ORDER_COMPLETED", ["HAD_EXCEPTION", "CUT_SHORT"])
    for reader, told in ((supervisor, True), (company.admin, False)):
        text = (await reader.request("GET", f"/api/hss/work-orders/{visit.id}")).raise_for_status().text
        assert ("扭了腰" in text, "血压偏高" in text) == (told, told)
    await visit.drive_to("ACCEPTED")
    await supervisor.submit(await task_about(supervisor, visit), "clear", "量过血压")
    assert await charged(visit.id) == 100


@pytest.mark.slow
async def test_no_answer_from_someone_who_lives_alone_escalates_until_someone_responds(
    company, agency, supervisor, desk, charged
):
    household = await register_household(agency, "赵淑珍", livesAlone=True)
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")

    assert (await visit.report("NO_ANSWER", "敲了十分钟"))["emergency"]

    first = await desk.task_for(visit.id)
    assert first["title"].startswith("紧急事件：赵淑珍")
    assert any(title.startswith("【紧急事件】赵淑珍") for title in await titles(supervisor))
    assert (await titles(household.family))[0].startswith("【紧急情况】")

    async def escalated_twice():
        return (await moves(company, first["id"])).count("escalate") >= 2

    await eventually(escalated_twice, "two escalations", 60)
    assert any(title.startswith("【超时升级】紧急事件：赵淑珍") for title in await titles(company.admin))
    await desk.submit(first, "COORDINATE", "女儿正赶过去")
    calmer = await desk.task_for(visit.id)
    assert calmer["title"].startswith("服务异常")

    await desk.submit(calmer, "CLOSE", "老人在邻居家")
    await company.until_completed(visit.workflow_id)
    assert (await visit.stage(), await charged(visit.id)) == ("ORDER_CLOSED", None)

    # One that comes when the order is over is still raised, and leaves the order as it is.
    assert (await visit.report("EMERGENCY", "在楼道摔倒了", **ago(1)))["status"] == "ORDER_CLOSED"
    assert choices(await desk.task_for(visit.id)) == ["COORDINATE", "CLOSE"]
    assert (await refusal(visit.handle("RESUME", "继续"))).status == 409
    await visit.handle("CLOSE", "已送医")
    assert await desk.task_for(visit.id) is None


async def test_a_further_report_does_not_put_off_the_escalation(agency, household, begin):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    for words in ("找不到 3 栋", "还是找不到"):
        await visit.report("WRONG_ADDRESS", words)

    async with begin() as tx:
        first, second = await tx.all(tx.select(Task).filter_by(case_id=UUID(visit.id)))
    assert first.escalate_at == second.escalate_at


async def serve_offline(visit, items):
    """What a phone sends once it has a network again. Each is refused, but kept."""
    photo = await visit.take_photo()
    done = [{"planItemId": item["id"], "status": "COMPLETED", "evidenceFileIds": [photo]} for item in items]
    for action, body in (
        ("check-in", GATE | {"photoFileId": photo, "patientConfirmed": True} | ago(50)),
        ("start-service", ago(49)),
        ("execution-records", done[0] | ago(20)),
        ("finish", sign_off(executionRecords=done[1:]) | ago(10)),
    ):
        path = f"/api/hss/delivery/work-orders/{visit.id}/{action}"
        for _ in range(2):
            answer = await visit.agency.carer.request("POST", path, key=f"{visit.id}/{action}", json=body)
            assert answer.json()["code"] == 40903


async def test_a_whole_visit_uploaded_after_reassignment_is_kept_and_billed_once(
    company, agency, household, another, desk, supervisor, charged
):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    relief = replace(visit, agency=await another())
    await visit.as_dispatcher("reassign", {"staffId": relief.agency.carer.id})
    stranger = replace(visit, agency=await another())
    assert (await refusal(stranger.as_carer("accept", ago(1)))).status == 404

    await serve_offline(visit, (await visit.read())["items"])

    assert await visit.stage() == "ORDER_ASSIGNED"
    task = await task_about(desk, visit)
    assert [fact["value"].partition("：")[0] for fact in task["form"]["facts"][2:]] == [
        *("签到", "开始服务", "记录项目", "完成服务")
    ]
    await desk.submit(task, "adopt", "家属说确实来过")
    assert (await titles(relief.agency.carer))[0].startswith("【工单取消】")
    [made] = (await agency.carer.get("/api/hss/work-orders"))["items"]
    adopted = await Visit(agency, household, made["id"]).drive_to("ACCEPTED")
    order = await adopted.read()
    assert (order["replacesId"], [item["record"]["result"] for item in order["items"]]) == (visit.id, ["COMPLETED"] * 3)
    assert datetime.fromisoformat(order["checkIns"][0]["at"]) < datetime.now(UTC) - timedelta(minutes=49)
    await supervisor.submit(await task_about(supervisor, adopted), "clear", "属实")
    assert [await charged(visit.id), await charged(adopted.id)] == [None, 100]
    await company.until_completed(visit.workflow_id)


@pytest.mark.slow
async def test_a_visit_served_offline_while_the_desk_had_stopped_it_can_be_adopted(agency, household, desk):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    unreachable = {"exceptionType": "OTHER", "description": "联系不上护理员"}
    await desk.post(f"/api/hss/work-orders/{visit.id}/report-exception", unreachable)
    await serve_offline(visit, (await visit.read())["items"])

    async def asked():
        tasks = (await desk.get("/api/tasks/my", size=100))["items"]
        found = [task for task in tasks if task["caseId"] == visit.id and "补传" in task["title"]]
        return found and await desk.get(f"/api/tasks/{found[0]['id']}")

    assert choices(await eventually(asked, "the conflict")) == ["file"]
    await visit.handle("CLOSE", "手机没有信号")
    await desk.submit(await eventually(asked, "the conflict again"), "adopt", "家属说来过")
    orders = (await agency.carer.get("/api/hss/work-orders"))["items"]
    assert {(each["status"], each["replacesId"]) for each in orders} == {
        ("ORDER_CLOSED", None),
        ("ORDER_COMPLETED", visit.id),
    }


@pytest.mark.slow
async def test_nobody_is_sent_again_to_a_client_who_has_died(agency, household, supervisor):
    rejected = await (await make_order(agency, household)).drive_to("ACCEPTANCE_PENDING")
    await rejected.as_family("reject", {"reason": "没洗干净"})
    stopped = await (await make_order(agency, household, timedelta(hours=2))).drive_to("ORDER_ACCEPTED")
    await stopped.report("EMERGENCY", "叫不醒")
    await agency.dispatcher.post(f"/api/hss/admin/patients/{household.patient_id}/death", {"diedOn": str(TODAY)})

    day = str((datetime.now(UTC) + timedelta(days=3)).date())
    redo = supervisor.submit(await task_about(supervisor, rejected), "redo", "重做", day=day, start="07:00")
    for attempt in (redo, stopped.handle("RESUME", "继续"), stopped.handle("REASSIGN", "换人")):
        assert "已故" in (await refusal(attempt)).answer["message"]
    await stopped.handle("CLOSE", "老人已去世")


@pytest.mark.slow
async def test_a_check_in_that_deadlocks_with_a_change_to_its_carer_goes_through(agency, household, begin):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    blocked = text("SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
    # PostgreSQL undoes the one that has waited longer, unless a slow machine makes it miss that one's turn.
    with suppress(DBAPIError):
        async with begin() as tx:
            await tx.lock(User, UUID(agency.carer.id))
            arriving = asyncio.create_task(visit.check_in())
            await eventually(lambda: tx.session.scalar(blocked), "the check-in to wait for its carer")
            await tx.lock(WorkOrder, UUID(visit.id))

    assert (await arriving)["status"] == "ORDER_CHECKED_IN"
    assert len((await visit.read())["checkIns"]) == 1


@pytest.mark.slow
async def test_a_late_upload_for_a_visit_that_another_has_begun_can_only_be_filed(agency, household, another, desk):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    relief = replace(visit, agency=await another())
    await visit.as_dispatcher("reassign", {"staffId": relief.agency.carer.id})
    await serve_offline(visit, (await visit.read())["items"])
    task = await task_about(desk, visit)

    await relief.drive_to("ORDER_IN_SERVICE")

    assert "重复计费" in (await refusal(desk.submit(task, "adopt", "来过"))).answer["message"]
    await desk.submit(task, "file", "两人都去了")
    assert [item["record"] for item in (await visit.read())["items"]] == [None] * 3


@pytest.mark.slow
async def test_a_problem_ticket_ends_in_a_reduction_a_redo_or_an_upheld_record(agency, household, supervisor, charged):
    async def rejected(hours):
        visit = await (await make_order(agency, household, timedelta(hours=hours))).drive_to("ACCEPTANCE_PENDING")
        await visit.as_family("reject", {"reason": "没洗干净"})
        return visit, await task_about(supervisor, visit)

    reduced, task = await rejected(0)
    too_much = await refusal(supervisor.submit(task, "reduce", "属实", percentOff="100"))
    assert too_much.answer["details"][0]["field"] == "fields.percentOff"
    await supervisor.submit(task, "reduce", "属实", percentOff="30")
    upheld, task = await rejected(2)
    await supervisor.submit(task, "uphold", "照片为证")
    redone, task = await rejected(4)
    assert (await refusal(supervisor.submit(task, "redo", "重做", day="2020-01-01"))).status == 400
    day = str((datetime.now(UTC) + timedelta(days=3)).date())
    await supervisor.submit(task, "redo", "重做", day=day, start="07:00")

    assert [await charged(each.id) for each in (reduced, upheld, redone)] == [70, 100, None]
    [again] = (await household.family.get("/api/hss/work-orders", status="ORDER_CREATED"))["items"]
    assert (again["replacesId"], again["serviceDate"]) == (redone.id, day)


async def test_a_plan_withdraws_its_visits_and_imported_ones_are_never_billed(
    company, agency, household, supervisor, begin, charged
):
    served = await (await make_order(agency, household)).drive_to("ACCEPTED")
    await served.rate(4, tags=["准时"])
    assert (await refusal(served.rate(5))).status == 409
    assert (await served.read())["rating"] == {"rating": 4, "tags": ["准时"], "comment": None}
    start, items = datetime.now(UTC) + timedelta(days=2), [NewItem(name="助浴", unit_price_fen=8000)]
    coming = making.Booking(start, start + timedelta(hours=1), items, plan_id=UUID(served.id), slot=1)
    past = making.Booking(start - timedelta(days=9), start - timedelta(days=8, hours=23), items)

    async def make():
        async with begin() as tx:
            return (await making.make_orders(tx, await tx.get(Patient, UUID(household.patient_id)), [coming]))[0]

    planned = await make()
    with pytest.raises(Duplicate):
        await make()
    assert (await refusal(Visit(agency, household, str(planned.id)).rate(5))).status == 409
    async with begin() as tx:
        patient = await tx.get(Patient, planned.patient_id)
        [old] = await making.record_past_visits(tx, [making.PastVisit(patient, past, None, "黄秀英")])
        taken = await making.withdraw(tx, col(WorkOrder.patient_id) == patient.id, "住院")

    assert [[str(order.id) for order in each] for each in vars(taken).values()] == [[str(planned.id)], [served.id]]
    assert (await make()).slot == 1
    assert [await charged(served.id), await charged(str(old.id))] == [None, None]
    assert await company.workflow_status(old.owner.workflow_id) is None
    await supervisor.submit(await task_about(supervisor, served), "clear", "住院前做的")
    assert await charged(served.id) == 100


@pytest.mark.slow
async def test_a_dispatcher_reports_and_handles_an_exception_in_the_console(agency, household, desk, open_page):
    visit = await (await make_order(agency, household)).drive_to("ORDER_IN_SERVICE")
    page = await open_page(desk)
    dialog = page.get_by_role("dialog")
    await page.goto(f"/console/care/orders/{visit.id}")
    await page.get_by_role("button", name="代报异常").click()
    await dialog.get_by_label("情况").select_option("PATIENT_UNWELL")
    await dialog.get_by_label("说明").fill("头晕 <b>想吐</b>")
    await dialog.get_by_role("button", name="上报").click()
    await expect(page.get_by_text("头晕 <b>想吐</b>")).to_be_visible()

    await page.get_by_role("link", name="服务异常").click()
    await page.get_by_role("row", name=(await visit.read())["number"]).get_by_role("link", name="处理").click()
    await page.get_by_role("button", name="改派").click()
    await dialog.get_by_label("改到当天的其他时间").fill("2020-01-01T09:00")
    await dialog.get_by_label("处理说明").fill("下午再去")
    await dialog.get_by_role("button", name="确认").click()
    await expect(dialog.locator(".field-error:visible")).to_have_text("这个时间已经过去了")
    await dialog.get_by_label("改到当天的其他时间").fill("")
    await dialog.get_by_role("button", name="确认").click()
    await expect(page.get_by_role("link", name="派单", exact=True)).to_be_visible()
    await page.goto("/console/care/exceptions?resolved=true&status=REASSIGNED")
    await expect(page.get_by_role("row", name="对象身体异常")).to_contain_text("已改派")
