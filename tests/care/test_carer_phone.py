"""The carer's pages in Chromium, at phone size, with and without a network."""

import io
import random
from datetime import UTC, datetime, timedelta

import pytest
from PIL import ExifTags, Image
from playwright.async_api import expect

from sandbox.client import eventually
from sandbox.demo.care.agency import GATE, HOME, Household
from sandbox.demo.care.staff import certify, hire_carer
from sandbox.demo.care.visits import draw_photo, make_order
from tests.care.looking import moves, task_about
from tests.support.browser import PHONE

PHOTO = {"name": "照片.jpg", "mimeType": "image/jpeg", "buffer": draw_photo()}
AT_THE_GATE = {"geolocation": GATE | {"accuracy": 18}, "permissions": ["geolocation"]}
FAR_AWAY = GATE | {"latitude": GATE["latitude"] + 0.01}


def camera_photo():
    """Large, lying on its side, and grainy enough to need several chunks once it is shrunk."""
    grain = Image.frombytes("L", (400, 300), random.Random(7).randbytes(400 * 300)).resize((3200, 2400))
    exif, saved = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    grain.save(saved, "JPEG", exif=exif.tobytes())
    return {"name": "IMG_0001.jpg", "mimeType": "image/jpeg", "buffer": saved.getvalue()}


async def living_alone(company, agency, consents):
    client = {"name": "李桂兰", "phone": "13800000001", "address": "梅江区榕树里 3 栋 201", "position": HOME}
    client |= {"livesAlone": True, "notes": "门铃坏了，请敲门", "consents": consents}
    return Household((await agency.dispatcher.post("/api/hss/admin/patients", client))["id"], company.anonymous, "")


@pytest.fixture
async def household(company, agency):
    return await living_alone(company, agency, ["GPS", "PHOTO"])


@pytest.fixture
async def visit(agency, household):
    return await make_order(agency, household, staffId=agency.carer.id)


@pytest.fixture
async def phone(agency, visit, open_page):
    """At the workbench, with the day kept on the phone."""
    page = await open_page(agency.carer, PHONE, **AT_THE_GATE)
    await page.goto("/h5/visits")
    await sees(page, "没有网络也能打开")
    return page


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def sees(page, text):
    await expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def field(page, label):
    return page.get_by_role("dialog").get_by_label(label)


async def open_visit(page):
    await page.get_by_role("link", name="李桂兰").first.click()
    await sees(page, "榕树里")


async def check_in(page, photo=PHOTO):
    await press(page, "签到")
    await field(page, "现场照片").set_input_files(photo)
    await field(page, "已确认").check()
    await press(page, "确认签到")


async def serve(page):
    await page.get_by_role("button", name="助浴：其他情况").wait_for()
    async with page.expect_file_chooser() as camera:
        await page.get_by_label("助浴：拍照完成").click()
    await (await camera.value).set_files(PHOTO)
    await page.get_by_role("button", name="助浴：修改记录").wait_for()
    await press(page, "测量血压：完成")
    await page.get_by_role("button", name="测量血压：修改记录").wait_for()


async def finish(page):
    await press(page, "完成服务")
    await press(page, "签退并提交")
    await sees(page, "服务已完成")


async def carers_moves(company, visit):
    return [move for move in await moves(company, visit.id) if move not in ("create", "assign", "flag")]


@pytest.mark.slow
async def test_a_carer_accepts_checks_in_serves_reports_an_exception_and_finishes(company, agency, visit, phone):
    await open_visit(phone)
    await phone.get_by_role("button", name="接单").dblclick()
    await sees(phone, "全部已发送")
    await phone.reload()

    await phone.context.set_geolocation(FAR_AWAY)
    await check_in(phone)
    await sees(phone, "须在 200 米内")
    await phone.context.set_geolocation(GATE | {"accuracy": 18})
    await press(phone, "确认签到")
    await press(phone, "开始服务")

    await press(phone, "完成服务")
    await press(phone, "签退并提交")
    await sees(phone, "测量血压：必做项目还没有记录")
    await press(phone, "取消")
    await serve(phone)
    await press(phone, "整理床铺：其他情况")
    await field(phone, "对象拒绝").check()
    await press(phone, "保存")
    await sees(phone, "请填写这一项")
    await field(phone, "说明").fill("想<b>再躺</b>一会")
    await press(phone, "保存")

    await press(phone, "上报异常")
    await field(phone, "对象身体异常").check()
    await field(phone, "说明").fill("有些头晕")
    await press(phone, "上报")
    await sees(phone, "等待调度员处理")
    await agency.dispatcher.submit(await task_about(agency.dispatcher, visit), "RESUME", "休息后已好转")
    await phone.reload()
    await sees(phone, "休息后已好转")
    await sees(phone, "想<b>再躺</b>一会")
    await finish(phone)
    await sees(phone, "全部已发送")

    served = ["accept", "check_in", "start", *["record"] * 3, "report", "resume_service", "finish"]
    assert await carers_moves(company, visit) == served
    assert [entry["accuracy"] for entry in (await visit.read())["checkIns"]] == [18, 18]
    await phone.reload()
    await expect(phone.get_by_text("榕树里")).to_have_count(0)
    await phone.goto("/h5/visits/past")
    await sees(phone, "李桂兰")


