"""The repair worker's pages in Chromium, at phone size, with and without a network."""

from datetime import datetime
from io import BytesIO

import pytest
from PIL import Image
from playwright.async_api import expect

from sandbox.client import eventually
from tests.care.test_carer_phone import AT_THE_GATE, FAR_AWAY, field, press, sees
from tests.pages.test_every_page import MARKUP
from tests.repair.shop import LABOUR
from tests.repair.test_tracks import CONSENT, track_of
from tests.support.browser import PHONE

pytestmark = pytest.mark.slow

SAMPLED_SINCE_DEPARTURE = """since => Object.values(sessionStorage).join().match(/20[\\dT:.-]+Z/g)
    ?.some((at) => Date.parse(at) >= since)"""


def photos(*tints):
    return [{"name": f"{tint}.png", "mimeType": "image/png", "buffer": tinted(tint)} for tint in tints]


def tinted(colour):
    saved = BytesIO()
    Image.new("RGB", (320, 240), colour).save(saved, "PNG")
    return saved.getvalue()


async def pick(page, entry):
    await page.get_by_label("从价目表添加").select_option(label=entry)


async def test_a_worker_grabs_arrives_quotes_corrects_a_refused_quote_and_hands_over(shared_repair, open_page):
    job = await shared_repair.another()
    await shared_repair.desk.post(f"{job.path}/open")
    phone = await open_page(job.worker, PHONE, **AT_THE_GATE)
    await phone.goto("/h5/jobs/location")
    await press(phone, "同意提供位置")
    await sees(phone, "可以抢的单")
    await expect(phone.locator("main")).not_to_contain_text("榕树里")
    await phone.wait_for_function("() => Object.values(sessionStorage).join().includes('capturedAt')")
    await phone.locator(f"[data-api$='{job.path}/grab']").click()
    await sees(phone, "榕树里")

    before = await eventually(lambda: track_of(shared_repair, job.worker), "the positions before the grab")
    assert before[0].at < datetime.fromisoformat((await job.view())["assignedAt"])

    await press(phone, "出发")
    await sees(phone, "上报位置")
    await phone.context.set_geolocation(FAR_AWAY)
    await press(phone, "到户签到")
    await press(phone, "确认签到")
    await sees(phone, "须在 200 米内")
    await phone.context.set_geolocation(AT_THE_GATE["geolocation"])
    await press(phone, "确认签到")

    await press(phone, "报价")
    await field(phone, "故障情况").fill("阀芯磨损，软管老化")
    await field(phone, "现场照片").set_input_files(photos("tan", "tan"))
    await pick(phone, "更换水龙头 ¥200.00/次")
    await pick(phone, "冷热水龙头 ¥100.00/个")
    await press(phone, "添加价目表以外的项目")
    hose = phone.locator(".line").last
    await hose.get_by_label("项目").fill("进水软管")
    await hose.get_by_label("类别").select_option("MATERIAL")
    await hose.get_by_label("单价").fill("12.5")
    await hose.get_by_label("数量").fill("2")
    await sees(phone, "¥325.00")
    await press(phone, "提交报价")

    await sees(phone, "未被接受")
    await phone.reload()
    await press(phone, "修改")
    await sees(phone, "¥325.00")
    await field(phone, "现场照片").set_input_files(photos("tan", "teal"))
    await press(phone, "提交报价")
    await sees(phone, "第 1 版报价")
    [quote] = await job.customer.get(f"{job.path}/quotes")
    assert [(line["kind"], line["quantity"], line["listPriceFen"]) for line in quote["lines"]] == [
        ("LABOR", 1, 200_00),
        ("MATERIAL", 1, 100_00),
        ("MATERIAL", 2, None),
    ]

    await job.sign()
    await sees(phone, "客户已签字")
    await press(phone, "增项报价")
    await sees(phone, "请保留已签字的项目")
    await expect(phone.locator("#quote [data-sum=ALL]")).to_have_text("¥325.00")
    await press(phone, "取消")
    await press(phone, "完工交接")
    await field(phone, "完工照片").set_input_files(photos("silver"))
    await phone.get_by_text("有没做的项目").click()
    await field(phone, "进水软管").check()
    await field(phone, "完工说明").fill("软管还能用，没有换")
    await press(phone, "提交给客户确认")
    await sees(phone, "未做，不收")

    order = await job.until("REPAIRED")
    assert (order["billLabourFen"], order["billMaterialFen"], order["arrivalExcuse"]) == (200_00, 100_00, None)


