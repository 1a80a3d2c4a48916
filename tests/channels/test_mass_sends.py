from uuid import uuid4

import pytest
from playwright.async_api import expect

from domain.notifications.rules import Channel
from sandbox.client import eventually

PDF = ("对账单.pdf", b"%PDF-1.7 statement")


async def queue(post, channel=Channel.CUSTOMER):
    """To a new contact, who is then the member's only one."""
    contact = ("wm" if channel is Channel.CUSTOMER else "wr") + uuid4().hex
    await post.company.sandbox.channels.set_contacts(post.company.corp_id, "lin", contact)
    return contact, await post.queue(channel, contact, [PDF], sender="lin")


async def test_it_awaits_staff_until_the_vendor_says_that_the_member_sent_it(post, open_page, stand_ins):
    company = post.company
    group, delivery_id = await queue(post, Channel.CUSTOMER_GROUP)
    await post.until(delivery_id, "AWAITING_STAFF")
    first_look = (await post.row(delivery_id)).look_at

    async def looked():
        return (await post.row(delivery_id)).look_at > first_look

    await company.admin.post(f"/api/deliveries/{delivery_id}/look-up")
    await eventually(looked)
    assert (await post.row(delivery_id)).state == "AWAITING_STAFF"

    phone = await open_page(base_url=stand_ins.url)
    await phone.goto("/channels/mass_send")
    await phone.locator("article", has_text=group).get_by_role("button").click()
    await expect(phone.locator("article", has_text=group)).to_contain_text("已送达")
    await company.admin.post(f"/api/deliveries/{delivery_id}/look-up")

    await post.until(delivery_id, "SENT")
    [task] = await company.mass_sends(group)
    assert [(file.name, file.content) for file in task.files] == [PDF]


async def test_a_stranger_or_a_customer_who_has_left_is_a_failure_with_its_reason(eager_post):
    post, company = eager_post, eager_post.company
    stranger = await post.queue(Channel.CUSTOMER, "wm-stranger", sender="lin")
    assert "不存在" in (await post.until(stranger, "FAILED"))["failure"]

    async with post.fault("wecom", "mass_result", company.corp_id, errcode=41063):
        customer, delivery_id = await queue(post)
        [task] = await eventually(lambda: company.mass_sends(customer))
        await company.sandbox.channels.set_contacts(company.corp_id, "lin")
        await company.sandbox.channels.confirm(task)
        assert "好友" in (await post.until(delivery_id, "FAILED"))["failure"]


@pytest.mark.slow
async def test_staff_are_chased_and_at_last_the_task_is_stopped(new_post):
    post = await new_post(staffRemindMinutes=0.01, staffWaitMinutes=0.15)
    customer, delivery_id = await queue(post)

    assert "一直没有确认" in (await post.until(delivery_id, "FAILED"))["failure"]

    [task] = await post.company.mass_sends(customer)
    assert (task.fate, task.reminders > 0) == ("stopped", True)
    [alert] = (await post.company.admin.get("/api/notifications"))["items"]
    assert alert["path"].endswith(delivery_id)
    await post.company.until_completed(f"delivery/{delivery_id}")


@pytest.mark.slow
async def test_an_unanswered_call_is_looked_up_and_makes_no_second_task(eager_post):
    post, company = eager_post, eager_post.company
    async with post.fault("wecom", "mass_send", company.corp_id, drop=True):
        customer, delivery_id = await queue(post)
        await post.until(delivery_id, "AWAITING_STAFF")

    [task] = await company.mass_sends(customer)
    await company.sandbox.channels.confirm(task)
    await post.until(delivery_id, "SENT")
