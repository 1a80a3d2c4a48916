"""Hand-over, termination, their undo, reopening and reruns."""

import pytest

from sandbox.client import Refused
from sandbox.demo.procurement import CLEAR, MAPPING, set_mapping
from tests.support.bots import document_for, errand_of
from tests.support.procurement import blank_page, messages_of, task_about

WHY = {"note": "线下处理"}


@pytest.fixture
async def no_undo(company):
    await company.configure(procurement={"undoSeconds": 0})


@pytest.mark.usefixtures("no_undo")
async def test_a_job_handed_over_keeps_its_context_has_an_owner_and_goes_on_with_a_typed_number(office, company):
    purchasing = await company.hire("buyer", "PURCHASING")
    job_id = await office.job_for_bots()
    await office.report(await office.started_at("REBATE_HEADER"), "fail", errorCode="PAGE_CHANGED")
    await task_about(office.ops, job_id)
    await office.ops.post(f"/api/jobs/{job_id}/handoff", {"role": "PURCHASING", "note": "请采购看看"})
    assert await office.ops.task_for(job_id) is None
    task = await task_about(purchasing, job_id)
    before = await office.job(job_id)

    await purchasing.submit(task, "handoff", "线下处理")

    job = await office.job_in(job_id, "FAILED_MANUAL")
    context = ("node", "contract", "documents", "attempts")
    assert [job[name] for name in context] == [before[name] for name in context]
    takeover = await task_about(purchasing, job_id)
    assert await office.claim() is None
    with pytest.raises(Refused, match="人工接管"):
        await office.ops.post(f"/api/jobs/{job_id}/retry", {})
    await purchasing.submit(takeover, "adopt", documentNo="XY-手工")
    lines = await office.claimed()
    assert (lines["nodeCode"], lines["input"]["documents"]["REBATE_HEADER"]) == ("REBATE_LINES", "XY-手工")

    await office.ops.post(f"/api/jobs/{job_id}/handoff", WHY)
    assert (await office.report(lines, "start")).status_code == 409
    await office.job_in(job_id, "FAILED_MANUAL")
    await office.ops.post(f"/api/jobs/{job_id}/reopen", {})
    assert (await office.claimed())["reference"] == lines["reference"]
    assert await purchasing.task_for(job_id) is None


@pytest.mark.usefixtures("no_undo")
async def test_a_contract_that_was_finished_by_hand_does_not_come_in_again(office):
    scan = blank_page()
    task = await office.review_task(content=scan)
    await office.planner.submit(task, "handoff", "线下处理")

    await office.planner.submit(await task_about(office.planner, task["caseId"]), "terminate", "已在线下办完")

    await office.job_in(task["caseId"], "CANCELLED")
    with pytest.raises(Refused, match="完全相同"):
        await office.upload(content=scan)


async def test_a_stop_holds_the_job_until_it_is_undone_and_the_task_comes_back(office, company):
    await company.configure(procurement={"undoSeconds": 600})
    job_id, quality = await office.job_for_bots(), await company.hire("quality", "QUALITY")
    await office.done("fail", errorCode="PAGE_CHANGED")
    task = await task_about(office.ops, job_id)

    await office.ops.submit(task, "terminate", "按错了")

    with pytest.raises(Refused, match="请先撤回"):
        await office.ops.post(f"/api/jobs/{job_id}/retry", {})
    with pytest.raises(Refused, match="403"):
        await quality.post(f"/api/jobs/{job_id}/undo")
    await office.ops.post(f"/api/jobs/{job_id}/undo")
    assert (await task_about(office.ops, job_id))["title"] == task["title"]
    with pytest.raises(Refused, match="没有可以撤回"):
        await office.ops.post(f"/api/jobs/{job_id}/undo")

    await office.ops.post(f"/api/jobs/{job_id}/retry", {})
    assert await office.ops.task_for(job_id) is None
    for refused, body in ((quality, WHY), (office.bot, WHY), (office.ops, {"note": " "})):
        with pytest.raises(Refused):
            await refused.post(f"/api/jobs/{job_id}/terminate", body)
    await office.planner.post(f"/api/jobs/{job_id}/terminate", WHY)
    assert await office.claim() is None
    await office.planner.post(f"/api/jobs/{job_id}/undo")
    assert errand_of(await office.claimed()) == ("CONTRACT_ENTRY", "EXECUTE")


