"""Nodes that run as Yingdao jobs."""

import io

import pytest
from openpyxl import load_workbook

from sandbox.client import Refused, eventually
from sandbox.control import Fault
from tests.pages.samples import scan
from tests.support.bots import document_for
from tests.support.procurement import messages_of, task_about
from tests.support.yingdao import Robots, route_to, work_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("robots_dismissed")]


def fault(robots, operation, **effect):
    scope = {"system": "yingdao", "operation": operation, "corp_id": robots.vendor.enterprise.access_key_id}
    return robots.office.company.sandbox.fault(Fault(**scope, **effect))


async def until_attempt(office, job_id, place, status):
    async def reached():
        return next(
            (each for each in (await office.job(job_id))["attempts"][place:][:1] if each["status"] == status), 0
        )

    return await eventually(reached, f"an attempt to be {status}")


async def test_a_new_job_moves_to_another_platform_an_old_one_stays_and_both_leave_the_same_record(office):
    robots = await Robots.connect(office, routed=False)
    old = await office.job_for_bots()
    await route_to(office.company, "yingdao")
    new = await office.job_for_bots()

    for _ in range(6):
        job = await robots.next_job()
        assert work_of(job)["jobId"] == new
        await robots.finish(job)
        work = await office.started()
        assert work["jobId"] == old
        assert work.keys() == work_of(job).keys()
        await office.report(work, "complete", documentNo=f"{work['nodeCode']}-1")
    for job_id in (old, new):
        await office.company.until_completed(f"contract/{job_id}")

    def record(job):
        steps = [(a["node"], a["status"], a["documentNo"], bool(a["screenshotId"])) for a in job["attempts"]]
        return job["status"], job["documents"], steps

    started, ours, theirs = (
        await robots.vendor.jobs(),
        await office.ops.get(f"/api/jobs/{old}"),
        await office.ops.get(f"/api/jobs/{new}"),
    )
    assert record(ours) == record(theirs)
    assert all(screenshot for *_, screenshot in record(theirs)[2])
    assert [(a["platform"], a["runId"]) for a in theirs["attempts"]] == [("yingdao", job.job_uuid) for job in started]
    [workbook] = [job.files["workbook"] for job in started if "workbook" in job.files]
    assert load_workbook(io.BytesIO(workbook)).active.max_row == 1 + len(theirs["contract"]["items"])
    assert (await robots.send_screenshot(started[0])).status_code == 409


async def test_lost_answers_and_a_killed_worker_start_one_job_and_a_busy_robot_gets_no_second(office, down):
    robots = await Robots.connect(office)
    async with fault(robots, "start", times=2, drop=True), fault(robots, "start", hold="after") as held:
        first = await office.job_for_bots()
        await held.wait_until_held()
        async with down("worker", kill=True):
            pass
    second = await office.job_for_bots()
    await until_attempt(office, second, 0, "OFFERED")

    async def followed():
        return (await office.job(first))["attempts"][0]["runId"]

    assert [await eventually(followed)] == [job.job_uuid for job in await robots.vendor.jobs()]
    link = robots.description["yingdao"] | {"access_key_id": "another"}
    with pytest.raises(Refused, match="还有任务在运行"):
        await office.ops.put(f"/api/platforms/{robots.id}", robots.description | {"yingdao": link})
    await robots.finish(await robots.next_job(), {"errorCode": "PAGE_CHANGED"})
    assert work_of(await robots.next_job())["jobId"] == second


async def test_a_script_that_crashes_is_searched_for_before_it_runs_again_and_a_callback_only_prompts(office):
    robots = await Robots.connect(office, poll_seconds=600)
    [platform] = await office.ops.get("/api/platforms")
    robots.vendor.enterprise.callback_url = platform["callbackUrl"]
    await robots.vendor.register()
    job_id, anyone = await office.job_for_bots(), office.company.anonymous

    async def followed():
        job = await robots.next_job()

        async def known():
            return (await office.job(job_id))["attempts"][-1]["runId"] == job.job_uuid

        await eventually(known, "the start to be recorded")
        return job

    write = await followed()
    claim = {"jobUuid": write.job_uuid, "status": "finish", "result": [{"name": "result", "value": "{}"}]}
    assert (await anyone.request("POST", platform["callbackUrl"][:-4], json=claim)).status_code == 401
    for _ in range(2):
        await anyone.post(platform["callbackUrl"], claim)
    await robots.vendor.move(write, "error", remark="找不到元素", screenshot=scan())

    search = await followed()
    crashed = (await office.ops.get(f"/api/jobs/{job_id}"))["attempts"][0]
    assert (crashed["error"], crashed["message"]) == ("OUTCOME_UNKNOWN", "影刀任务运行出错。找不到元素")
    assert crashed["screenshotId"]
    await robots.finish(search, {"matches": []})
    again = await followed()
    assert [work_of(job)["purpose"] for job in (write, search, again)] == ["EXECUTE", "VERIFY", "EXECUTE"]
    assert len({job.texts["reference"] for job in (write, search, again)}) == 1


