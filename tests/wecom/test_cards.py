"""A task's cards, through the API, Temporal and the WeCom stand-in."""

import asyncio
from io import BytesIO
from uuid import UUID

import pytest
from PIL import Image
from playwright.async_api import expect

from domain.notifications.actions import notify
from domain.notifications.rules import Message
from domain.people.tables import User
from gateways.wecom import WeComApp
from sandbox.client import eventually
from sandbox.company import AGENT_ID
from sandbox.wecom.cards import taps_on
from tests.pages.acting import button
from tests.pages.samples import as_system, scan
from tests.support.procurement import actions_on, task_about


def buttons(card):
    return [tap["text"] for tap in taps_on(card.card)]


async def end(person, task):
    await person.submit(await person.get(f"/api/tasks/{task['id']}"), "terminate", note="不要了")


async def failure_for_ops(office):
    job_id = await office.job_for_bots()
    work = await office.started()
    screenshot = (await office.evidence(work, content=scan())).json()["data"]["id"]
    failure = {"errorCode": "PAGE_CHANGED", "message": "找不到保存按钮", "screenshotFileId": screenshot}
    assert (await office.report(work, "fail", **failure)).status_code == 200
    return await task_about(office.ops, job_id), screenshot


async def test_each_members_card_agrees_with_the_tasks_owner_and_state(team):
    task = await team.office.review_task()
    lins, wus = await team.card("lin", task, "待处理 · 由计划员处理"), await team.card("wu", task)
    assert (lins.card["card_type"], buttons(lins)[0]) == ("button_interaction", "我来处理")

    await team.tap(lins, "我来处理")
    assert (await team.wu.get(f"/api/tasks/{task['id']}"))["assigneeName"] == "林晓"
    assert "退回" in buttons(await team.card("lin", task, "处理中 · 由林晓处理"))
    assert buttons(await team.card("wu", task, "处理中 · 由林晓处理")) == ["刷新状态"]

    await end(team.lin, task)
    for member in ("lin", "wu"):
        ended = await team.card(member, task, "林晓：终止本单")
        assert (ended.text[:5], buttons(ended)) == ("【已处理】", [])
    # The tap gave Lin's card a second update. Wu's had only the one, so a new card follows it.
    assert [card.msgid for card in await team.cards("lin", task)] == [lins.msgid]
    assert [card.msgid == wus.msgid for card in await team.cards("wu", task)] == [True, False]


async def test_a_claim_on_the_page_keeps_ones_own_card_for_the_ending_and_a_late_tap_says_why_it_failed(team):
    task = await team.office.review_task()
    _, wus = await team.card("lin", task), await team.card("wu", task)

    await team.lin.post(f"/api/tasks/{task['id']}/claim")
    await team.card("wu", task, "由林晓处理")
    await team.tap(wus, "我来处理")
    await team.card("wu", task, "刚才的操作没有生效：待办当前为“处理中”")
    assert await actions_on(team.company, task["id"]) == ["create", "claim"]

    await end(team.lin, task)
    await team.card("lin", task, "【已处理】")
    assert len(await team.cards("lin", task)) == 1


async def test_a_failure_comes_with_its_facts_and_a_thumbnail_and_many_taps_take_one_step(own_team):
    team, office, sandbox = own_team, own_team.office, own_team.company.sandbox
    task, screenshot = await failure_for_ops(office)
    card, job = await team.card("gao", task), await office.job(task["caseId"])

    for words in (
        f"合同编号：{job['contractNo']}",
        f"供应商：{job['supplierName']}",
        "当前节点：",
        "合同金额：",
        "找不到保存按钮",
    ):
        assert words in card.text
    thumbnail = await team.company.around.http.get(card.card["card_image"]["url"])
    assert Image.open(BytesIO(thumbnail.content)).size == (360, 480)
    assert [view["actorId"] for view in await team.company.admin.get(f"/api/files/{screenshot}/accesses")] == [
        office.ops.id
    ]
    assert not [label for label in buttons(card) if label in ("转人工处理", "终止本单")]

    first, second = [await sandbox.callback_of_tap(card, "重新执行当前节点", ago) for ago in (2, 0)]
    answers = await asyncio.gather(*map(team.post, (first, first, second, first)))
    assert [answer.status_code for answer in answers] == [200] * 4
    assert await actions_on(team.company, task["id"]) == ["create", "submit"]
    assert (await office.claimed())["attemptNo"] == 2
    assert "已受理" in (await team.card("gao", task, "【已处理】")).text
    assert len(await team.cards("gao", task)) == 1


async def test_a_repeated_callback_does_nothing_even_once_the_tap_would_work_again(team):
    task = await team.office.review_task()
    claim = await team.company.sandbox.callback_of_tap(await team.card("lin", task), "我来处理")
    refused = await team.company.sandbox.callback_of_tap(await team.card("wu", task), "我来处理")
    for callback in (claim, refused):
        await team.post(callback)
    await team.lin.post(f"/api/tasks/{task['id']}/release")

    assert [(await team.post(callback)).status_code for callback in (claim, refused)] == [200, 200]
    assert await actions_on(team.company, task["id"]) == ["create", "claim", "release"]


