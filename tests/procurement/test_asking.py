"""Who is asked when a bot's node is held up, in which words, and what they may do about it."""

import itertools

import pytest

from domain.core.actor import Role
from domain.procurement.rules import questions, words
from domain.procurement.rules.contract import ContractType
from domain.procurement.rules.nodes import BOT_NODES, TASK_ROLES, BotError, Errand, JobState, Node, nodes_of
from sandbox.client import Refused, eventually
from sandbox.demo.procurement import set_mapping
from tests.support.procurement import actions_on, messages_of, task_about


def actions_of(task):
    return [choice["action"] for choice in task["form"]["choices"]]


def field_of(task, name):
    return next(field for field in task["form"]["fields"] if field["name"] == name)


def test_every_error_has_a_cause_and_advice_and_no_number_stands_for_an_approval():
    for error, node, errand, role in itertools.product(BotError, BOT_NODES, Errand, TASK_ROLES):
        question = questions.about(error, node, errand, role)
        actions = [choice.action for choice in question.choices]
        assert error.value not in question.cause + question.advice
        assert "请" in question.advice
        assert len(actions) == len(set(actions)) > 0
        if error is BotError.NOT_APPROVED:
            assert "adopt" not in actions
        if role in (Role.OPS, Role.QUALITY):
            assert all(choice.own_fields for choice in question.choices if choice.takes_fields)


def test_every_state_of_every_node_is_put_in_words():
    for kind, state in itertools.product(ContractType, JobState):
        for node in nodes_of(kind):
            assert words.standing(state, node, kind).endswith("。")
    assert words.standing(JobState.RUNNING, Node.REBATE_CHECK, ContractType.ANNUAL) == (
        "正在核对返利中心的结果，通常约 2 分钟。下一步：归档。"
    )


@pytest.mark.slow
async def test_missing_quality_data_goes_to_quality_who_confirm_once_and_the_planner_hears_of_milestones(
    office, company
):
    quality = await company.hire("quality", "QUALITY")
    job_id = await office.job_for_bots(contractNo="QY-CG-2026-0001")
    work = await office.started_at("M5_ORDER")
    await office.report(work, "fail", errorCode="QUALITY_DATA_MISSING", message="阿莫西林缺少批准文号")

    task = await task_about(quality, job_id)
    assert "质管基础资料不全" in task["reason"]
    assert "阿莫西林缺少批准文号" in task["reason"]
    assert task["form"]["fields"] == []
    with pytest.raises(Refused, match="40301"):
        await quality.submit(task, "confirm", contractNo="X")
    receipt = await quality.submit(task, "confirm")

    assert receipt["outcome"] == "已受理，请不要重复提交。"
    assert "通常约 5 分钟" in receipt["expect"]
    assert await quality.submit(task, "confirm") == receipt
    assert (await actions_on(company, job_id)).count("retry") == 1
    again = await office.done(documentNo="PO-7")
    assert (again["nodeCode"], again["attemptNo"], again["reference"]) == ("M5_ORDER", 2, work["reference"])
    await office.done(documentNo="RN-7")
    await company.until_completed(f"contract/{job_id}")
    news = [each for each in await messages_of(office.planner) if each["title"].startswith("合同 QY-CG-2026-0001")]
    assert [each["title"].split(maxsplit=2)[2] for each in news] == [
        *("已审核通过", "已录入返利中心", "已生成 M5 订单", "已完成")
    ]
    assert "M5 订单：PO-7" in news[-1]["body"]
    assert news[-1]["path"] == f"/h5/contracts/{job_id}"


async def test_a_task_follows_the_role_table_and_passed_to_another_role_has_that_roles_fields(office, company):
    buyer = await company.hire("buyer", "PURCHASING")
    await set_mapping(company, {"roles": [{"node": "CONTRACT_ENTRY", "error": "DATA_REJECTED", "role": "OPS"}]})
    job_id = await office.job_for_bots()
    await office.done("fail", errorCode="DATA_REJECTED", message="单价高于限价")
    first = await task_about(office.ops, job_id)
    assert "confirm" not in actions_of(first)
    with pytest.raises(Refused, match="不能转给"):
        await office.ops.post(f"/api/tasks/{first['id']}/reassign", {"role": "CLERK"})

    await office.ops.post(f"/api/tasks/{first['id']}/reassign", {"role": "PURCHASING", "note": "请看价格"})

    assert await office.ops.task_for(job_id) is None
    task = await task_about(buyer, job_id)
    assert "ops转来：请看价格" in task["reason"]
    line, *rest = field_of(task, "items")["value"]
    for forbidden in ({"contractNo": "X"}, {"supplierName": "别家"}, {"items": [line | {"name": "别的"}, *rest]}):
        with pytest.raises(Refused, match="40301"):
            await buyer.submit(task, "confirm", "改价", **forbidden)
    await buyer.submit(task, "confirm", "按限价", items=[line | {"unitPrice": "1.00"}, *rest])
    assert (await office.claimed())["input"]["items"][0]["unitPrice"] == "1.00"


@pytest.mark.slow
async def test_a_node_that_keeps_failing_is_shared_by_its_business_role_and_ops_who_still_cannot_edit(office, company):
    await company.configure(procurement={"retries": 0})
    buyer = await company.hire("buyer", "PURCHASING")
    job_id = await office.job_for_bots()
    await office.done("fail", errorCode="DATA_REJECTED")
    task = await task_about(buyer, job_id)
    assert await office.ops.task_for(job_id) is None

    await buyer.submit(task, "confirm")
    await office.done("fail", errorCode="DATA_REJECTED")

    shared = await task_about(office.ops, job_id)
    assert (shared["role"], shared["jointRole"], shared["form"]["fields"]) == ("PURCHASING", "OPS", [])
    assert (await buyer.task_for(job_id))["id"] == shared["id"]
    assert [message["path"] for message in await messages_of(office.ops)] == [f"/h5/tasks/{shared['id']}"]
    with pytest.raises(Refused, match="40301"):
        await office.ops.submit(shared, "retry", supplierCode="X")
    await office.ops.submit(shared, "retry")
    assert (await eventually(lambda: office.claim(5)))["attemptNo"] == 3
