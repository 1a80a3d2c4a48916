"""Which bot gets which node, and what ops see and do when none can."""

import pytest
from playwright.async_api import expect

from sandbox.client import Refused, eventually
from tests.support.bots import BotCalls
from tests.support.procurement import actions_on, messages_of, task_about
from tests.support.yingdao import EVERYTHING, SECRET, Robots, new_enterprise, route_to

WEB_ONLY = ["web_ui", "http_callback"]
MARKUP = "<b id=planted>甲</b>"


async def register(office, code, capabilities=EVERYTHING, name=None):
    return await office.ops.post("/api/platforms", {"code": code, "name": name or code, "capabilities": capabilities})


async def offered(office, job_id, count=1):
    async def attempts():
        found = (await office.job(job_id))["attempts"]
        return len(found) >= count and found[-1]["status"] == "OFFERED"

    await eventually(attempts, "the node to be offered")


async def test_a_node_goes_only_to_a_capable_bot_of_its_platform_and_never_changes_hands_midway(office):
    other = BotCalls(await office.company.bot("二号"))
    await register(office, "first", WEB_ONLY)
    await register(office, "second")
    await route_to(office.company, "first")
    await route_to(office.company, "second", "REBATE_HEADER")
    job_id = await office.job_for_bots()
    await offered(office, job_id)

    for declared in ({}, {"platform": "second"}, {"platform": "first", "capabilities": ["desktop_ui"]}):
        assert await office.claim(**declared) is None
    work = await office.started(platform="FIRST", capabilities=WEB_ONLY)
    busy, unseen = await office.ops.get("/api/bots")
    assert [(each["jobId"], each["node"]) for each in busy["work"]] == [(job_id, "CONTRACT_ENTRY")]
    assert (busy["platformCode"], busy["present"], unseen["seenAt"], unseen["present"]) == ("first", True, None, False)
    with pytest.raises(Refused, match="不能中途改派"):
        await office.ops.post(f"/api/jobs/{job_id}/platform", {"platform": "second"})
    await office.report(work, "complete")

    await offered(office, job_id, 2)
    assert await office.claim(platform="first") is None
    await other.report(await other.started(platform="second"), "complete")

    # Ops hear at once, not after the ten minutes that a node may wait for a bot.
    task = await task_about(office.ops, job_id)
    assert "缺少这个节点需要的能力：上传和下载文件、导入 Excel 模板" in task["reason"]
    assert await office.claim(platform="first") is None
    with pytest.raises(Refused, match="缺少"):
        await office.ops.post(f"/api/jobs/{job_id}/platform", {"platform": "first"})
    assert (await office.planner.request("POST", f"/api/jobs/{job_id}/platform", json={"platform": "second"})).is_error
    await office.ops.post(f"/api/jobs/{job_id}/platform", {"platform": "second", "thisNodeOnly": True})
    await other.report(await other.started(platform="second"), "complete")
    assert await office.ops.task_for(job_id) is None
    assert (await office.claimed(platform="first"))["nodeCode"] == "REBATE_CHECK"


@pytest.mark.slow
async def test_ops_hear_why_no_bot_takes_a_node(office):
    await office.company.configure(procurement={"botClaimMinutes": 0.01})
    await route_to(office.company, "first")
    job_id = await office.job_for_bots()

    async def comes_to_say(words):
        async def says():
            task = await task_about(office.ops, job_id)
            await office.ops.submit(task, "wait")
            return words in task["reason"]

        await eventually(says, words)

    await comes_to_say("执行平台 first 还没有能领取这份合同的机器人")
    assert await office.claim(platform="first", capabilities=["web_ui"]) is None
    await comes_to_say("机器人缺少这个节点需要的能力：回报结果和证据")
    platform = await register(office, "first")
    await office.ops.post(f"/api/platforms/{platform['id']}/disable")
    assert await office.claim(platform="first") is None
    await comes_to_say("已停用")
    await office.ops.post(f"/api/platforms/{platform['id']}/enable")
    assert (await office.claimed(platform="first"))["jobId"] == job_id


@pytest.mark.slow
async def test_a_wrong_password_pauses_that_account_with_one_alert_until_ops_resume_it(office):
    second, third = [BotCalls(await office.company.bot(name)) for name in ("二号", "三号")]
    jobs = [await office.job_for_bots() for _ in range(2)]
    works = [await office.started(), await second.started()]
    await office.company.configure(procurement={"botClaimMinutes": 0.01})

    for bot, work in zip((office, second), works, strict=True):
        assert (await bot.report(work, "fail", errorCode="WRONG_PASSWORD", account="robot")).status_code == 200
    for job_id in jobs:
        await offered(office, job_id, 2)

    assert [await office.claim(2), await second.claim()] == [None, None]
    [alert] = await messages_of(office.ops)
    assert "机器人账号已暂停：robot" in alert["title"]
    # A bot with an account of its own goes on, and the paused one still works in the other systems.
    await office.company.configure(procurement={"botClaimMinutes": 10})
    await third.done()
    assert (await office.claimed())["nodeCode"] == "REBATE_HEADER"

    [pause] = (await office.ops.get("/api/bots"))[0]["pauses"]
    assert (await office.planner.request("POST", f"/api/account-pauses/{pause['id']}/resume")).is_client_error
    await office.ops.submit(await task_about(office.ops, pause["id"]), "resume")
    assert (await second.claimed())["nodeCode"] == "CONTRACT_ENTRY"
    assert await actions_on(office.company, pause["id"]) == ["create", "join", "resume"]
    await office.company.until_completed(f"account-pause/{pause['id']}")


