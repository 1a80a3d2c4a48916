"""From the intake folder to M5, with the real OCR and the reference bot."""

import json
from decimal import Decimal
from uuid import uuid4

import pytest
from playwright.async_api import expect

from sandbox.client import Refused, eventually
from sandbox.demo.procurement import CLEAR, MAPPING, ODD_NUMBER, SMUDGED, drop, review_of
from tests.support.browser import PHONE
from tests.support.procurement import actions_on, blank_page, messages_of

WRITES = {
    "CONTRACT_ENTRY": "contract",
    "REBATE_HEADER": "agreement",
    "REBATE_LINES": "import",
    "M5_ORDER": "order",
    "M5_RECEIPT": "receipt",
}


def as_printed(contract):
    """Without its codes."""
    items = [{name: item[name] for name in CLEAR.fields["items"][0]} for item in contract["items"]]
    return {name: contract[name] for name in CLEAR.fields} | {"items": items}


async def documents_of(control, job):
    """What the stand-ins hold under the job's references, by node."""
    references = {attempt["node"]: attempt["reference"] for attempt in job["attempts"] if attempt["node"] in WRITES}
    return {node: await control.documents(kind=WRITES[node], reference=each) for node, each in references.items()}


async def test_a_clear_scan_reaches_m5_with_nobody_asked(office, company, control):
    job = await office.finished((await drop(company, office.planner, CLEAR))["id"])

    assert job["status"] == "COMPLETED"
    assert as_printed(job["contract"]) == CLEAR.fields
    assert [job["contract"][name] for name in ("supplierCode", "settlementCode", "paymentMode", "paymentN")] == [
        *(MAPPING["suppliers"][0]["code"], "DH", "AFTER_INVOICE", 60)
    ]
    assert [item["goodsCode"] for item in job["contract"]["items"]] == [row["code"] for row in MAPPING["goods"][:4]]
    held = await documents_of(control, job)
    assert {node: [each.number for each in found] for node, found in held.items()} == {
        node: [job["documents"][node]] for node in WRITES
    }
    assert held["M5_ORDER"][0].total_amount == Decimal(CLEAR.fields["totalAmount"])
    assert "ask" not in await actions_on(company, job["id"])
    *_, told = await messages_of(office.planner)
    assert job["documents"]["M5_ORDER"] in told["body"]
    assert (company.intake_folder / "已入池" / job["number"] / CLEAR.name).read_bytes() == CLEAR.content


@pytest.mark.slow
async def test_a_planner_signs_in_on_a_phone_and_corrects_the_field(office, company, control, open_page):
    job = await drop(company, office.planner, ODD_NUMBER)
    task = await review_of(office.planner, job["id"])
    assert [field["name"] for field in task["form"]["fields"] if field["doubts"]] == ["contractNo"]
    assert await office.claim() is None

    page = await open_page(company.anonymous, PHONE)
    await page.goto("/h5/tasks")
    if await page.get_by_label("单位代码").count():
        await page.get_by_label("单位代码").fill(company.code)
    await page.get_by_label("登录名").fill("planner")
    await page.get_by_label("密码").fill(company.password)
    await page.get_by_role("button", name="登录").click()
    await page.get_by_role("link", name=ODD_NUMBER.fields["supplierName"]).click()
    await expect(page.get_by_label("合同编号")).to_have_value(ODD_NUMBER.fields["contractNo"])
    await page.wait_for_function(
        "() => [...document.querySelectorAll('main img')].some(scan => scan.naturalWidth > 500)"
    )
    await page.get_by_label("合同编号").fill("WC2026-0358")
    await page.get_by_role("button", name="确认并继续").click()
    await expect(page.get_by_text("请不要重复提交").first).to_be_visible()

    job = await office.finished(job["id"])
    [order] = (await documents_of(control, job))["M5_ORDER"]
    assert order.contract_no == "WC2026-0358"
    assert as_printed(job["contract"]) == ODD_NUMBER.fields | {"contractNo": "WC2026-0358"}

    await page.goto(f"/console/jobs/{job['id']}")
    await expect(page.get_by_text(f"{ODD_NUMBER.fields['contractNo']} → WC2026-0358")).to_be_visible()
    link = await page.get_by_role("link", name="Temporal").get_attribute("href")
    assert link.endswith(f"/workflows/contract%2F{job['id']}")
    assert (await company.around.http.get(link)).status_code == 200
    await page.goto("/console/jobs?q=WC2026-0358&status=")
    await expect(page.get_by_text(order.number)).to_be_visible()


