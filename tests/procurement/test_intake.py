"""Files come in from the folder and as uploads."""

import asyncio

import pytest
from sqlmodel import col, select

from domain.notifications.tables import Notification
from sandbox.client import Refused, eventually
from sandbox.demo.procurement import CLEAR, review_of
from tests.support.intake import pages, papers_of, put_in_folder, send, workbook
from tests.support.procurement import blank_page, messages_of, task_about

STEM = "20260105_远山药业_何静"
CONTRACT = f"{STEM}_批次合同.pdf"


async def jobs_total(office):
    return (await office.planner.get("/api/jobs"))["total"]


async def arrival_now(office, arrival):
    return await office.planner.get(f"/api/arrivals/{arrival['id']}")


async def test_a_badly_named_file_reaches_no_bot_until_a_planner_mends_its_name(office, company):
    arrival = await put_in_folder(office, "2026-01-05 扫描0001.pdf", CLEAR.content)
    task = await task_about(office.planner, arrival["id"])

    assert [field["value"] for field in task["form"]["fields"]] == ["2026-01-05", None, None, None]
    assert (await jobs_total(office), await office.claim()) == (0, None)
    assert (company.intake_folder / "已入池" / arrival["number"] / arrival["name"]).read_bytes() == CLEAR.content
    people = {name: CLEAR.fields[name] for name in ("supplierName", "plannerName")}
    for kind, cause in ((None, "请填写这一项"), ("IMPORT_TEMPLATE", "须是 Excel")):
        with pytest.raises(Refused, match=cause):
            await office.planner.submit(task, "confirm", kind=kind, **people)

    await office.planner.submit(task, "confirm", kind="BATCH", **people)

    work = await office.claimed()
    assert work["input"]["contractNo"] == CLEAR.fields["contractNo"]
    assert (await office.job(work["jobId"]))["fileName"] == "20260105_{}_{}_批次合同.pdf".format(*people.values())
    await company.until_completed(f"arrival/{arrival['id']}")


async def test_the_same_content_is_a_duplicate_under_any_name_and_from_any_source(office, company):
    scan, stray = pages(255), pages(255)
    uploads = [await office.planner.upload("contract", f"{STEM}_批次合同_{n}.pdf", scan) for n in range(3)]
    at_once = (office.planner.request("POST", "/api/jobs", json={"fileId": each}) for each in uploads)
    assert sorted(answer.json()["code"] for answer in await asyncio.gather(*at_once)) == [200, 40902, 40902]
    [job] = (await office.planner.get("/api/jobs"))["items"]
    held = (await send(office.planner, "扫描1.pdf", stray))["arrival"]
    with pytest.raises(Refused, match=held["number"]):
        await send(office.planner, "扫描2.pdf", stray)

    bad = {"副本.pdf": scan, "说明.txt": b"hello"}
    ignored = ["~$合同.xlsx", ".hidden.pdf", "合同.pdf.part", "Thumbs.db"]
    company.intake_folder.mkdir(exist_ok=True)
    for name, content in (dict.fromkeys(ignored, pages(255)) | bad).items():
        (company.intake_folder / name).write_bytes(content)

    async def turned_away():
        return {path.name: path.read_bytes() for path in company.intake_folder.glob("未入池/*/*")} == bad

    await eventually(turned_away)
    told = {message["title"]: message["body"] for message in await messages_of(office.planner)}
    assert job["number"] in told["文件未能入池：副本.pdf"]
    assert "须是PDF" in told["文件未能入池：说明.txt"]
    assert all((company.intake_folder / name).exists() for name in ignored)
    assert await jobs_total(office) == 1

    # Sent again under a good name, a file needs its task no more.
    await task_about(office.planner, held["id"])
    assert (await send(office.planner, f"{STEM}_年度协议.pdf", stray))["id"]
    assert (await arrival_now(office, held))["status"] == "DISCARDED"
    assert await office.planner.task_for(held["id"]) is None


async def test_attachments_and_templates_join_their_contract_whichever_comes_first(office, company):
    planner, licence = office.planner, pages(200)
    early = await send(planner, f"{STEM}_导入模板.xlsx", workbook())
    assert (early["id"], early["arrival"]["snag"]) == (None, "NO_CONTRACT")

    first = await send(planner, f"{STEM}_批次合同_01.pdf", pages(255))
    await put_in_folder(office, f"{STEM}_附件.pdf", licence)
    with pytest.raises(Refused, match="完全相同"):
        await send(planner, f"{STEM}_附件2.pdf", licence)

    assert await papers_of(office, first["id"]) == [
        ("SCAN", f"{STEM}_批次合同_01.pdf"),
        ("IMPORT_TEMPLATE", f"{STEM}_导入模板.xlsx"),
        ("ATTACHMENT", f"{STEM}_附件.pdf"),
    ]
    await company.until_completed(f"arrival/{early['arrival']['id']}")

    # With two contracts, only a serial says which is meant.
    second = await send(planner, f"{STEM}_批次合同_02.pdf", pages(255))
    assert (await send(planner, f"{STEM}_批次合同_02_附件.pdf", licence))["id"] == second["id"]
    unclear = (await send(planner, f"{STEM}_补充页.jpg", blank_page()))["arrival"]
    task = await task_about(planner, unclear["id"])
    suggested = task["form"]["fields"][0]["suggestions"][""]
    assert [option["value"] for option in suggested] == [first["number"], second["number"]]
    with pytest.raises(Refused, match="没有这个流程单号"):
        await planner.submit(task, "join", jobNumber="CG1")
    await planner.submit(task, "join", jobNumber=second["number"].lower())
    assert (await arrival_now(office, unclear))["jobId"] == second["id"]
    assert await jobs_total(office) == 2


