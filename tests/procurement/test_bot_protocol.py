import asyncio
import json
import os
import re
from pathlib import Path

import pytest

from sandbox.client import Refused, eventually
from tests.support.bots import SCREENSHOT, errand_of
from tests.support.procurement import actions_on, messages_of, task_about

MANUAL = Path(__file__).parents[2] / "docs" / "bots.md"


async def test_a_node_goes_to_one_of_many_bots_and_a_repeated_callback_gets_the_first_answer(office, company):
    job_id = await office.job_for_bots()
    bots = [office.bot, office.bot, await company.bot("二号"), await company.bot("三号")]

    async def offered():
        return (await office.job(job_id))["attempts"]

    await eventually(offered)
    claims = await asyncio.gather(*(bot.post("/api/bots/claim", {}) for bot in bots))
    [(bot, work)] = [(bot, work) for bot, work in zip(bots, claims, strict=True) if work]
    starts = [await office.report(work, "start", bot) for _ in range(2)]
    uploads = [await office.evidence(work, bot=bot) for _ in range(2)]
    [screenshot] = {upload.json()["data"]["id"] for upload in uploads}
    ends = await asyncio.gather(*(office.report(work, "complete", bot, screenshotFileId=screenshot) for _ in range(3)))
    changed = await office.report(work, "complete", bot, documentNo="DOC-2")

    assert [answer.status_code for answer in (*starts, *ends)] == [200] * 5
    assert ends[0].json()["data"] == ends[1].json()["data"] == ends[2].json()["data"]
    assert (changed.status_code, changed.json()["code"]) == (409, 40910)
    actions = await actions_on(company, job_id)
    assert (actions.count("start"), actions.count("complete")) == (1, 1)
    job = await office.job(job_id)
    assert job["documents"] == {"CONTRACT_ENTRY": "DOC-1"}
    assert job["attempts"][0]["screenshotId"] == screenshot


async def test_reports_out_of_order_incomplete_or_on_another_bots_attempt_are_refused(office, company):
    job_id, other = await office.job_for_bots(), await company.bot("二号")
    work = await office.claimed()
    failure = {"errorCode": "PAGE_CHANGED"}

    for callback, body in {"complete": {}, "fail": failure, "heartbeat": {}}.items():
        assert (await office.report(work, callback, **body)).status_code == 409
    assert (await office.report(work, "start", other)).status_code == 409
    assert (await office.report(work, "start", office.planner)).status_code == 403
    assert (await office.report(work | {"attemptNo": 2}, "start")).status_code == 404
    assert (await office.report(work, "start")).status_code == 200
    theirs = await other.upload("evidence", "截图.png", SCREENSHOT)
    for callback, body in {"complete": {"screenshotFileId": theirs}, "fail": failure, "heartbeat": {}}.items():
        assert (await office.report(work, callback, other, **body)).status_code == 409
    assert (await office.evidence(work, bot=other)).status_code == 409
    assert (await actions_on(company, job_id)).count("refuse_report") == 8

    wanting = [{name: None} for name in ("documentNo", "keyFields", "checkPassed", "screenshotFileId", "approval")]
    for body in (*wanting, {"screenshotFileId": theirs}, {"matches": []}):
        refusal = await office.report(work, "complete", **body)
        assert (refusal.status_code, [detail["field"] for detail in refusal.json()["details"]]) == (400, list(body))
    assert (await office.report(work, "fail", errorCode="NO_REPORT")).status_code == 400
    assert (await office.evidence(work, content=b"no picture")).status_code == 400
    assert (await office.evidence(work, "LOG", "运行.log", b"signed in")).status_code == 200
    assert (await office.report(work, "complete")).status_code == 200
    assert (await office.report(work, "fail", **failure)).status_code == 409