async def test_a_run_that_overstays_is_stopped_and_the_node_waits_until_yingdao_says_so(office):
    robots = await Robots.connect(office, robots=2)
    await office.company.configure(procurement={"botLongestMinutes": 0.15})
    job_id = await office.job_for_bots()
    write = await robots.next_job()
    await office.company.configure(procurement={"botLongestMinutes": 0.001})
    await robots.until(write, "stopping")
    await office.company.configure(procurement={"botLongestMinutes": 60})

    async def search_ends_in_a_question():
        for job in await robots.vendor.jobs():
            if job.status == "waiting":
                await robots.finish(job, {"matches": []})
        return await office.ops.task_for(job_id)

    await eventually(search_ends_in_a_question)
    robots.met = len(await robots.vendor.jobs())
    assert [work_of(job)["purpose"] for job in await robots.vendor.jobs()].count("EXECUTE") == 1

    await robots.vendor.move(write, "stopped")
    search = await robots.next_job()
    assert (work_of(search)["purpose"], await office.ops.task_for(job_id)) == ("VERIFY", None)
    await robots.finish(search, {"matches": [document_for(work_of(search))]})
    assert work_of(await robots.next_job())["nodeCode"] == "REBATE_HEADER"


async def test_a_start_that_stays_unanswered_is_never_taken_for_stopped(office):
    robots = await Robots.connect(office)
    await office.company.configure(procurement={"botLeaseMinutes": 0.15})
    async with fault(robots, "start", times=1000, drop=True):
        job_id = await office.job_for_bots()
        write = await robots.next_job()
        await office.company.configure(procurement={"botLeaseMinutes": 0.2})
        await until_attempt(office, job_id, 0, "EXPIRED")
        await office.company.configure(procurement={"botLeaseMinutes": 15})
    await robots.finish(await robots.next_job(), {"matches": []})

    await task_about(office.ops, job_id)
    assert any(
        write.texts["reference"] in message["body"]
        for message in await messages_of(office.ops)
        if "不知道" in message["title"]
    )
    assert [work_of(job)["purpose"] for job in await robots.vendor.jobs()] == ["EXECUTE", "VERIFY"]


async def test_a_refused_start_goes_to_ops_and_a_wrong_password_holds_the_platform_back(office):
    robots = await Robots.connect(office, app_uuid="misspelt")
    job_id = await office.job_for_bots()
    task = await task_about(office.ops, job_id)
    assert "应用不存在" in (await office.job(job_id))["attempts"][0]["message"]

    link = robots.description["yingdao"] | {"app_uuid": "app"}
    await office.ops.put(f"/api/platforms/{robots.id}", robots.description | {"yingdao": link})
    await office.ops.submit(task, "retry")
    await robots.finish(await robots.next_job(), {"errorCode": "WRONG_PASSWORD", "account": "robot"})
    await until_attempt(office, job_id, 2, "OFFERED")
    await office.company.until_completed(f"platform/{robots.id}")
    assert len(await robots.vendor.jobs()) == 1

    [pause] = (await office.ops.get("/api/bots"))[-1]["pauses"]
    await office.ops.post(f"/api/account-pauses/{pause['id']}/resume")
    assert work_of(await robots.next_job())["attemptNo"] == 3


async def test_a_start_that_yingdao_keeps_putting_off_fails_as_passing_and_needs_no_search(office):
    robots = await Robots.connect(office)
    await office.company.configure(procurement={"botLeaseMinutes": 0.1, "retryMinutes": 0.001, "retries": 5})
    async with fault(robots, "start", times=1000, status=429):
        job_id = await office.job_for_bots()

        async def retried():
            return (await office.job(job_id))["attempts"][1:]

        await eventually(retried, "a second attempt")
        assert await robots.vendor.jobs() == []
        await office.company.configure(procurement={"botLeaseMinutes": 15})

    assert (await office.job(job_id))["attempts"][0]["error"] == "SYSTEM_UNAVAILABLE"
    assert work_of(await robots.next_job())["purpose"] == "EXECUTE"