async def test_an_attachment_whose_contract_never_comes_goes_to_a_planner(office, company):
    await company.configure(procurement={"attachmentWaitMinutes": 0.005})
    arrival = (await send(office.planner, f"{STEM}_附件.pdf", pages(200)))["arrival"]

    await office.planner.submit(await task_about(office.planner, arrival["id"]), "wait")
    await office.planner.submit(await task_about(office.planner, arrival["id"]), "discard", "放错了")

    await company.until_completed(f"arrival/{arrival['id']}")
    assert await papers_of(office, (await send(office.planner, CONTRACT, pages(255)))["id"]) == [("SCAN", CONTRACT)]


@pytest.mark.slow
async def test_a_scan_with_a_page_missing_reaches_no_bot_and_the_planner_replaces_it(office, chromium):
    async with await chromium.new_page() as printer:
        await printer.set_content("<h1>采购合同</h1><p>供方：远山药业有限公司</p><p>第 1 页 共 2 页</p>")
        short = await printer.pdf(format="A5")
    job = await send(office.planner, CONTRACT, short)
    task, path = await review_of(office.planner, job["id"]), f"/api/jobs/{job['id']}/files"
    assert "漏扫" in task["reason"]
    assert "缺页" in task["form"]["asks"]
    assert await office.claim() is None
    with pytest.raises(Refused, match="须是 PDF"):
        await send(office.planner, "全.xlsx", workbook(), path, kind="SCAN")
    with pytest.raises(Refused, match="40301"):
        await office.ops.post(path, {"fileId": job["arrival"]["fileId"], "kind": "ATTACHMENT"})

    again = await send(office.planner, "重扫.pdf", pages(255, 250), path, kind="SCAN")

    assert (await office.job(job["id"]))["fileId"] == again["arrival"]["fileId"]
    assert (await office.planner.get(f"/api/tasks/{task['id']}"))["status"] == "CANCELLED"
    assert len((await task_about(office.planner, job["id"]))["form"]["pictures"]) == 2
    with pytest.raises(Refused, match=job["number"]):
        await send(office.planner, f"{STEM}_年度协议.pdf", short)


@pytest.mark.slow
async def test_a_scan_that_grows_replaces_its_jobs_scan_until_a_bot_has_started(office, company):
    job_id = (await put_in_folder(office, CONTRACT, pages(255)))["jobId"]
    shelf = f"已入池/{(await office.job(job_id))['number']}"

    # Some scanners go on writing to the file that was moved, and some write the whole file again.
    in_place = await put_in_folder(office, CONTRACT, pages(255, 250), shelf)
    anew = await put_in_folder(office, CONTRACT, pages(255, 250, 245))

    assert [(each["status"], each["jobId"]) for each in (in_place, anew)] == [("REPLACED_SCAN", job_id)] * 2
    await office.confirm(await task_about(office.planner, job_id))
    await office.started()

    late = await put_in_folder(office, CONTRACT, pages(255, 250, 245, 240))
    task = await task_about(office.planner, late["id"])
    assert (late["snag"], (await office.job(job_id))["fileId"]) == ("CHANGED_LATE", anew["fileId"])
    await office.planner.submit(task, "attach")
    assert [kind for kind, _ in await papers_of(office, job_id)] == ["SCAN", "SCAN", "SCAN", "ATTACHMENT"]
    assert await jobs_total(office) == 1


@pytest.mark.slow
async def test_another_contract_under_the_same_name_replaces_nothing_unless_a_planner_says_so(office):
    first = await put_in_folder(office, CONTRACT, pages(255))
    second = await put_in_folder(office, CONTRACT, pages(240, 255))
    await office.planner.submit(await task_about(office.planner, second["id"]), "separate")
    third = await put_in_folder(office, CONTRACT, pages(230))
    await office.planner.submit(await task_about(office.planner, third["id"]), "replace")

    jobs = [await office.job((await arrival_now(office, each))["jobId"]) for each in (first, second)]
    assert [job["fileId"] for job in jobs] == [first["fileId"], third["fileId"]]


