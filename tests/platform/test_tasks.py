import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.api.enums.v1 import EventType

from domain.core.workflows import Owner
from domain.tasks.rules import Choice, Form
from sandbox.client import Refused, eventually
from tests.pages.samples import as_system, planners_task
from tests.support.procurement import actions_on, messages_of, task_about


async def inbox_size(person):
    return (await person.get("/api/tasks/my"))["total"]


async def titles_of(person):
    return [message["title"].partition("】")[0][1:] for message in await messages_of(person)]


async def test_a_claimed_task_is_one_persons_until_it_is_released(office, company):
    colleague = await company.hire("second", "PLANNER")
    task = await office.review_task()
    assert [await inbox_size(person) for person in (office.planner, colleague, office.ops)] == [1, 1, 0]

    await colleague.post(f"/api/tasks/{task['id']}/claim")

    assert await inbox_size(office.planner) == 0
    with pytest.raises(Refused, match="已由second认领"):
        await office.confirm(task)
    with pytest.raises(Refused, match="40301"):
        await office.planner.post(f"/api/tasks/{task['id']}/release")
    await colleague.post(f"/api/tasks/{task['id']}/release")
    assert (await office.confirm(task))["status"] == "DONE"


async def test_a_task_is_passed_only_to_someone_who_can_answer_it_and_an_old_page_cannot_submit(office, company):
    colleague = await company.hire("second", "PLANNER")
    task = await office.review_task()
    with pytest.raises(Refused, match="userId"):
        await office.planner.post(f"/api/tasks/{task['id']}/reassign", {"userId": office.ops.id})

    await office.planner.post(f"/api/tasks/{task['id']}/reassign", {"userId": colleague.id})

    assert await titles_of(colleague) == ["待办", "planner转交"]
    with pytest.raises(Refused, match="请刷新"):
        await colleague.submit(task, "terminate", note="过期的页面")
    assert (await colleague.submit(await task_about(colleague, task["caseId"]), "terminate", note="不要"))[
        "status"
    ] == "DONE"


async def test_two_people_and_a_double_tap_make_one_step(office, company):
    people = [office.planner, await company.hire("second", "PLANNER")]
    task = await office.review_task()

    answers = await asyncio.gather(
        *(person.submit(task, "terminate", note="不要") for person in people * 2), return_exceptions=True
    )

    winners = [answer for answer in answers if not isinstance(answer, Refused)]
    assert len(winners) == 2
    assert winners[0] == winners[1]
    assert {answer.status for answer in answers if isinstance(answer, Refused)} == {409}
    assert (await actions_on(company, task["caseId"])).count("request_stop") == 1


async def test_a_submission_stays_within_the_role_and_the_form(office, company):
    task = await office.review_task()
    attempts = {
        40401: office.ops.submit(task, "terminate", note="不是我的"),
        40301: company.admin.submit(task, "terminate", note="管理员也不行"),
        40001: office.planner.submit(task, "terminate"),
    }
    for code, attempt in attempts.items():
        with pytest.raises(Refused, match=str(code)):
            await attempt
    with pytest.raises(Refused, match="不允许修改"):
        await office.confirm(task, documents={"M5_ORDER": "PO-1"})
    assert await inbox_size(office.planner) == 1


async def test_an_unanswered_task_is_reminded_once_then_escalated_again_and_again(office, company):
    chief = await company.hire("chief", "SUPERVISOR")
    await company.admin.put("/api/roles/PLANNER", {"escalationUserIds": [chief.id]})
    await company.configure(tasks={"remindMinutes": 1 / 60, "escalateMinutes": 4 / 60}, procurement={"undoSeconds": 0})
    task = await office.review_task()

    async def escalated_twice():
        return (await titles_of(chief))[:2] == ["超时升级"] * 2

    await eventually(escalated_twice)
    assert await inbox_size(chief) == 1
    await office.planner.submit(task, "terminate", note="不要")
    await company.until_completed(f"contract/{task['caseId']}")
    actions = await actions_on(company, task["id"])
    assert actions[:4] == ["create", "remind", "escalate", "escalate"]
    assert actions[-1] == "submit"
    assert (await titles_of(office.planner))[:3] == ["待办", "催办", "超时升级"]
    trace = (await office.ops.request("GET", f"/console/jobs/{task['caseId']}")).text
    assert "催办" in trace
    assert "已通知chief" in trace


