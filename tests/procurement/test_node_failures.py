"""Retries, and the rules that keep a write from happening twice, with bots played by hand."""

import pytest

from sandbox.client import Refused
from sandbox.demo.procurement import CLEAR
from tests.support.bots import BotCalls, document_for, errand_of
from tests.support.procurement import actions_on, messages_of, task_about

AT_ONCE = 0.0001
SUBMITTED = {"errorCode": "SYSTEM_UNAVAILABLE", "submitted": True}


async def silenced(office, job_id):
    """A bot starts the next node and says no more. Only its lease is short."""
    work = await office.started()
    await office.company.configure(procurement={"botLeaseMinutes": AT_ONCE})
    assert (await office.report(work, "heartbeat")).status_code == 200
    await office.company.configure(procurement={"botLeaseMinutes": 15})
    await office.job_in(job_id, "VERIFYING")
    return work


async def test_a_failed_login_is_retried_twice_then_goes_to_ops_and_every_attempt_is_kept(office, company):
    await company.configure(procurement={"retryMinutes": AT_ONCE})
    job_id = await office.job_for_bots()
    await office.done()

    tries = [await office.done("fail", errorCode="LOGIN_FAILED", message=f"第 {n} 次") for n in (1, 2, 3)]

    task = await task_about(office.ops, job_id)
    assert await office.claim() is None
    await office.ops.submit(task, "retry")
    tries += [await office.done("fail", errorCode="LOGIN_FAILED", message="第 4 次"), await office.done()]
    assert {(*errand_of(work), work["reference"]) for work in tries} == {
        ("REBATE_HEADER", "EXECUTE", tries[0]["reference"])
    }
    kept = [each for each in (await office.job(job_id))["attempts"] if each["node"] == "REBATE_HEADER"]
    assert [(each["attemptNo"], each["status"], each["message"]) for each in kept] == [
        *((n, "FAILED", f"第 {n} 次") for n in (1, 2, 3, 4)),
        (5, "SUCCEEDED", None),
    ]


async def test_a_document_that_differs_is_no_success_and_is_searched_for_rather_than_made_again(office, company):
    purchasing = await company.hire("buyer", "PURCHASING")
    job_id = await office.job_for_bots(contractNo="HT-1")
    await office.done(keyFields={"contractNo": "HT-1", "totalAmount": "26489.01"})

    task = await task_about(purchasing, job_id)
    assert (await office.job(job_id))["documents"] == {}
    await purchasing.submit(task, "retry")

    search = await office.started()
    assert errand_of(search) == ("CONTRACT_ENTRY", "VERIFY")
    await office.report(search, "complete", matches=[document_for(search)])
    assert (await office.claimed())["input"]["documents"] == {"CONTRACT_ENTRY": "DOC-1"}


async def test_several_matches_or_no_way_to_search_go_to_a_person(office):
    job_id = await office.job_for_bots()
    await office.done()
    write = await office.done("fail", **SUBMITTED)

    await office.done(matches=[document_for(write, documentNo=number) for number in ("XY-1", "XY-2")])
    await office.ops.submit(await task_about(office.ops, job_id), "adopt", documentNo="XY-2")

    write = await office.done("fail", **SUBMITTED)
    assert write["input"]["documents"]["REBATE_HEADER"] == "XY-2"
    await office.done("fail", errorCode="CANNOT_SEARCH")
    await office.planner.post(f"/api/jobs/{job_id}/retry", {})
    assert errand_of(await office.done("fail", errorCode="CANNOT_SEARCH")) == ("REBATE_LINES", "VERIFY")
    await office.ops.submit(await task_about(office.ops, job_id), "write_again")
    again = await office.claimed()
    assert (again["purpose"], again["reference"]) == ("EXECUTE", write["reference"])


@pytest.mark.slow
async def test_a_write_that_keeps_timing_out_is_searched_for_each_time_and_ends_with_ops(office, company):
    await company.configure(procurement={"retries": 1})
    job_id = await office.job_for_bots()

    for _ in range(2):
        assert (await office.done("fail", errorCode="PAGE_TIMEOUT"))["purpose"] == "EXECUTE"
        assert (await office.done(matches=[]))["purpose"] == "VERIFY"

    await task_about(office.ops, job_id)
    assert await office.claim() is None


