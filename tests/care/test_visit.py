import asyncio
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import UUID, uuid4

import pytest
from sqlmodel import update

from domain.care.patients.tables import Patient
from sandbox.client import Client, eventually, secret_of
from sandbox.demo.care import story as care
from sandbox.demo.care.agency import GATE, HOME, Agency, hire_agency, register_household
from sandbox.demo.care.visits import Visit, draw_photo, make_order, sign_off
from tests.care.looking import moves, refusal, task_about, titles, with_a_new_carer

DEGREES_PER_METRE = 1 / 111_195


# No test here changes a setting, so they share a company. Each has its own carer and client.
@pytest.fixture(scope="module")
async def company(new_company):
    return await new_company()


@pytest.fixture(scope="module")
async def desk(company):
    return (await hire_agency(company)).dispatcher


@pytest.fixture
async def agency(company, desk):
    return await with_a_new_carer(company, desk)


@pytest.fixture(scope="module")
async def supervisor(company):
    return await company.hire("supervisor", "SUPERVISOR")


@pytest.mark.slow
async def test_the_demo_carries_one_visit_to_the_archive_and_leaves_work_for_each_role(new_company):
    company = await new_company()
    outcome = await care.run(company, lambda line: None)

    done, settled, to_approve, rejected, for_family, _ = outcome.workflows
    assert await company.around.temporal.get_workflow_handle(settled).result() == "ARCHIVED"
    assert await company.around.temporal.get_workflow_handle(done).result() == "ACCEPTED"
    assert await company.workflow_status(for_family) == "RUNNING"
    order_id = done.partition("/")[2]
    path = ["create", "assign", "accept", "check_in", "start", "record", "record", "record", "finish"]
    assert await moves(company, order_id) == path

    [link] = outcome.links.values()
    family = await company.anonymous.signed_in("enter", {"token": secret_of(link)})
    stages = [order["stage"] for order in (await family.get("/api/hss/work-orders", sort="createdAt,asc"))["items"]]
    assert stages == ["ACCEPTED", "ACCEPTED", "REJECTED", "ACCEPTANCE_PENDING", "ORDER_ASSIGNED"]
    evidence = await family.get(f"/api/hss/evidence-files/by-work-order/{order_id}")
    assert [photo["label"] for photo in evidence] == ["签到", "助浴"]
    assert (await company.around.http.get(evidence[1]["url"])).headers["content-type"] == "image/jpeg"

    carer = await company.sign_in("carer")
    # Tomorrow's, and the one that the urgent visit would move.
    workbench = (await carer.get("/api/hss/delivery/workbench"))["items"]
    assert [order["status"] for order in workbench] == ["ORDER_ASSIGNED"] * 2
    today = (await carer.get("/api/hss/delivery/work-orders/today"))["items"]
    assert {order["status"] for order in today} == {"ORDER_COMPLETED"}

    async def every_order_reached_the_carer():
        return sum("新工单" in str(sent) for sent in await company.sandbox.messages(company.corp_id, "carer")) == 6

    await eventually(every_order_reached_the_carer)

    office = {login: await company.sign_in(login) for login in outcome.sign_ins}
    await eventually(partial(office["supervisor"].task_for, rejected.partition("/")[2]), "the supervisor's task")
    ready = (await office["care-finance"].get("/api/hss/settlements", status="SETTLEMENT_READY"))["items"]
    assert [f"settlement/{each['id']}" for each in ready] == [to_approve]
    for login, page, name in (
        ("receptionist", "/console/care/applications?status=PENDING_ACCEPTANCE", "赵玉华"),
        ("assessor", "/h5/assessments", "孙桂芳"),
        ("care-planner", "/console/care/applications?status=ASSESSMENT_PASSED", "钟淑贞"),
        ("dispatcher", "/console/care/patients", "张德明"),
    ):
        assert name in (await office[login].request("GET", page)).text, login