@pytest.mark.usefixtures("no_undo")
async def test_termination_awaits_a_running_write_and_the_contract_stays_out_until_the_job_is_reopened(office, company):
    job_id = await office.job_for_bots(contractNo="HT-2")
    work = await office.started()

    await office.planner.post(f"/api/jobs/{job_id}/terminate", WHY)

    assert (await office.report(work, "heartbeat")).status_code == 200
    assert (await office.report(work, "complete")).status_code == 200
    await company.until_completed(f"contract/{job_id}")
    job = await office.job(job_id)
    assert (job["status"], job["documents"], len(job["attempts"])) == ("CANCELLED", {"CONTRACT_ENTRY": "DOC-1"}, 1)
    with pytest.raises(Refused, match="已经在"):
        await office.job_for_bots(contractNo="HT-2")
    await office.ops.post(f"/api/jobs/{job_id}/reopen", {})
    assert errand_of(await office.claimed()) == ("REBATE_HEADER", "EXECUTE")


@pytest.mark.usefixtures("no_undo")
async def test_a_rerun_is_a_new_job_that_inherits_what_its_parent_made_and_may_have_made(office):
    parent_id = await office.job_for_bots()
    write = await office.started_at("REBATE_HEADER")
    await office.report(write, "fail", errorCode="OUTCOME_UNKNOWN")
    with pytest.raises(Refused, match="不能整单重跑"):
        await office.ops.post(f"/api/jobs/{parent_id}/rerun", {})
    await office.ops.post(f"/api/jobs/{parent_id}/terminate", WHY)
    parent = await office.job_in(parent_id, "CANCELLED")
    assert write["reference"] in (await messages_of(office.ops))[-1]["body"]

    child_id = (await office.ops.post(f"/api/jobs/{parent_id}/rerun", {}))["id"]

    search = await office.done(matches=[document_for(write, documentNo="XY-1")])
    assert (search["jobId"], search["purpose"], search["reference"]) == (child_id, "VERIFY", write["reference"])
    child = await office.job(child_id)
    assert child["parentId"] == parent_id
    assert "SCAN" in [artifact["kind"] for artifact in child["artifacts"]]
    assert child["documents"] == {"CONTRACT_ENTRY": "CONTRACT_ENTRY-1", "REBATE_HEADER": "XY-1"}
    assert (await office.job(parent_id))["attempts"] == parent["attempts"]
    for control in ("rerun", "reopen"):
        with pytest.raises(Refused, match=child["number"]):
            await office.ops.post(f"/api/jobs/{parent_id}/{control}", {})


async def test_a_retry_keeps_the_jobs_mapping_unless_the_latest_is_asked_for(office, company):
    job_id, item = await office.job_for_bots(), CLEAR.fields["items"][0]
    works = [await office.done("fail", errorCode="PAGE_CHANGED")]
    await set_mapping(company, {"goods": [{"name": item["name"], "spec": item["spec"], "code": "HP-NEW"}]})

    for latest in (False, True):
        await office.ops.post(f"/api/jobs/{job_id}/retry", {"latestMapping": latest})
        works.append(await office.done("fail", errorCode="PAGE_CHANGED"))

    first, same, latest = (work["input"]["items"][0]["goodsCode"] for work in works)
    assert first == same != latest == "HP-NEW"

    await office.ops.post(f"/api/jobs/{job_id}/retry", {})
    await office.done()
    await office.done("fail", errorCode="PAGE_CHANGED")
    await set_mapping(company, {"suppliers": [{"name": CLEAR.fields["supplierName"], "code": "GYS-NEW"}]})
    await office.ops.post(f"/api/jobs/{job_id}/retry", {"latestMapping": True})
    amend = await office.claimed()
    assert (amend["purpose"], amend["input"]["supplierCode"]) == ("AMEND", "GYS-NEW")
    assert amend["reference"] == works[0]["reference"]


async def test_a_contract_stays_one_when_its_supplier_is_recoded_and_a_corrected_number_frees_the_old(office, company):
    job_id = await office.job_for_bots(contractNo="HT-4")
    first = await office.done("fail", errorCode="NOT_APPROVED")
    await office.planner.submit(await task_about(office.planner, job_id), "confirm", "看错了", contractNo="HT-5")
    assert (await office.started())["reference"] == first["reference"]

    await set_mapping(company, {"suppliers": [{"name": CLEAR.fields["supplierName"], "code": "GYS-NEW"}]})
    task = await office.review_task()
    with pytest.raises(Refused, match=first["jobNo"]):
        await office.confirm(task, contractNo="HT-5")

    await set_mapping(company, {"suppliers": MAPPING["suppliers"]})
    await office.job_for_bots(contractNo="HT-4")
    other = await office.claimed()
    assert other["input"]["supplierCode"] == first["input"]["supplierCode"]
    assert other["reference"] != first["reference"]