async def test_a_fixed_price_job_is_done_with_no_network_and_its_track_follows(shared_repair, open_page):
    job = await shared_repair.another("ASSIGNED", fixed=True)
    await job.worker.post(CONSENT)
    phone = await open_page(job.worker, PHONE, **AT_THE_GATE)
    await phone.goto("/h5/jobs")
    await sees(phone, "没有网络也能打开")
    await phone.context.set_offline(True)

    await phone.get_by_role("link", name="空调清洗").click()
    for button in ("接单", "出发"):
        await press(phone, button)
    tapped = await phone.evaluate("Date.now()")
    await phone.wait_for_function(SAMPLED_SINCE_DEPARTURE, arg=tapped)
    for button in ("到户签到", "确认签到", "开始服务"):
        await press(phone, button)
    await expect(phone.get_by_role("button", name="缺配件")).to_be_visible()
    await press(phone, "完工交接")
    await field(phone, "完工照片").set_input_files(photos("silver"))
    await press(phone, "提交给客户确认")
    await sees(phone, "5 项操作已存手机")
    assert (await job.view())["status"] == "ASSIGNED"

    await phone.context.set_offline(False)

    order = await job.until("FINISHED")
    assert order["billLabourFen"] + order["billMaterialFen"] == 140_00

    async def on_the_way():
        departed = datetime.fromisoformat(order["departedAt"])
        return [point for point in await track_of(shared_repair, job.worker) if point.at > departed]

    await eventually(on_the_way, "the positions that were taken with no network")


async def test_a_worker_who_shares_no_position_explains_the_arrival(shared_repair, open_page):
    job = await shared_repair.another("DEPARTED")
    phone = await open_page(job.worker, PHONE, **AT_THE_GATE)
    await phone.goto(f"/h5/jobs/{job.id}")
    await press(phone, "到户签到")
    await field(phone, "到户情况").fill("已到门口")
    await press(phone, "确认签到")

    order = await job.until("ARRIVED")
    assert (order["arrivalMetres"], order["arrivalExcuse"]) == (None, "已到门口")
    assert "capturedAt" not in await phone.evaluate("Object.values(sessionStorage).join()")


async def test_review_parts_extras_and_the_end_fit_the_screen_and_keep_markup_as_text(shared_repair, open_page):
    job = await shared_repair.another("ARRIVED", address=MARKUP, contactName=MARKUP, problem=MARKUP)
    phone = await open_page(job.worker, PHONE)
    line = LABOUR | {"name": MARKUP}

    async def shows(text, address=f"/h5/jobs/{job.id}"):
        await phone.goto(address)
        await sees(phone, text)
        assert await phone.locator("#planted").count() == 0
        assert await phone.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

    await job.quote(line | {"unitPriceFen": 99_999_00}, diagnosis=MARKUP)
    await shows("审核通过后")
    await job.quote(line)
    await job.sign(2)
    await job.quote(line, LABOUR)
    await job.refuse(3)
    await shows("请按第 2 版报价做")
    await press(phone, "增项报价")
    await expect(phone.locator("#quote [data-sum=ALL]")).to_have_text("¥200.00")
    await job.worker.post(f"{job.path}/await-parts", {"reason": MARKUP})
    await shows(MARKUP, "/h5/jobs")
    await shows("配件到了，出发")
    await shared_repair.desk.post(f"{job.path}/abort", {"reason": "配件停产"})
    await shows("订单已结束")
    await shows("异常终止", "/h5/jobs/past")