@pytest.mark.parametrize("system", ["WGS84", "GCJ02"])
async def test_check_in_is_refused_just_outside_200_metres_and_accepted_just_inside(agency, system):
    household = await register_household(agency, position=HOME | {"coordinateSystem": system})
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")

    def north(metres):
        return HOME | {"latitude": HOME["latitude"] + metres * DEGREES_PER_METRE, "coordinateSystem": system}

    refused = await refusal(visit.check_in(**north(202.5)))
    assert refused.answer["code"] == 42202
    assert "约 203 米" in refused.answer["message"]
    assert (await visit.read())["checkIns"] == []

    captured = datetime.now(UTC) - timedelta(minutes=3)
    answer = await visit.check_in(**north(198), accuracy=35, capturedAt=captured.isoformat())
    assert answer["distance"] == pytest.approx(198, abs=0.5)
    [kept] = (await visit.read())["checkIns"]
    assert (kept["accuracy"], kept["createdAt"]) == (35, answer["checkinTime"])
    assert datetime.fromisoformat(kept["capturedAt"]) == captured


async def test_a_maps_numbers_sent_as_gps_are_half_a_kilometre_away(agency, household):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    refused = await refusal(visit.check_in(latitude=HOME["latitude"], longitude=HOME["longitude"]))
    assert "约 57" in refused.answer["message"]
    assert (await visit.check_in())["distance"] < 50


async def test_correcting_a_wrong_pin_lets_the_carer_check_in(agency):
    household = await register_household(agency, position=HOME | {"coordinateSystem": "WGS84"})
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    assert (await refusal(visit.check_in())).status == 422
    corrected = {"name": "李桂兰", "address": "榕树里", "position": HOME}
    await agency.dispatcher.put(f"/api/hss/admin/patients/{household.patient_id}", corrected)
    assert (await visit.check_in())["status"] == "ORDER_CHECKED_IN"


async def test_finishing_needs_every_required_item_and_its_photo(agency, household):
    visit = await (await make_order(agency, household)).drive_to("ORDER_IN_SERVICE")
    bath, pressure, _ = (item["id"] for item in (await visit.read())["items"])

    async def lacking():
        return [each["message"] for each in (await refusal(visit.as_carer("finish", sign_off()))).answer["details"]]

    def record(item, status, **more):
        return visit.as_carer("execution-records", {"planItemId": item, "status": status, **more})

    assert await lacking() == ["助浴：必做项目还没有记录", "测量血压：必做项目还没有记录"]
    await record(bath, "COMPLETED")
    await record(pressure, "SKIPPED")
    assert await lacking() == ["助浴：还缺少照片", "测量血压：必做项目不能跳过"]

    anothers = await agency.dispatcher.upload("photo", "x.jpg", draw_photo())
    for field, attempt in (
        ("notes", record(pressure, "USER_REFUSED")),
        ("planItemId", record(str(uuid4()), "COMPLETED")),
        ("evidenceFileIds", record(bath, "COMPLETED", evidenceFileIds=[anothers])),
        ("actualEndTime", record(bath, "COMPLETED", actualStartTime="2026-01-05T09:00:00")),
    ):
        assert (await refusal(attempt)).answer["details"][0]["field"] == field

    await record(bath, "COMPLETED", evidenceFileIds=[await visit.take_photo()])
    await record(bath, "PARTIAL", notes="老人怕冷，只做了擦浴")
    await record(pressure, "USER_REFUSED", notes="早上已自己量过")
    assert (await visit.as_carer("finish", sign_off()))["status"] == "ORDER_COMPLETED"


async def test_a_finish_that_carries_its_records_acts_once_however_often_it_is_sent(company, agency, household):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    carer, path = agency.carer, f"/api/hss/work-orders/{visit.id}"
    photo = (await carer.data("POST", "/api/hss/delivery/evidence/upload", files={"file": ("a.jpg", draw_photo())}))[
        "id"
    ]
    await carer.post(f"{path}/check-in", GATE | {"photoFileId": photo, "patientConfirmed": False})
    await visit.start()
    times = {"actualStartTime": "2026-01-05T09:00:00", "actualEndTime": "2026-01-05T09:40:00"}
    records = [
        {"planItemId": item["id"], "status": "COMPLETED", "evidenceFileIds": [photo]} | times
        for item in (await visit.read())["items"]
    ]

    def finish(key):
        return carer.request("POST", f"{path}/finish", key=key, json=sign_off(executionRecords=records))

    first, second = await asyncio.gather(finish("tap"), finish("tap"))
    assert first.status_code == 200
    assert first.json()["data"] == second.json()["data"]
    assert (await finish("another tap")).status_code == 409

    order = await visit.read()
    assert [entry["kind"] for entry in order["checkIns"]] == ["CHECKIN", "CHECKOUT"]
    assert order["items"][0]["record"]["startedAt"] == "2026-01-05T01:00:00Z"
    assert (await moves(company, visit.id))[-5:] == ["start", "record", "record", "record", "finish"]