async def test_only_ops_and_administrators_keep_platforms_and_the_secret_is_never_shown(office):
    robots = await Robots.connect(office, routed=False)
    path, link = f"/api/platforms/{robots.id}", robots.description["yingdao"]

    await office.ops.put(path, robots.description | {"name": "影刀云"})
    await office.ops.post(f"{path}/check")
    await office.ops.put(path, robots.description | {"accessKeySecret": "another"})
    with pytest.raises(Refused, match="accessKeySecret 不正确"):
        await office.ops.post(f"{path}/check")
    with pytest.raises(Refused, match="只填一项"):
        await office.ops.put(path, robots.description | {"yingdao": link | {"groupUuid": "all"}})
    with pytest.raises(Refused, match="accessKeySecret"):
        await office.ops.post("/api/platforms", robots.description | {"code": "new"})
    with pytest.raises(Refused, match="已有这个代码"):
        await register(office, "YINGDAO")

    for address in ("/api/platforms", "/console/bots/platforms", "/api/audit?size=100"):
        shown = await office.company.admin.request("GET", address)
        assert (shown.status_code, SECRET in shown.text) == (200, False)
    for caller in (office.planner, office.bot):
        for address in ("/api/platforms", "/api/bots", "/console/bots", "/console/bots/platforms"):
            assert (await caller.request("GET", address)).status_code == 403
        assert (await caller.request("PUT", path, json=robots.description)).status_code == 403
    branch = await office.company.admin.post("/api/organisations", {"name": "分公司"})
    local = await office.company.hire("local", "OPS", orgId=branch["id"])
    assert (await local.request("PUT", path, json=robots.description)).status_code == 403
    shown = await local.request("GET", "/console/bots/platforms")
    assert (shown.status_code, "/api/callbacks/" in shown.text) == (200, False)


@pytest.mark.slow
async def test_ops_connect_yingdao_move_a_waiting_job_to_it_and_resume_an_account_in_the_console(office, open_page):
    vendor = await new_enterprise(office.company.sandbox)
    await register(office, "first", WEB_ONLY, MARKUP)
    await route_to(office.company, "first")
    job_id = await office.job_for_bots()
    await office.report(await office.started(platform="first"), "fail", errorCode="WRONG_PASSWORD", account=MARKUP)
    page = await open_page(office.ops)

    await page.goto("/console/bots/platforms")
    await expect(page.get_by_text("缺少：操作桌面程序")).to_have_count(2)
    await page.get_by_role("button", name="接入影刀").click()
    dialog = page.locator("#new-yingdao")
    typed = {"accessKeyId": vendor.enterprise.access_key_id, "accessKeySecret": SECRET, "应用 UUID": "app"}
    for label, value in (typed | {"机器人账号": vendor.enterprise.account_name}).items():
        await dialog.get_by_label(label).fill(value)
    await dialog.get_by_role("button", name="保存").click()
    await expect(page.get_by_text("由本系统启动影刀任务")).to_be_visible()
    assert await page.locator("#planted").count() == 0
    await page.get_by_role("button", name="修改").last.click()
    await page.locator("dialog[open]").get_by_label("已通过接入验证").check()
    await page.locator("dialog[open]").get_by_role("button", name="保存").click()
    await expect(page.locator("small", has_text="未通过接入验证")).to_have_count(1)
    await page.get_by_role("link", name="修改路由表").click()
    await expect(page.get_by_role("cell", name="first")).to_be_visible()

    await page.goto("/console/bots")
    await expect(page.get_by_text(f"合同系统的账号 {MARKUP} 因密码错误已暂停")).to_be_visible()
    await page.get_by_role("button", name="改派").first.click()
    await page.locator("dialog[open]").get_by_label("执行平台").select_option("yingdao")
    await page.locator("dialog[open]").get_by_role("button", name="改派").click()
    await expect(page.get_by_text((await eventually(vendor.jobs))[0].job_uuid)).to_be_visible()
    await page.get_by_role("button", name="恢复账号").click()
    await expect(page.get_by_text("密码错误")).to_have_count(0)

    assert (await office.ops.get("/api/tasks/my"))["items"] == []
    assert "余下的节点改由“影刀”执行" in (await office.planner.request("GET", f"/console/jobs/{job_id}")).text
