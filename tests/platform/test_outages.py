"""Work is accepted while the workers or Temporal are down, and none is lost with Temporal's store."""

import asyncio
import json
import shutil
from uuid import UUID, uuid4

import psutil
import pytest
from temporalio.api.enums.v1 import PendingActivityState

from domain.core.actor import Actor
from domain.core.workflows import Owner
from domain.files.tables import StoredFile
from sandbox.client import eventually
from sandbox.control import Fault
from sandbox.demo import statements
from sandbox.demo.care.agency import hire_agency, register_household
from sandbox.demo.care.visits import make_order
from tests.support.command import liuzhuan
from tests.support.procurement import Office, actions_on, blank_page, messages_of, task_about


@pytest.mark.parametrize("stopped", ["worker", "temporal"])
async def test_a_callback_is_accepted_and_nothing_more_is_offered_until_they_are_back(office, down, stopped):
    job_id = await office.job_for_bots()
    work = await office.started()

    async with down(stopped):
        assert (await office.report(work, "complete")).status_code == 200
        assert await office.claim(seconds=3) is None
        job = await office.job(job_id)
        assert (job["node"], job["status"], len(job["attempts"])) == ("CONTRACT_ENTRY", "SUCCESS", 1)

    following = await office.claimed()
    assert (following["nodeCode"], following["input"]["documents"]) == ("REBATE_HEADER", {"CONTRACT_ENTRY": "DOC-1"})


async def test_a_worker_killed_while_it_waits_for_the_ocr_asks_the_planner_once(office, company, stack, down):
    ocr = psutil.Process(stack.pid("ocr"))
    ocr.suspend()
    try:
        job_id = await office.upload()

        async def reading():
            if await company.workflow_status(f"contract/{job_id}"):
                described = await company.around.temporal.get_workflow_handle(f"contract/{job_id}").describe()
                return any(
                    (each.activity_type.name, each.state)
                    == ("read_the_scan", PendingActivityState.PENDING_ACTIVITY_STATE_STARTED)
                    for each in described.raw_description.pending_activities
                )
            return False

        await eventually(reading)
        async with down("worker", kill=True):
            ocr.resume()
    finally:
        ocr.resume()

    await task_about(office.planner, job_id)
    assert await actions_on(company, job_id) == ["create", "advance", "ask"]
    assert len(await messages_of(office.planner)) == 1


async def test_ops_hear_once_of_a_step_that_keeps_failing_and_it_goes_on_when_mended(office, services):
    scan = blank_page()
    file_id = await office.planner.upload("contract", "20260105_供应商_计划员_批次合同.jpg", scan)
    async with services.database.session() as session:
        key = (await session.get_one(StoredFile, UUID(file_id))).object_key
    await services.store.put(key, b"damaged", "image/jpeg")

    job = await office.planner.post("/api/jobs", {"fileId": file_id})
    await eventually(lambda: messages_of(office.ops))
    await services.store.put(key, scan, "image/jpeg")

    await task_about(office.planner, job["id"])
    [alert] = await messages_of(office.ops)
    assert f"contract/{job['id']}" in alert["body"]


async def test_ops_find_a_case_in_temporal_by_line_state_number_and_role(office, company):
    job = await office.job((await office.review_task())["caseId"])
    query = (
        f"Line = 'procurement' AND State = 'OCR:WAITING_USER' AND BusinessNumber = '{job['number']}'"
        " AND OwnerRole = 'PLANNER'"
    )

    async def found():
        return f"contract/{job['id']}" in [each.id async for each in company.around.temporal.list_workflows(query)]

    await eventually(found)


@pytest.mark.slow
async def test_resume_restarts_a_workflow_that_was_terminated_and_leaves_the_rest_alone(office, company, stack):
    tasks = [await office.review_task() for _ in range(2)]
    terminated, untouched = (company.around.temporal.get_workflow_handle(f"contract/{t['caseId']}") for t in tasks)
    first_run = (await untouched.describe()).run_id
    await terminated.terminate()

    await liuzhuan("resume", "--home", stack.settings.home)

    async def running_again():
        return await company.workflow_status(terminated.id) == "RUNNING"

    await eventually(running_again)
    assert (await untouched.describe()).run_id == first_run
    assert (await office.planner.get("/api/tasks/my"))["total"] == 2


@pytest.mark.slow
async def test_with_temporals_store_deleted_resume_brings_back_schedules_and_ends_every_case(company, stack, down):
    office = await Office.open(company)
    await company.configure(procurement={"botSubmitsForApproval": True})
    desk, strategy_id = await statements.prepare(company)
    agency = await hire_agency(company)
    household = await register_household(agency)
    under_review = await office.review_task()
    with_the_bots = await office.job_for_bots()
    visit = await (await make_order(agency, household)).drive_to("ORDER_IN_SERVICE")
    refusals = Fault(system="wecom", operation="send", corp_id=company.corp_id, errcode=-1, times=1000)

    housekeeping = f"/api/schedules/housekeeping/{(await company.admin.get('/api/me'))['tenantId']}"

    async with company.sandbox.fault(refusals) as vendor_busy:
        [cycle] = await desk.trigger(strategy_id)
        await eventually(vendor_busy.hits, "the statements to be on their way")
        async with down("worker", "temporal"):
            # The signals for these are in the store that is lost, so only `resume` can start them again.
            shutil.rmtree(stack.home.data("temporal"))
            await company.admin.post(f"{housekeeping}/pause", {"reason": "迁移存储"})
            assert (await company.admin.get(housekeeping))["status"] == "UNKNOWN"
    open_cases = [f"contract/{under_review['caseId']}", f"contract/{with_the_bots}", visit.workflow_id]
    assert [await company.workflow_status(each) for each in (*open_cases, cycle["workflowId"])] == [None] * 4

    woken = json.loads(await liuzhuan("resume", "--home", stack.settings.home))

    assert {"ScheduleSync", "ProcurementContract", "CareVisit", "StatementCycle", "Delivery"} <= set(woken)
    await desk.schedule(strategy_id)
    for workflow_id in open_cases:
        await eventually(lambda workflow_id=workflow_id: company.workflow_status(workflow_id), workflow_id)
    await office.confirm(under_review)
    await visit.drive_to("ACCEPTED")
    async with office.bot_at_work():
        await asyncio.gather(*(company.until_completed(each, 400) for each in (*open_cases, cycle["workflowId"])))

    for job_id in (under_review["caseId"], with_the_bots):
        job = await office.job(job_id)
        orders = await company.sandbox.documents(kind="order", contract_no=job["contractNo"])
        assert [order.number for order in orders] == [job["documents"]["M5_ORDER"]]
    pdfs = [message.member for message in await company.sandbox.messages(company.corp_id) if message.content]
    assert sorted(pdfs) == sorted(member for member, _ in statements.CONTACTS.values())
    assert len(await desk.cycles(strategy_id)) == 1
    assert (await company.admin.get(housekeeping))["status"] == "PAUSED"


async def test_ops_hear_of_a_workflow_that_cannot_read_its_record_and_it_does_not_fail(office, company, services):
    owner = Owner(f"contract/{uuid4()}", uuid4())
    tenant_id = UUID((await company.admin.get("/api/me"))["tenantId"])

    async with services.database.begin(Actor.system(tenant_id)) as tx:
        tx.wake(owner, "received")

    [alert] = await eventually(lambda: messages_of(office.ops))
    assert owner.workflow_id in alert["body"]
    assert await company.workflow_status(owner.workflow_id) == "RUNNING"
    await company.around.temporal.get_workflow_handle(owner.workflow_id).terminate()