@pytest.mark.slow
async def test_a_whole_visit_offline_survives_a_reload_and_lost_answers_and_arrives_once(company, agency, visit, phone):
    context = phone.context
    await context.set_offline(True)
    await phone.reload()
    await open_visit(phone)
    await press(phone, "接单")
    await check_in(phone, camera_photo())
    await press(phone, "开始服务")
    await sees(phone, "3 项操作已存手机")
    await phone.reload()
    await serve(phone)
    await finish(phone)
    other_tab = await context.new_page()
    await other_tab.goto("/")
    await sees(other_tab, "6 项操作已存手机")
    await expect(other_tab.get_by_role("link", name="李桂兰")).to_contain_text("已完成", use_inner_text=True)
    assert await visit.stage() == "ORDER_ASSIGNED"
    back_at, chunks, lost = datetime.now(UTC), [], set()

    async def weak_signal(route):
        """The second chunk is cut off, and the first answer to each kind of action never comes back."""
        kind = route.request.url.partition("chunk=")[2].partition("&")[0] or route.request.url.rpartition("/")[2]
        if route.request.method == "PUT":
            chunks.append(route.request.url)
        if kind in lost or kind not in ("1", "check-in", "execution-records", "finish"):
            await route.continue_()
            return
        lost.add(kind)
        if kind != "1":
            await route.fetch()
        await route.abort()

    async def arrived():
        for tab in (phone, other_tab):
            await tab.evaluate("dispatchEvent(new Event('online'))")
        return await phone.get_by_text("全部已发送").is_visible()

    await context.route(lambda url: "/api/hss/delivery/" in url or "/links/uploads/" in url, weak_signal)
    await context.set_offline(False)
    await eventually(arrived)

    assert len(lost) == 4
    assert len(chunks) == len(set(chunks)) + 1
    assert await carers_moves(company, visit) == ["accept", "check_in", "start", "record", "record", "finish"]
    arrival = (await visit.read())["checkIns"][0]
    assert datetime.fromisoformat(arrival["at"]) < back_at < datetime.fromisoformat(arrival["createdAt"])
    file = await agency.carer.get(f"/api/hss/files/{arrival['photoFileId']}/signed-url")
    shrunk = Image.open(io.BytesIO((await agency.carer.request("GET", file["url"])).content))
    assert (shrunk.size, dict(shrunk.getexif())) == ((1200, 1600), {})


@pytest.mark.slow
async def test_a_refused_action_holds_the_rest_and_is_corrected_with_the_photo_that_it_had(company, visit, phone):
    await phone.context.set_geolocation(GATE | {"latitude": GATE["latitude"] + 0.001, "accuracy": 18})
    await phone.context.set_offline(True)
    await open_visit(phone)
    await press(phone, "接单")
    await check_in(phone)
    await press(phone, "开始服务")
    await sees(phone, "3 项操作已存手机")
    await company.configure(care={"checkInMetres": 50})
    commits = []
    phone.on("request", lambda request: request.url.endswith("/files/commit") and commits.append(request))
    await phone.context.set_offline(False)

    await expect(phone.get_by_text("未被接受").filter(visible=True)).to_be_in_viewport()
    await sees(phone, "等前一项")
    await phone.reload()
    assert await visit.stage() == "ORDER_ACCEPTED"
    await press(phone, "修改")
    await field(phone, "位置不符的原因").fill("在楼下定位的")
    await press(phone, "确认签到")
    await sees(phone, "全部已发送")

    assert await carers_moves(company, visit) == ["accept", "check_in", "start"]
    [arrival] = (await visit.read())["checkIns"]
    assert (bool(arrival["photoFileId"]), arrival["accuracy"], len(commits)) == (True, 18, 1)


