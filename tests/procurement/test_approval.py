"""The gate between the contract system and the rebate centre."""

from datetime import datetime
from decimal import Decimal

import pytest

from sandbox.client import Refused
from tests.support.bots import errand_of
from tests.support.procurement import messages_of, task_about

POLL = ("CONTRACT_ENTRY", "POLL_APPROVAL")


def field_of(task, name):
    return next(field["value"] for field in task["form"]["fields"] if field["name"] == name)


async def test_nothing_reaches_the_rebate_centre_until_the_contract_is_approved(office, company):
    await company.configure(procurement={"approvalPollMinutes": 0.0001, "approvalPatienceMinutes": 600})
    job_id = await office.job_for_bots()

    entry = await office.done(documentNo="HT-9", approval={"state": "DRAFT"})
    assert entry["input"]["submitForApproval"] is False
    to_submit = await task_about(office.planner, job_id)
    assert errand_of(await office.done(documentNo="HT-9", approval={"state": "SUBMITTED"})) == POLL
    assert (await office.planner.get(f"/api/tasks/{to_submit['id']}"))["status"] == "CANCELLED"
    assert errand_of(await office.done(documentNo="HT-9", approval={"state": "SUBMITTED"})) == POLL
    assert (await office.job(job_id))["status"] == "AWAITING_APPROVAL"

    await office.done(documentNo="HT-9", approval={"state": "REJECTED", "reason": "缺少授权书"})
    rejection = await task_about(office.planner, job_id)
    assert "缺少授权书" in str(rejection)
    assert "PURCHASING" in rejection["form"]["otherRoles"]
    assert await office.claim() is None
    await office.planner.submit(rejection, "confirm", "按审核意见修改", validTo="2027-06-30")
    amend = await office.done(documentNo="HT-9", approval={"state": "SUBMITTED"})
    assert (amend["purpose"], amend["input"]["validTo"]) == ("AMEND", "2027-06-30")
    approved = {"state": "APPROVED", "approvedAt": "2026-01-06T10:30:00"}
    assert errand_of(await office.done(documentNo="HT-9", approval=approved)) == POLL

    assert errand_of(await office.claimed()) == ("REBATE_HEADER", "EXECUTE")
    job = await office.job(job_id)
    assert (job["documents"], job["approvalState"]) == ({"CONTRACT_ENTRY": "HT-9"}, "APPROVED")
    assert datetime.fromisoformat(job["approvedAt"]) == datetime.fromisoformat("2026-01-06T10:30:00+08:00")
    assert await messages_of(office.ops) == []


async def test_a_slow_approval_is_the_planners_to_chase_and_a_typed_number_is_no_approval(office, company):
    await company.configure(
        procurement={"botSubmitsForApproval": True, "approvalPatienceMinutes": 0.0001}, calendar={"alwaysOpen": True}
    )
    job_id = await office.job_for_bots()
    assert (await office.done("fail", errorCode="PAGE_CHANGED"))["input"]["submitForApproval"] is True

    await office.ops.submit(await task_about(office.ops, job_id), "adopt", documentNo="HT-7")

    poll = await office.done(documentNo="HT-7", approval={"state": "SUBMITTED"})
    assert (errand_of(poll), poll["input"]["documents"]) == (POLL, {"CONTRACT_ENTRY": "HT-7"})
    await office.planner.submit(await task_about(office.planner, job_id), "wait")
    assert errand_of(await office.claimed()) == POLL


async def test_after_a_takeover_the_planner_can_vouch_for_the_approval_and_ops_cannot(office, company):
    await company.configure(procurement={"undoSeconds": 0})
    job_id = await office.job_for_bots()
    await office.done(documentNo="HT-8", approval={"state": "DRAFT"})
    await office.planner.submit(await task_about(office.planner, job_id), "handoff", "线下审批")
    takeover = await task_about(office.planner, job_id)
    assert "HT-8，不要再录" in takeover["form"]["asks"]

    with pytest.raises(Refused, match="403"):
        await office.ops.post(f"/api/jobs/{job_id}/adopt", {"documentNo": "HT-8", "approved": True})
    await office.planner.post(f"/api/tasks/{takeover['id']}/reassign", {"role": "OPS"})
    passed = await task_about(office.ops, job_id)
    with pytest.raises(Refused, match="403"):
        await office.ops.submit(passed, "adopt", approved=True)
    await office.ops.post(f"/api/tasks/{passed['id']}/reassign", {"role": "PLANNER"})
    await office.planner.submit(await task_about(office.planner, job_id), "adopt", approved=True)

    header = await office.started()
    assert (header["nodeCode"], header["input"]["documents"]) == ("REBATE_HEADER", {"CONTRACT_ENTRY": "HT-8"})

    # A change that needs no new approval is not amended by a bot either.
    purchasing = await company.hire("buyer", "PURCHASING")
    await office.report(header, "fail", errorCode="NOT_APPROVED")
    await office.planner.submit(await task_about(office.planner, job_id), "confirm", "延期", validTo="2027-06-30")
    assert errand_of(await office.claimed()) == ("REBATE_HEADER", "EXECUTE")
    assert "合同系统 HT-8" in (await messages_of(purchasing))[-1]["body"]


@pytest.mark.slow
async def test_a_price_changed_after_approval_needs_approval_again_and_no_document_is_made_twice(office, company):
    purchasing = await company.hire("buyer", "PURCHASING")
    job_id = await office.job_for_bots()
    order = await office.started_at("M5_ORDER")
    await office.report(order, "fail", errorCode="DATA_REJECTED", message="单价高于限价")
    task = await task_about(purchasing, job_id)
    items = field_of(task, "items")
    less = Decimal(items[0]["quantity"])
    items[0]["unitPrice"] = str(Decimal(items[0]["unitPrice"]) - 1)
    total = str(Decimal(order["input"]["totalAmount"]) - less)

    await purchasing.submit(task, "confirm", "供应商同意降价", items=items)

    amend = await office.done(documentNo="CONTRACT_ENTRY-1", approval={"state": "DRAFT"})
    assert (errand_of(amend), amend["input"]["totalAmount"]) == (("CONTRACT_ENTRY", "AMEND"), total)
    assert any("REBATE_HEADER-1" in message["body"] for message in await messages_of(purchasing))
    await office.planner.submit(await task_about(office.planner, job_id), "wait")
    rest = [await office.done(documentNo="CONTRACT_ENTRY-1"), await office.done(), await office.claimed()]
    assert [errand_of(work) for work in rest] == [POLL, ("REBATE_CHECK", "EXECUTE"), ("M5_ORDER", "EXECUTE")]
    assert rest[-1]["reference"] == order["reference"]