@pytest.mark.slow
async def test_a_badly_named_scan_that_grows_is_asked_about_once(office):
    short = await put_in_folder(office, "scan0001.pdf", pages(255))
    whole = await put_in_folder(office, "scan0001.pdf", pages(255, 250))

    await task_about(office.planner, whole["id"])

    assert (await office.planner.get("/api/tasks/my"))["total"] == 1
    assert (await arrival_now(office, short))["status"] == "DISCARDED"


@pytest.mark.slow
async def test_a_half_copied_file_is_not_read_early_and_one_that_stays_broken_is_turned_away(office, company):
    company.intake_folder.mkdir(exist_ok=True)
    scan = pages(255, 250)
    copy = company.intake_folder / CONTRACT
    copy.write_bytes(scan[: len(scan) // 2].ljust(len(scan), b"\0"))

    # A file that is dropped later comes in, so the copy has stalled for longer than a file needs to settle.
    await put_in_folder(office, "扫描.pdf", pages(200))
    assert (copy.exists(), await jobs_total(office)) == (True, 0)
    arrival = await put_in_folder(office, CONTRACT, scan)
    assert (await office.planner.get(f"/api/files/{arrival['fileId']}"))["pages"] == 2

    broken = {"半截.pdf": scan[:900], "半截.xlsx": workbook()[:2000], "空.pdf": b""}
    for name, content in broken.items():
        (company.intake_folder / name).write_bytes(content)

    async def turned_away():
        return {path.name: path.read_bytes() for path in company.intake_folder.glob("未入池/*/*")} == broken

    await eventually(turned_away, seconds=180)
    told = {message["title"].rpartition("：")[2]: message["body"] for message in await messages_of(office.planner)}
    assert [cause in told[name] for name, cause in zip(broken, ("不完整", "不完整", "空的"), strict=True)] == [True] * 3


@pytest.mark.slow
async def test_a_scan_moved_back_into_the_folder_after_its_job_was_ended_is_a_new_job(office, company):
    await company.configure(procurement={"undoSeconds": 0})
    first = await office.job((await put_in_folder(office, CONTRACT, pages(255)))["jobId"])
    await office.planner.submit(await review_of(office.planner, first["id"]), "terminate", note="放错了")
    await company.until_completed(f"contract/{first['id']}")

    (company.intake_folder / "已入池" / first["number"] / CONTRACT).rename(company.intake_folder / CONTRACT)

    async def two_jobs():
        return await jobs_total(office) == 2

    await eventually(two_jobs)


@pytest.mark.slow
async def test_ops_hear_of_a_file_that_cannot_be_shelved_and_it_makes_one_job(office, company):
    company.intake_folder.mkdir(exist_ok=True)
    (company.intake_folder / "已入池").symlink_to("missing")
    (company.intake_folder / CONTRACT).write_bytes(pages(255))

    [alert] = await eventually(lambda: messages_of(office.ops))

    assert CONTRACT in alert["body"]
    assert await jobs_total(office) == 1
    (company.intake_folder / "已入池").unlink()


@pytest.mark.slow
async def test_a_file_in_no_tenants_folder_is_reported_and_given_to_none(company, new_company, stack, services):
    await new_company()
    stray = stack.settings.intake_folder / "无主的合同.jpg"
    stray.write_bytes(blank_page())

    async def reported():
        async with services.database.session() as session:
            query = select(Notification.body).where(col(Notification.body).contains("不在任何单位"))
            return list(await session.exec(query))

    assert "无主" not in "".join(await eventually(reported))
    stray.unlink()


@pytest.mark.slow
async def test_a_burst_of_200_files_makes_200_jobs_while_tasks_and_callbacks_are_answered(office, company):
    await office.job_for_bots()
    work, task = await office.started(), await office.review_task()
    burst = {f"{STEM}_批次合同_{serial:03d}.jpg": blank_page() for serial in range(200)}
    company.intake_folder.mkdir(exist_ok=True)

    async def taken_in(**search):
        return (await office.planner.get("/api/jobs", q=STEM, **search))["total"]

    for name, content in burst.items():
        (company.intake_folder / name).write_bytes(content)
    await eventually(taken_in)
    await office.confirm(task)
    assert (await office.report(work, "complete")).status_code == 200

    assert await taken_in(status="WAITING_USER") < 200
    # Both workflows go on: neither waits behind the scans that are still to be read.
    offered = {(await office.started())["nodeCode"] for _ in range(2)}
    assert offered == {"CONTRACT_ENTRY", "REBATE_HEADER"}
    assert await taken_in(status="WAITING_USER") < 200

    async def all_read():
        await asyncio.sleep(1)
        return await taken_in(status="WAITING_USER") == 200

    await eventually(all_read, seconds=900)
    assert await taken_in() == 200
    assert {path.name: path.read_bytes() for path in company.intake_folder.glob("已入池/*/*")} == burst