async def test_taps_on_accept_at_once_leave_one_acceptance_even_under_different_keys(company, agency, household):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ASSIGNED")
    path = f"/api/hss/delivery/work-orders/{visit.id}/accept"

    answers = await asyncio.gather(*(agency.carer.request("POST", path) for _ in range(3)))

    assert sorted(answer.json()["code"] for answer in answers) == [200, 40901, 40901]
    assert await moves(company, visit.id) == ["create", "assign", "accept"]


async def test_of_two_dispatchers_assigning_at_once_one_wins_and_one_carer_is_told(company, agency, household):
    rival = await with_a_new_carer(company, await company.hire("rival", "DISPATCHER"))
    visit = await make_order(agency, household)

    outcomes = await asyncio.gather(visit.assign(), Visit(rival, household, visit.id).assign(), return_exceptions=True)

    assert sorted(getattr(outcome, "status", 200) for outcome in outcomes) == [200, 409]
    winner, loser = (agency, rival) if isinstance(outcomes[0], dict) else (rival, agency)
    assert (await visit.read())["staffId"] == winner.carer.id
    for desk, told in ((winner, 1), (loser, 0)):
        messages = (await desk.carer.get("/api/notifications"))["items"]
        assert sum(visit.id in message["path"] for message in messages) == told


async def test_a_refused_order_goes_back_to_the_dispatcher_and_a_cancelled_one_ends(company, agency, household):
    visit = await make_order(agency, household, staffId=agency.carer.id)
    assert (await visit.as_carer("reject", {"reason": "发烧了"}))["status"] == "ORDER_CREATED"
    assert (await titles(agency.dispatcher))[0].startswith("【拒单】李桂兰")
    assert (await refusal(agency.carer.get(f"/api/hss/work-orders/{visit.id}"))).status == 404

    await visit.drive_to("ORDER_ACCEPTED")
    await visit.as_dispatcher("cancel", {"reason": "老人住院"})
    assert (await titles(agency.carer))[0].startswith("【工单取消】")
    await company.until_completed(visit.workflow_id)


async def test_a_rejection_is_a_supervisors_task_until_it_is_ruled_on(company, agency, household, supervisor):
    visit = await (await make_order(agency, household)).drive_to("ACCEPTANCE_PENDING")
    await visit.as_family("reject", {"reason": "只待了十分钟"})

    task = await task_about(supervisor, visit)
    assert task["form"]["facts"][0].items() >= {"label": "异议", "value": "只待了十分钟"}.items()
    assert (await company.admin.get(f"/api/tasks/{task['id']}"))["form"]["facts"] == []
    views = (await company.admin.get("/api/hss/admin/data-access-logs"))["items"]
    assert [view["place"] for view in views if view["place"].startswith("待办")] == [f"待办 {task['title']}"]
    assert await company.workflow_status(visit.workflow_id) == "RUNNING"
    await supervisor.submit(task, "waive", "情况属实")

    await company.until_completed(visit.workflow_id)
    verdict = await household.family.get(f"/api/hss/work-orders/{visit.id}/acceptance")
    assert (verdict["status"], verdict["ruling"]) == ("WAIVED", "情况属实")
    assert await moves(company, verdict["id"]) == ["create", "reject", "refer", "waive"]


async def test_other_carers_and_other_families_are_refused(company, agency, household):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ASSIGNED")
    strangers = await register_household(agency, "王德福")
    other = Visit(Agency(agency.dispatcher, await company.hire("other", "CARER")), strangers, visit.id)
    in_the_office = Agency(agency.dispatcher, await company.hire("both", "CARER", "SUPERVISOR"))

    assert (await refusal(other.accept())).status == 404
    assert (await refusal(Visit(in_the_office, household, visit.id).accept())).status == 403
    await visit.drive_to("ACCEPTANCE_PENDING")
    assert (await refusal(other.confirm())).status == 404
    for stranger in (other.agency.carer, strangers.family):
        assert (await stranger.get("/api/hss/work-orders"))["total"] == 0
        for path in ("work-orders/{}", "work-orders/{}/acceptance", "evidence-files/by-work-order/{}"):
            assert (await refusal(stranger.get("/api/hss/" + path.format(visit.id)))).status == 404
        assert (await refusal(stranger.get("/api/hss/admin/patients"))).status == 403