async def test_figures_that_do_not_add_up_are_refused_and_the_task_stays_open(office):
    task = await office.review_task(name=SMUDGED.name, content=SMUDGED.content)
    [lines] = [field for field in task["form"]["fields"] if field["doubts"]]
    assert lines["name"] == "items"
    assert lines["doubtfulCells"]
    items = json.loads(json.dumps(SMUDGED.fields["items"]))
    items[1]["quantity"] = "7"

    with pytest.raises(Refused) as refused:
        await office.planner.submit(task, "confirm", items=items)

    assert [detail["field"] for detail in refused.value.answer["details"]] == ["fields.items[1].amount"]
    await office.planner.submit(task, "confirm", items=SMUDGED.fields["items"])
    assert as_printed((await office.claimed())["input"]) == SMUDGED.fields


@pytest.mark.slow
async def test_an_annual_agreement_stops_after_the_rebate_centre(office):
    task = await office.review_task(name="20260105_供应商_计划员_年度协议.jpg")
    await office.confirm(task)
    job = await office.finished(task["caseId"])
    assert set(job["documents"]) == {"CONTRACT_ENTRY", "REBATE_HEADER", "REBATE_LINES", "REBATE_CHECK"}


async def test_the_same_contract_on_another_scan_is_refused_however_it_is_typed(office):
    first = await office.job_for_bots(contractNo="HT-2026-01")
    await office.claimed()
    with pytest.raises(Refused) as refused:
        await office.job_for_bots(contractNo="ｈｔ-2026-01 ")
    assert (await office.job(first))["number"] in refused.value.answer["message"]


async def test_a_job_ended_before_any_bot_began_lets_its_scan_in_again(office, company):
    await company.configure(procurement={"undoSeconds": 0})
    scan = blank_page()
    task = await office.review_task(content=scan)
    with pytest.raises(Refused, match="40902"):
        await office.upload(content=scan)

    await office.planner.submit(task, "terminate", note="放错了")

    await company.until_completed(f"contract/{task['caseId']}")
    assert await office.upload(content=scan) != task["caseId"]


@pytest.mark.slow
async def test_without_weights_the_planner_is_told_how_to_get_them_and_can_read_again(office, stack, down, tmp_path):
    try:
        async with down("ocr"):
            stack.env["LIUZHUAN_OCR_MODELS"] = str(tmp_path)
        task = await office.review_task(name=CLEAR.name, content=CLEAR.content)
    finally:
        async with down("ocr"):
            del stack.env["LIUZHUAN_OCR_MODELS"]

    assert "liuzhuan models fetch" in task["reason"]
    assert [field["name"] for field in task["form"]["fields"] if field["value"]] == ["contractType", "plannerName"]
    await office.planner.submit(task, "retry")
    assert (await office.claimed())["input"]["contractNo"] == CLEAR.fields["contractNo"]


@pytest.mark.slow
async def test_missing_quality_data_goes_to_quality_and_one_order_results(office, company, control):
    quality = await company.hire("quality", "QUALITY")
    goods = f"新药{uuid4().hex[:6]}"
    await control.set_quality_data(goods, maintained=False)
    job_id = await office.job_for_bots(items=[CLEAR.fields["items"][0] | {"name": goods}], totalAmount="10380.00")
    await company.configure(procurement={"botSubmitsForApproval": True})
    async with office.bot_at_work():
        task = await eventually(lambda: quality.task_for(job_id), "the bot to reach M5", seconds=300)
        await control.set_quality_data(goods, maintained=True)
        await quality.submit(task, "retry")
        await company.until_completed(f"contract/{job_id}", seconds=300)

    job = await office.job(job_id)
    assert [each["status"] for each in job["attempts"] if each["node"] == "M5_ORDER"] == ["FAILED", "SUCCEEDED"]
    assert len((await documents_of(control, job))["M5_ORDER"]) == 1
