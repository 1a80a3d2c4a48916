"""The search, the trace, the evidence and the summary."""

from datetime import datetime, timedelta
from types import SimpleNamespace
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from playwright.async_api import expect
from sqlmodel import col, update

from domain.core.workflows import Ref
from domain.files.tables import StoredFile
from domain.procurement.tables import Job
from gateways.temporal import TASK_QUEUE
from sandbox.client import Refused
from sandbox.demo.procurement import CLEAR
from tests.support.browser import DESK
from tests.support.intake import pages, papers_of, send, workbook
from tests.support.procurement import Office, blank_page, task_about

MARKUP = "<b id=planted>{{7*7}}"


async def finish(office, job_id):
    await office.report(await office.started_at("M5_RECEIPT"), "complete")
    await office.company.until_completed(f"contract/{job_id}")


@pytest.fixture(scope="module")
async def site(new_company):
    """A contract that needed nobody, one that was typed in and is stuck with quality, and a file that is held."""
    office = await Office.open(await new_company())
    quality = await office.company.hire("quality", "QUALITY", name="孟青")
    clear = await office.upload(CLEAR.name, CLEAR.content)
    await finish(office, clear)
    stuck = await office.job_for_bots(contractNo=MARKUP)
    work = await office.started_at("M5_ORDER")
    shot = (await office.evidence(work, content=blank_page())).json()["data"]["id"]
    await office.evidence(work, "LOG", "运行.log", b"save refused")
    await office.report(work, "fail", errorCode="QUALITY_DATA_MISSING", message=MARKUP, screenshotFileId=shot)
    await quality.post(f"/api/tasks/{(await task_about(quality, stuck))['id']}/claim")
    held = (await send(office.planner, f"{MARKUP}.pdf", pages(255)))["arrival"]["id"]
    await task_about(office.planner, held)
    return SimpleNamespace(office=office, company=office.company, quality=quality, clear=clear, stuck=stuck, held=held)


async def test_jobs_are_found_by_date_supplier_number_and_state(site):
    async def found(**search):
        return [job["id"] for job in (await site.office.ops.get("/api/jobs", **search))["items"]]

    first, last = [
        datetime.fromisoformat((await site.office.job(each))["createdAt"]).astimezone(ZoneInfo("Asia/Shanghai")).date()
        for each in (site.clear, site.stuck)
    ]
    both, day = [site.stuck, site.clear], timedelta(days=1)
    assert await found(since=first, until=last, supplier=CLEAR.fields["supplierName"][:4], status="") == both
    assert await found(since=last + day) == await found(until=first - day) == await found(supplier="%") == []
    assert await found(q=CLEAR.fields["contractNo"].lower()) == await found(q="M5_ORDER-1") == [site.clear]
    assert await found(status="WAITING_USER") == await found(node="M5_ORDER") == [site.stuck]
    with pytest.raises(Refused, match="早于"):
        await found(since=last + day, until=last)


async def test_the_trace_says_where_a_job_stands_why_and_in_whose_hands(site):
    job = await site.office.ops.get(f"/api/jobs/{site.stuck}")

    nodes = {node["node"]: node for node in job["nodes"]}
    assert [node["status"] for node in job["nodes"]] == [*["SUCCESS"] * 7, "WAITING_USER", "PENDING", "PENDING"]
    order = nodes["M5_ORDER"]
    assert (order["error"], order["ownerRole"], order["ownerName"]) == ("QUALITY_DATA_MISSING", "QUALITY", "孟青")
    assert (order["endedAt"], nodes["M5_RECEIPT"]["startedAt"]) == (None, None)
    assert nodes["OCR"]["seconds"] > nodes["OCR"]["secondsWithPeople"] > 0
    assert [(task["routedRole"], task["status"]) for task in job["tasks"]] == [
        ("PLANNER", "DONE"),
        ("QUALITY", "CLAIMED"),
    ]
    assert job["approvalState"] == "APPROVED"
    assert [each["kind"] for each in job["artifacts"][:2]] == ["SCAN", "OCR_JSON"]


async def test_the_summary_counts_untouched_contracts_times_and_reasons(site):
    figures = await site.office.ops.get("/api/jobs/summary")

    assert (figures["byStatus"], figures["untouchedShare"]) == ({"COMPLETED": 1, "WAITING_USER": 1}, 1)
    spent = {node["node"]: node["seconds"] for node in (await site.office.job(site.clear))["nodes"][1:]}
    assert {node["node"]: node["medianSeconds"] for node in figures["nodes"]} == spent
    assert {reason["jobs"] for reason in figures["reviewReasons"]} == {1}
    assert [(each["label"], each["jobs"]) for each in figures["botErrors"]] == [("货品的质管基础资料不全", 1)]
    assert (await site.office.ops.get("/api/jobs/summary", until="2020-01-01"))["untouchedShare"] is None


async def test_every_page_fits_the_screen_and_keeps_markup_as_text(site, open_page):
    page = await open_page(site.company.admin)
    tabs = [f"/{job}?tab={tab}" for job in (site.clear, site.stuck) for tab in ("trace", "contract", "files")]

    for address in ("", "?q=&status=&since=", "/summary", "/arrivals", f"/arrivals/{site.held}", *tabs):
        assert (await page.goto(f"/console/jobs{address}")).status == 200, address
        assert await page.locator("#planted").count() == 0, address
        assert await page.evaluate("document.documentElement.scrollWidth") <= DESK["viewport"]["width"], address

    await expect(page.get_by_text(MARKUP).first).to_be_visible()