async def test_a_task_moves_on_as_soon_as_those_who_had_it_have_left(office, company):
    leaver = await company.hire("leaver", "PLANNER")
    task = await office.review_task()
    await leaver.post(f"/api/tasks/{task['id']}/claim")

    await company.admin.put(f"/api/users/{leaver.id}", {"name": "改了名字", "roles": ["PLANNER"]})
    assert await inbox_size(office.planner) == 0

    await company.admin.post(f"/api/users/{leaver.id}/disable")
    assert (await inbox_size(office.planner), await titles_of(office.planner)) == (1, ["待办"] * 2)

    await company.admin.put(f"/api/users/{office.planner.id}", {"name": "调了岗", "roles": ["CLERK"]})
    assert (await company.admin.task_for(task["caseId"]))["routedRole"] == "ADMIN"
    assert await actions_on(company, task["id"]) == ["create", "claim", "release", "reroute", "reroute"]


async def test_a_task_held_by_someone_who_cannot_sign_in_goes_back_to_the_role_when_it_is_chased(office, company):
    await company.configure(tasks={"escalateMinutes": 2 / 60})
    holder = await company.hire("holder", "PLANNER")
    task = await office.review_task()
    await holder.post(f"/api/tasks/{task['id']}/claim")

    await company.admin.post(f"/api/users/{holder.id}/reset-password")

    await office.planner.submit(await task_about(office.planner, task["caseId"]), "terminate", note="不要")


async def test_a_role_with_nobody_falls_back_to_its_named_role_and_then_to_the_administrators(office, company):
    async def failure(code):
        job_id = await office.job_for_bots()
        await office.done("fail", errorCode=code)
        return job_id

    await company.admin.put("/api/roles/QUALITY", {"fallbackRole": "OPS"})

    assert (await task_about(office.ops, await failure("QUALITY_DATA_MISSING")))["routedRole"] == "OPS"
    task = await task_about(company.admin, await failure("DATA_REJECTED"))
    assert (task["role"], task["routedRole"]) == ("PURCHASING", "ADMIN")
    assert (await company.admin.submit(task, "terminate", note="不要"))["status"] == "DONE"


async def test_only_the_person_on_duty_is_told(office, company):
    on_duty = await company.hire("second", "PLANNER")
    now = datetime.now(UTC)
    shift = {"startsAt": (now - timedelta(hours=1)).isoformat(), "endsAt": (now + timedelta(hours=1)).isoformat()}
    await company.admin.post("/api/duty-shifts", {"role": "PLANNER", "userId": on_duty.id, **shift})

    await office.review_task()

    assert (await titles_of(on_duty), await titles_of(office.planner)) == (["待办"], [])


async def test_a_task_stays_within_its_organisation(office, company):
    branch = await company.admin.post("/api/organisations", {"name": "城东站"})
    elsewhere = await company.hire("second", "PLANNER", orgId=branch["id"])

    task = await office.review_task()

    assert (await inbox_size(elsewhere), await messages_of(elsewhere)) == (0, [])
    for path in (f"/api/tasks/{task['id']}", f"/api/jobs/{task['caseId']}"):
        assert (await elsewhere.request("GET", path)).status_code == 404


async def test_a_finished_case_with_an_open_task_sleeps_and_takes_no_step(company, services):
    task = await planners_task(services, company, Form(choices=[Choice(action="done", label="完成", outcome="好了。")]))
    workflow = company.around.temporal.get_workflow_handle(f"delivery/{task.case_id}")
    async with await as_system(services, company) as tx:
        tx.wake(Owner(workflow.id, task.case_id), "asked")
    await eventually(lambda: company.workflow_status(workflow.id))
    moves = {EventType.EVENT_TYPE_TIMER_STARTED, EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED}

    async def made():
        return {event.event_type for event in (await workflow.fetch_history()).events} & moves

    assert await eventually(made) == {EventType.EVENT_TYPE_TIMER_STARTED}