@pytest.mark.slow
async def test_the_manuals_examples_make_an_order_and_the_archive_lists_it(office, company, tmp_path):
    protocol = MANUAL.read_text(encoding="utf-8").partition("## The assignment")[0]
    helpers, claim, start, heartbeat, upload, fail, search, succeed = re.findall(r"```sh\n(.*?)```", protocol, re.S)
    job_id = await office.job_for_bots(contractNo="QY-CG-2026-0417")
    await office.report(await office.started_at("REBATE_CHECK"), "complete")
    (tmp_path / "screen.png").write_bytes(SCREENSHOT)
    base = str(company.around.http.base_url).rstrip("/")
    env = {"PATH": os.environ["PATH"], "LIUZHUAN": base, "TOKEN": office.bot.token, "JOB": job_id}

    async def run(example):
        shell = await asyncio.create_subprocess_exec(
            "bash", "-c", helpers + example, env=env, cwd=tmp_path, stdout=asyncio.subprocess.PIPE
        )
        answer, _ = await shell.communicate()
        assert shell.returncode == 0, answer.decode()
        return json.loads(answer)["data"]

    assert errand_of(await eventually(lambda: run(claim))) == ("M5_ORDER", "EXECUTE")
    await run(start)
    assert (await run(heartbeat))["leaseSeconds"] == 15 * 60
    env["SCREENSHOT"] = (await run(upload))["id"]
    await run(fail)
    assert errand_of(await office.started()) == ("M5_ORDER", "VERIFY")
    await run(search)
    assert errand_of(await office.started()) == ("M5_ORDER", "EXECUTE")
    assert (await run(succeed))["status"] == "SUCCEEDED"
    await office.done()

    job = await office.job_in(job_id, "COMPLETED")
    [kept] = [artifact for artifact in job["artifacts"] if artifact["kind"] == "MANIFEST"]
    link = (await office.planner.get(f"/api/files/{kept['fileId']}"))["url"]
    manifest = (await company.around.http.get(link)).json()
    assert manifest["documents"]["M5_ORDER"] == "PO-0001"
    assert manifest["contract"] == job["contract"]
    assert [each["runId"] for each in manifest["attempts"] if each["node"] == "M5_ORDER"] == ["run-8841", None, None]
    assert {job["fileId"], env["SCREENSHOT"]} <= {file["id"] for file in manifest["files"]}


@pytest.mark.slow
async def test_a_claim_that_never_starts_is_offered_again_under_the_same_reference_but_not_for_ever(office, company):
    await company.configure(procurement={"botLeaseMinutes": 1 / 60})
    job_id = await office.job_for_bots()

    first, second = await office.claimed(), await office.claimed()

    assert (second["attemptNo"], second["purpose"], second["reference"]) == (2, "EXECUTE", first["reference"])
    assert (await office.report(first, "start")).status_code == 409
    await office.claimed()
    await task_about(office.ops, job_id)
    assert [each["error"] for each in (await office.job(job_id))["attempts"]] == ["NEVER_STARTED"] * 3
    assert await office.claim() is None


@pytest.mark.slow
async def test_an_api_that_stops_answers_the_claims_that_wait(office, down):
    async def is_waiting():
        return any(bot["seenAt"] for bot in await office.ops.get("/api/bots"))

    claim = asyncio.create_task(office.claim(30))
    await eventually(is_waiting)

    async with down("api"):
        assert await claim is None


@pytest.mark.slow
async def test_heartbeats_renew_the_lease_only_up_to_the_longest_run_and_then_ops_hear(office, company):
    job_id = await office.job_for_bots()
    work = await office.started()
    assert (await office.report(work, "heartbeat")).json()["data"] == {"leaseSeconds": 15 * 60}

    await company.configure(procurement={"botLongestMinutes": 1 / 60})

    async def refused():
        return (await office.report(work, "heartbeat")).status_code == 409

    await eventually(refused)
    assert (await office.job(job_id))["status"] == "VERIFYING"
    [alert] = await messages_of(office.ops)
    assert "超过了最长执行时间" in alert["body"]


@pytest.mark.slow
async def test_ops_hear_when_no_bot_comes_and_a_claim_withdraws_the_task(office, company):
    await company.configure(procurement={"botClaimMinutes": 1 / 60})
    job_id = await office.job_for_bots()

    await office.ops.submit(await task_about(office.ops, job_id), "wait")
    task = await task_about(office.ops, job_id)
    await office.claimed()

    assert (await office.ops.get(f"/api/tasks/{task['id']}"))["status"] == "CANCELLED"
    with pytest.raises(Refused):
        await office.ops.submit(task, "wait")