@pytest.mark.slow
async def test_quality_sees_the_evidence_but_not_the_contract_and_the_view_is_logged(site, open_page):
    page = await open_page(site.quality)
    await page.goto(f"/console/jobs/{site.stuck}?tab=files")

    await expect(page.get_by_role("row", name="合同原件")).to_contain_text("无权查看")
    await expect(page.get_by_role("button", name="终止")).to_have_count(0)
    link = await page.get_by_role("row", name="运行.log").get_by_role("link").get_attribute("href")
    assert (await site.quality.request("GET", link)).content == b"save refused"
    assert "/links/" not in (await site.quality.request("GET", f"/console/jobs/{site.stuck}?tab=contract")).text

    audit = await open_page(site.company.admin)
    await audit.goto(f"/console/jobs/{site.stuck}?tab=files")
    await expect(audit.get_by_role("row", name="孟青")).to_contain_text("运行.log")


@pytest.mark.slow
async def test_a_planner_uploads_steers_and_reruns_a_job_in_the_console(office, company, open_page):
    page = await open_page(office.planner)

    async def press(button, confirm, file=None, **fields):
        await page.get_by_role("button", name=button, exact=True).click()
        dialog = page.get_by_role("dialog", name=button)
        if file:
            await dialog.locator("[type=file]").set_input_files({"name": file[0], "mimeType": "", "buffer": file[1]})
        for label, value in fields.items():
            await dialog.get_by_label(label).fill(value)
        await dialog.get_by_role("button", name=confirm).click()

    await page.goto("/console/jobs")
    await press("上传文件", "上传", ("扫描.pdf", pages(200)))
    await page.get_by_role("link", name="打开待办").click()
    await expect(page.get_by_text("从文件名看不出").first).to_be_visible()
    await page.goto("/console/jobs")
    await press("上传文件", "上传", ("20260105_远山药业_何静_批次合同.jpg", blank_page()))
    await expect(page.get_by_role("link", name="识别与映射")).to_be_visible()
    job_id = page.url.rpartition("/")[2]
    await press("添加文件", "上传", ("报价.xlsx", workbook()))
    await expect(page.get_by_text("报价.xlsx")).to_be_visible()
    await office.confirm(await task_about(office.planner, job_id))
    await office.done()

    await press("终止", "确定", 原因="点错了")
    await expect(page.get_by_text("即将终止本单")).to_be_visible()
    await page.get_by_role("button", name="撤回").click()
    await company.configure(procurement={"undoSeconds": 0})
    await press("转人工", "确定", 原因="手工录入")
    await press("填写单号", "确定", 单号="XY-7")
    await expect(page.get_by_role("cell", name="XY-7")).to_be_visible()
    await press("终止", "确定", 原因="要重来")
    await press("整单重跑", "确定")

    await expect(page.get_by_text("的整单重跑")).to_be_visible()
    rerun = page.url.rpartition("/")[2]
    assert await papers_of(office, rerun) == await papers_of(office, job_id)
    assert (await send(office.planner, "20260105_远山药业_何静_附件.pdf", pages(100)))["id"] == rerun


@pytest.mark.slow
async def test_files_are_purged_after_their_period_unless_an_open_job_has_them(office, company, services):
    tenant_id = UUID((await company.admin.get("/api/me"))["tenantId"])
    ended = await office.job_for_bots()
    work = await office.started()
    own_shot = (await office.evidence(work, content=blank_page())).json()["data"]["id"]
    await office.report(work, "complete", screenshotFileId=own_shot)
    await finish(office, ended)
    still_open = await office.job_for_bots()
    # Its screenshot has the same bytes as most of the first job's.
    await office.done()
    assert (await office.ops.get("/api/jobs/summary"))["untouchedShare"] == 0

    async def purged_after(days):
        async with services.database.session() as session:
            for column in (col(Job.ended_at), col(StoredFile.created_at)):
                ours = update(column.class_).filter_by(tenant_id=tenant_id)
                await session.exec(ours.values({column: column - timedelta(days=days)}))
            await session.commit()
        run = f"housekeeping/{tenant_id}-{days}"
        ref = Ref(tenant_id=tenant_id, record_id=tenant_id)
        await company.around.temporal.execute_workflow("Housekeeping", ref, id=run, task_queue=TASK_QUEUE)
        kept = [(await office.job(job))["artifacts"] for job in (ended, still_open)]
        return [{artifact["kind"] for artifact in each if artifact["purged"]} for each in kept]

    assert await purged_after(364) == [set(), set()]
    assert await purged_after(2) == [{"SCREENSHOT"}, set()]

    file = await office.ops.get(f"/api/files/{own_shot}")
    assert "已过保留期" in (await office.ops.request("GET", file["url"])).json()["message"]
    assert "已过保留期" in (await office.ops.request("GET", f"/console/jobs/{ended}?tab=files")).text
    async with services.database.session() as session:
        row = await session.get_one(StoredFile, UUID(own_shot))
    assert [await services.store.get(key) for key in (row.object_key, row.preview_key(1))] == [None, None]
    twin = await office.ops.get(f"/api/files/{(await office.job(still_open))['attempts'][0]['screenshotId']}")
    assert (await office.ops.request("GET", twin["url"])).status_code == 200

    gone, untouched = await purged_after(3650)
    assert ("SCAN" in gone, "MANIFEST" in gone, untouched) == (True, False, set())