@pytest.mark.slow
async def test_a_silent_bots_write_runs_again_only_after_a_search_that_began_once_it_had_stopped(office, company):
    job_id, other = await office.job_for_bots(), BotCalls(await company.bot("二号"))
    await silenced(office, job_id)
    assert "执行超时" in (await messages_of(office.ops))[0]["title"]

    await other.done(matches=[])
    task = await task_about(office.ops, job_id)
    assert await other.claim() is None
    with pytest.raises(Refused, match="可能还在运行"):
        await office.ops.post(f"/api/jobs/{job_id}/retry", {})
    with pytest.raises(Refused, match="403"):
        await office.planner.post(f"/api/jobs/{job_id}/confirm-stopped", {})
    await office.ops.submit(task, "stopped")
    assert (await other.done(matches=[]))["purpose"] == "VERIFY"

    write = await silenced(office, job_id)
    search = await other.started()
    assert (write["purpose"], search["purpose"]) == ("EXECUTE", "VERIFY")
    assert (await office.report(write, "fail", errorCode="PAGE_TIMEOUT")).status_code == 409
    await other.report(search, "complete", matches=[])
    assert (await other.done(matches=[]))["purpose"] == "VERIFY"

    await silenced(office, job_id)
    await office.done(matches=[])  # the same bot, so it has stopped
    assert (await office.claimed())["purpose"] == "EXECUTE"
    assert await office.ops.task_for(job_id) is None


async def test_a_late_success_moves_nothing_but_its_number_is_kept_and_retries_stop(office, company):
    job_id, other = await office.job_for_bots(), BotCalls(await company.bot("二号"))
    await office.done()
    write = await silenced(office, job_id)
    await other.done(matches=[])
    await office.ops.submit(await task_about(office.ops, job_id), "stopped")  # wrongly
    await other.done(matches=[])
    second_write = await other.claimed()

    late = [await office.report(write, "complete", documentNo="XY-LATE") for _ in range(2)]

    assert [answer.status_code for answer in late] == [409, 409]
    assert (await actions_on(company, job_id)).count("refuse_report") == 1
    assert (await other.report(second_write, "start")).status_code == 409
    assert "REBATE_HEADER" not in (await office.job(job_id))["documents"]
    assert any("XY-LATE" in message["body"] for message in await messages_of(office.ops))
    await other.done(matches=[])
    await office.ops.submit(await task_about(office.ops, job_id), "retry")
    assert (await other.done("fail", errorCode="CANNOT_SEARCH"))["purpose"] == "VERIFY"
    task = await task_about(office.ops, job_id)
    with pytest.raises(Refused, match="XY-LATE"):
        await office.ops.submit(task, "write_again")
    await office.ops.submit(task, "adopt", documentNo="XY-LATE")
    assert (await other.claimed())["input"]["documents"]["REBATE_HEADER"] == "XY-LATE"


async def test_whoever_takes_over_a_write_in_doubt_is_told_to_look_first_and_hears_of_a_late_number(office, company):
    await company.configure(procurement={"undoSeconds": 0})
    job_id = await office.job_for_bots()
    write = await silenced(office, job_id)

    await office.ops.post(f"/api/jobs/{job_id}/handoff", {"note": "着急"})

    assert write["reference"] in (await task_about(office.planner, job_id))["form"]["asks"]
    assert (await office.report(write, "complete", documentNo="HT-LATE")).status_code == 409
    assert "HT-LATE" in (await task_about(office.planner, job_id))["form"]["asks"]


@pytest.mark.slow
async def test_after_a_partial_import_purchasing_is_asked_and_only_the_failed_rows_go_again(office, company):
    purchasing = await company.hire("buyer", "PURCHASING")
    job_id = await office.job_for_bots()
    first, last = await office.started_at("REBATE_LINES"), len(CLEAR.fields["items"])
    refused = [{"row": 1, "reason": "货品已停用"}, {"row": last, "reason": "单位不符"}]

    await office.report(first, "complete", documentNo="DR-1", importResult={"imported": last - 2, "failed": refused})
    task = await task_about(purchasing, job_id)
    assert "货品已停用" in str(task)
    await purchasing.submit(task, "retry")
    second = await office.done(
        documentNo="DR-2", importResult={"imported": 1, "failed": [{"row": 2, "reason": "仍不符"}]}
    )
    await company.configure(procurement={"undoSeconds": 0})
    await purchasing.submit(await task_about(purchasing, job_id), "handoff", "手工导入")
    takeover = await task_about(purchasing, job_id)
    assert "其余 1 行" in takeover["form"]["asks"]
    assert f"/api/jobs/{job_id}/rebate-workbook" in (await purchasing.request("GET", f"/console/jobs/{job_id}")).text
    await purchasing.submit(takeover, "reopen")
    third = await office.done("fail", **SUBMITTED)
    search = await office.done(matches=[document_for(third, documentNo="DR-3")])

    assert [work["input"]["rows"] for work in (first, second, third)] == [list(range(1, last + 1)), [1, last], [last]]
    assert len({work["reference"] for work in (first, second, third)}) == 3
    assert search["reference"] == third["reference"]
    assert (await office.claimed())["nodeCode"] == "REBATE_CHECK"
    lines = [each for each in (await office.job(job_id))["attempts"] if each["node"] == "REBATE_LINES"]
    assert [each["message"] for each in lines[:2]] == [
        f"第 1 行：货品已停用；第 {last} 行：单位不符",
        f"第 {last} 行：仍不符",
    ]