async def test_a_forged_or_replayed_callback_is_refused(team, shared_company):
    task, sandbox = await team.office.review_task(), team.company.sandbox
    card = await team.card("lin", task)
    genuine, other = [await sandbox.callback_of_tap(card, "我来处理") for _ in range(2)]
    old = await sandbox.callback_of_tap(card, "我来处理", seconds_ago=600)

    for answer in (
        await team.post(genuine, query={}),
        await team.post(genuine, query=genuine.query | {"msg_signature": "0" * 40}),
        await team.post(genuine, body=other.body),
        await team.post(genuine, body="{}"),
        await team.post(genuine, url=shared_company.wecom_receiver.url),
        await team.post(genuine, url=f"{genuine.url}%00"),
        await team.post(old),
        await team.post(old, query=old.query | {"timestamp": genuine.query["timestamp"]}),
    ):
        assert answer.status_code == 401
    assert await actions_on(team.company, task["id"]) == ["create"]
    await team.post(genuine)
    assert await actions_on(team.company, task["id"]) == ["create", "claim"]


@pytest.mark.slow
async def test_a_tap_has_only_the_members_rights_of_today_and_a_withdrawn_task_says_so(own_team):
    team, admin = own_team, own_team.company.admin
    task = await team.office.review_task()
    lins, wus = await team.card("lin", task), await team.card("wu", task)
    await admin.post(f"/api/users/{team.wu.id}/disable")
    await admin.put(f"/api/users/{team.lin.id}", {"name": "林晓", "roles": ["CLERK"], "wecomMember": "Lin"})

    await team.tap(wus, "我来处理")
    await team.tap(lins, "我来处理")

    await team.card("wu", task, "账号已停用")
    await team.card("lin", task, "没有生效")
    assert await actions_on(team.company, task["id"]) == ["create", "reroute"]
    await team.company.configure(procurement={"undoSeconds": 0})
    await admin.post(f"/api/jobs/{task['caseId']}/terminate", {"note": "重复了"})
    await team.card("lin", task, "【已撤销】")


@pytest.mark.parametrize(
    "outage",
    [{"errcode": 45009}, pytest.param({"errcode": -1, "drop": True}, marks=pytest.mark.slow)],
    ids=["rate-limiting", "down"],
)
async def test_without_wecom_no_task_is_lost_and_no_job_stalls(own_team, outage):
    team, office = own_team, own_team.office
    await team.company.configure(notifications={"attempts": 50})

    async with team.fault("send", times=1000, **outage) as fault:
        task = await office.review_task()
        await eventually(fault.hits)
        await office.confirm(task)
        assert (await office.claimed())["jobId"] == task["caseId"]
        assert await team.cards("lin", task) == []

    await team.card("lin", task, "【已处理】")
    assert len(await team.cards("lin", task)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("effect", [{"errcode": 60140}, {"errcode": -1, "times": 6}], ids=["refused", "busy"])
async def test_a_card_that_cannot_be_updated_is_followed_by_a_new_one(own_team, effect):
    team = own_team
    await team.company.admin.put(f"/api/users/{team.wu.id}/wecom-member", {"wecomMember": None})
    task = await team.office.review_task()
    await team.card("lin", task)

    async with team.fault("update", **effect):
        await end(team.lin, task)
        await team.card("lin", task, "【已处理】")

    assert ["【已处理】" in card.text for card in await team.cards("lin", task)] == [False, True]


@pytest.mark.slow
async def test_a_site_that_takes_no_callbacks_gets_cards_without_buttons(own_team):
    await own_team.company.admin.patch("/api/settings", {"wecomToken": ""})
    task = await own_team.office.review_task()

    card = await own_team.card("lin", task)
    assert (card.card["card_type"], buttons(card)) == ("text_notice", [])
    await end(own_team.lin, task)
    await own_team.card("lin", task, "【已处理】")


@pytest.mark.slow
async def test_messages_past_a_members_quota_outwait_their_attempts_and_all_arrive(own_team, services):
    company = own_team.company
    app = WeComApp(company.corp_id, AGENT_ID, company.wecom_secret)
    for serial in range(29):
        await services.wecom.send_text(app, "lin", f"第 {serial} 条")
    async with await as_system(services, company) as tx:
        lin = await tx.get(User, UUID(own_team.lin.id))
        for reference in "abc":
            await notify(tx, [lin], Message(reference, "合同已完成", path="/h5", facts=[("供应商", "同一家")]), lin)

    async def endings():
        states = [each["status"] for each in (await company.admin.get("/api/deliveries"))["items"]]
        return not {"PENDING", "SENDING"} & set(states) and states

    assert await eventually(endings, seconds=240) == ["SENT"] * 3
    assert len(await company.sandbox.messages(company.corp_id, "lin")) == 32


@pytest.mark.slow
async def test_the_stand_ins_chat_shows_cards_that_can_be_tapped(own_team, open_page, stand_ins):
    task, _ = await failure_for_ops(own_team.office)
    await own_team.card("gao", task)
    page = await open_page(base_url=stand_ins.url)

    await page.goto(f"/wecom/?corp_id={own_team.company.corp_id}&member=gao")
    assert await page.get_by_alt_text("缩略图").evaluate("image => image.naturalWidth") == 360
    await page.get_by_label("更多操作").click()
    await button(page, "重新执行当前节点").click()

    await expect(page.locator(".template-card").first).to_contain_text("【已处理】")
    assert (await own_team.office.claimed())["attemptNo"] == 2