@pytest.mark.slow
async def test_a_queue_waits_for_its_own_user_and_reaches_the_dispatcher_if_the_visit_was_cancelled(
    company, agency, visit, phone
):
    async def sign_in(login):
        await phone.get_by_label("登录名").fill(login)
        await phone.get_by_label("密码").fill(company.password)
        if await phone.get_by_label("单位代码").count():
            await phone.get_by_label("单位代码").fill(company.code)
        await press(phone, "登录")
        await phone.wait_for_url("**/h5/visits**")

    await hire_carer(company, "colleague", "周玉梅")
    await phone.context.set_offline(True)
    await open_visit(phone)
    await press(phone, "接单")
    await check_in(phone)
    await sees(phone, "2 项操作已存手机")
    await visit.as_dispatcher("cancel", {"reason": "家属来电取消"})
    await phone.context.clear_cookies()
    await phone.context.set_offline(False)
    await sees(phone, "登录已过期")

    await phone.goto("/signin?next=/h5/visits")
    await sign_in("colleague")
    await sees(phone, "没有网络也能打开")
    await phone.context.set_offline(True)
    await phone.goto(f"/h5/visits/{visit.id}")
    await sees(phone, "今天没有工单")
    await expect(phone.get_by_text("李桂兰")).to_have_count(0)
    await phone.context.set_offline(False)
    as_another = await agency.dispatcher.request("GET", "/api/me", headers={"X-Expected-User": agency.carer.id})
    assert as_another.status_code == 401

    await phone.goto("/h5/me")
    await press(phone, "退出登录")
    await phone.wait_for_url("**/signin")
    await sign_in("carer")
    await expect(phone.get_by_text("已转调度员核实").filter(visible=True)).to_have_count(2)
    assert "补传冲突" in (await task_about(agency.dispatcher, visit))["title"]
    await phone.get_by_role("button", name="知道了").first.click()
    await expect(phone.get_by_text("需要您留意")).to_be_hidden()


@pytest.mark.slow
async def test_with_no_network_or_service_worker_an_emergency_shows_whom_to_phone(company, agency, open_page):
    on_duty = await company.hire("night", "DISPATCHER", name="林夜班", phone="13900000009")
    household = await living_alone(company, agency, consents=[])
    visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    phone = await open_page(agency.carer, PHONE)
    await phone.add_init_script("delete Navigator.prototype.serviceWorker; delete Navigator.prototype.locks")
    await phone.goto("/h5/visits")
    await sees(phone, "请不要关闭或刷新")
    await phone.context.set_offline(True)

    await open_visit(phone)
    await press(phone, "签到")
    await expect(field(phone, "现场照片")).to_have_count(0)
    await field(phone, "无法确认").check()
    await press(phone, "确认签到")
    await sees(phone, "1 项操作已存手机")
    await press(phone, "紧急")
    await press(phone, "立即通知值班人员")
    await sees(phone, "紧急情况还没有送达")
    await expect(phone.get_by_text("已上报")).to_be_hidden()
    await phone.get_by_role("link", name="返回").click()
    await sees(phone, "今日工单")
    await expect(phone.get_by_role("link", name="林夜班")).to_have_attribute("href", "tel:13900000009")

    await phone.context.set_offline(False)
    await expect(phone.get_by_text("紧急情况还没有送达")).to_be_hidden()
    assert await task_about(on_duty, visit)
    assert await visit.stage() == "ORDER_EXCEPTION"


async def test_a_carer_reads_their_own_messages_certificates_and_visits_only(company, agency, visit):
    carer, page = agency.carer, f"/h5/visits/{visit.id}"
    [message] = (await carer.get("/api/hss/delivery/messages"))["items"]
    assert (message["path"], message["status"]) == (page, "UNREAD")
    assert (await carer.post(f"/api/hss/delivery/messages/{message['id']}/read"))["status"] == "READ"

    soon = datetime.now(UTC) + timedelta(days=9)
    first_aid = await certify(company.admin, carer.id, name="<b>急救证</b>", validUntil=str(soon.date()))
    certificates = (await carer.request("GET", "/h5/visits/qualifications")).text
    assert "&lt;b&gt;急救证" in certificates
    assert ("即将到期" in certificates, "已停用" in certificates, "中级" in certificates) == (True, False, True)
    await company.admin.post(f"/api/hss/master/qualifications/{first_aid['id']}/disable")
    certificates = (await carer.request("GET", "/h5/visits/qualifications")).text
    assert ("即将到期" in certificates, "已停用" in certificates) == (False, True)

    async def unchanged():
        """Asked again if an edition happens to end between the two requests."""
        latest = {"If-None-Match": (await carer.request("GET", page)).headers["ETag"]}
        return (await carer.request("GET", page, headers=latest)).status_code == 304 and latest

    edition = await eventually(unchanged)
    await visit.accept()
    changed = await carer.request("GET", page, headers=edition)
    assert (changed.status_code, "榕树里" in changed.text) == (200, True)
    colleague = await company.hire("colleague", "CARER")
    assert (await colleague.request("GET", page)).status_code == 404
    assert "李桂兰" not in (await colleague.request("GET", "/h5/visits")).text
