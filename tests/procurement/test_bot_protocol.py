import asyncio

import pytest

from domain.procurement.bots import KeyFields
from sandbox.client import Refused, eventually
from tests.support.procurement import actions_on, blank_page, messages_of, task_about


async def test_a_node_is_handed_to_one_of_many_bots(office, company):
    job_id = await office.job_for_bots()
    bots = [office.bot, office.bot, await company.bot("二号"), await company.bot("三号")]

    async def offered():
        return (await office.job(job_id))["attempts"]

    await eventually(offered)
    answers = await asyncio.gather(*(bot.post("/api/bots/claim", {}) for bot in bots))

    assert [work["nodeCode"] for work in answers if work] == ["CONTRACT_ENTRY"]


async def test_a_repeated_callback_gets_the_first_answer_and_a_changed_one_409(office, company):
    job_id = await office.job_for_bots()
    work = await office.started()
    screenshot = await office.bot.upload("evidence", "完成.jpg", blank_page())

    answers = await asyncio.gather(*(office.report(work, "complete", screenshotFileId=screenshot) for _ in range(3)))
    changed = await office.report(work, "complete", documentNo="DOC-2")

    assert [answer.status_code for answer in answers] == [200] * 3
    assert answers[0].json()["data"] == answers[1].json()["data"] == answers[2].json()["data"]
    assert (changed.status_code, changed.json()["code"]) == (409, 40910)
    assert (await actions_on(company, job_id)).count("complete") == 1
    job = await office.job(job_id)
    assert job["documents"] == {"CONTRACT_ENTRY": "DOC-1"}
    assert job["attempts"][0]["screenshotId"] == screenshot


async def test_reports_out_of_turn_or_by_another_bot_get_409_and_are_recorded(office, company):
    job_id = await office.job_for_bots()
    work = await office.claimed()

    assert (await office.report(work, "complete")).status_code == 409
    assert (await office.report(work, "start", bot=await company.bot("二号"))).status_code == 409
    assert (await office.report(work, "start", bot=office.planner)).status_code == 403

    assert (await actions_on(company, job_id)).count("refuse_report") == 2
    assert (await office.report(work, "start")).status_code == 200
    assert (await office.report(work, "complete")).status_code == 200


@pytest.mark.parametrize(
    "report", [{"checkPassed": False}, {"keyFields": {"contractNo": "HT-1", "totalAmount": "26489.01"}}]
)
async def test_a_document_that_differs_from_the_contract_is_no_success(office, company, report):
    purchasing = await company.hire("buyer", "PURCHASING")
    job_id = await office.job_for_bots(contractNo="HT-1")

    await office.report(await office.started(), "complete", **report)

    task = await task_about(purchasing, job_id)
    assert task["form"]["fields"][0]["value"] == "DOC-1"
    assert (await office.job(job_id))["documents"] == {}
    assert await office.claim() is None


async def test_a_claim_that_never_starts_is_offered_again_under_the_same_reference_but_not_for_ever(office, company):
    await company.configure(procurement={"botLeaseMinutes": 2 / 60})
    job_id = await office.job_for_bots()

    first, second = await office.claimed(), await office.claimed()

    assert (second["attemptNo"], second["reference"]) == (2, first["reference"])
    assert (await office.report(first, "start")).status_code == 409
    await office.claimed()
    assert "没有开始执行" in (await task_about(office.ops, job_id))["reason"]
    assert await office.claim() is None


async def test_a_silent_bot_is_never_retried_by_itself_and_its_late_number_is_kept(office, company):
    await company.configure(procurement={"botLeaseMinutes": 3 / 60})
    job_id = await office.job_for_bots()
    work = await office.started()

    task = await task_about(office.ops, job_id)
    assert await office.claim() is None
    late = [await office.report(work, "complete", documentNo="HT-LATE") for _ in range(2)]

    assert [answer.status_code for answer in late] == [409, 409]
    assert (await actions_on(company, job_id)).count("refuse_report") == 1
    assert "HT-LATE" in (await messages_of(office.ops))[-1]["body"]
    with pytest.raises(Refused, match="HT-LATE"):
        await office.ops.submit(task, "retry")
    await office.ops.submit(task, "adopt", documentNo="HT-LATE")
    following = await office.claimed()
    assert (following["nodeCode"], following["input"]["documents"]) == ("REBATE_HEADER", {"CONTRACT_ENTRY": "HT-LATE"})


async def test_ops_hear_when_no_bot_comes_and_a_claim_withdraws_the_task(office, company):
    await company.configure(procurement={"botClaimMinutes": 1 / 60})
    job_id = await office.job_for_bots()

    task = await task_about(office.ops, job_id)
    await office.claimed()

    assert (await office.ops.get(f"/api/tasks/{task['id']}"))["status"] == "CANCELLED"


async def test_a_job_ended_after_a_bot_began_keeps_its_contract_from_coming_in_again(office):
    job_id = await office.job_for_bots(contractNo="HT-2")
    await office.report(await office.started(), "fail", errorCode="OUTCOME_UNKNOWN")
    await office.ops.submit(await task_about(office.ops, job_id), "terminate", note="线下处理")

    with pytest.raises(Refused, match="已经在"):
        await office.job_for_bots(contractNo="HT-2")


def test_a_zero_with_a_vast_exponent_stays_short():
    assert KeyFields(contract_no="HT-1", total_amount="0E-5000000").model_dump(mode="json")["total_amount"] == "0.0000"