async def test_the_address_and_phone_go_to_the_dispatcher_and_to_the_carer_until_the_visit_ends(
    company, agency, household, supervisor
):
    visit = await (await make_order(agency, household)).drive_to("ORDER_ASSIGNED")

    async def is_told(client, path=f"/api/hss/work-orders/{visit.id}"):
        text = (await client.request("GET", path)).raise_for_status().text
        return any(secret in text for secret in ("1380000000", "榕树里", "116.12"))

    everyone = (agency.dispatcher, agency.carer, supervisor, company.admin, household.family)
    assert [await is_told(client) for client in everyone] == [True, True, False, False, False]
    await visit.drive_to("ORDER_COMPLETED")
    assert not await is_told(agency.carer)
    assert not await is_told(supervisor, "/api/hss/admin/patients")
    assert not await is_told(supervisor, f"/console/care/patients/{household.patient_id}")
    assert not await is_told(company.admin, "/api/audit?size=100")


async def test_a_relative_whose_account_is_already_disabled_can_be_removed(agency, household, company):
    [relative] = (await agency.dispatcher.get(f"/api/hss/admin/patients/{household.patient_id}"))["relatives"]
    await company.admin.post(f"/api/users/{household.family.id}/disable")

    await agency.dispatcher.post(f"/api/hss/admin/relatives/{relative['id']}/remove")

    assert (await agency.dispatcher.get(f"/api/hss/admin/patients/{household.patient_id}"))["relatives"] == []


async def test_a_removed_relatives_links_and_session_end(agency, household):
    desk = agency.dispatcher
    [relative] = (await desk.get(f"/api/hss/admin/patients/{household.patient_id}"))["relatives"]
    token = {"token": secret_of((await desk.post(f"/api/hss/admin/relatives/{relative['id']}/link"))["link"])}
    assert (await Client(desk.http).signed_in("enter", token)).id == household.family.id

    await desk.post(f"/api/hss/admin/relatives/{relative['id']}/remove")
    assert (await refusal(household.family.get("/api/hss/work-orders"))).status == 401
    assert (await refusal(Client(desk.http).signed_in("enter", token))).status == 401


async def test_a_bad_order_names_its_field_and_leaves_nothing(agency):
    household = await register_household(agency, "赵淑珍")
    for field, changes in (
        ("endsAt", {"lasts": timedelta(hours=-1), "starts_in": timedelta(hours=2)}),
        ("endsAt", {"starts_in": timedelta(days=-1)}),
        ("startsAt", {"startsAt": "0001-01-01T00:00:00"}),
        ("items", {"items": []}),
        ("items[0].unitPriceFen", {"items": [{"name": "助浴", "unitPriceFen": 80.5}]}),
        ("staffId", {"staffId": agency.dispatcher.id}),
    ):
        assert (await refusal(make_order(agency, household, **changes))).answer["details"][0]["field"] == field
    assert (await agency.dispatcher.get("/api/hss/work-orders", q="赵淑珍"))["total"] == 0


@pytest.mark.slow
async def test_ops_hear_when_the_family_cannot_be_asked_and_it_is_once_mended(company, agency, services, down):
    ops, household = await company.hire("ops", "OPS"), await register_household(agency)
    visit = await (await make_order(agency, household)).drive_to("ORDER_IN_SERVICE")
    await visit.record_items()

    async def change(statement):
        async with services.database.engine.begin() as connection:
            await connection.execute(statement)

    client = update(Patient).filter_by(id=UUID(household.patient_id))
    async with down("worker"):
        await visit.as_carer("finish", sign_off())
        await change(client.values(deleted_at=datetime.now(UTC)))
    assert await eventually(partial(titles, ops)) == ["流程的一个步骤反复失败"]

    await change(client.values(deleted_at=None))
    await visit.until_family_is_asked()
    assert sum("请验收" in title for title in await titles(household.family)) == 1
