import asyncio
from itertools import count
from uuid import uuid4

import pytest

from domain.core.signing import SHORT_LINKS, new_link_key
from domain.notifications.rules import Channel
from domain.notifications.sms_purposes import SmsPurpose
from sandbox.client import eventually

PDF = ("对账单.pdf", b"%PDF-1.7 statement")
PHONES = (f"1370{serial:07d}" for serial in count())
VARIABLES = {"name": "甲" * 40, "period": "2026年1月", "amount": "1234.50", "number": "unused"}


async def text_to(post, fate="arrived", **content):
    phone = next(PHONES)
    await post.company.sandbox.channels.set_phone(phone, fate)
    content = {"purpose": SmsPurpose.STATEMENT, "variables": VARIABLES, "path": SHORT_LINKS + new_link_key()} | content
    return phone, await post.queue(Channel.SMS, phone, **content)


async def test_an_sms_is_its_template_with_a_signed_link_and_is_sent_only_by_its_receipt(post, stack):
    phone, delivery_id = await text_to(post, "waiting")
    await post.until(delivery_id, "AWAITING_RECEIPT")

    await post.company.sandbox.channels.set_phone(phone, "arrived")

    await post.until(delivery_id, "SENT")
    await post.company.until_completed(f"delivery/{delivery_id}")
    [text] = await post.company.texts(phone)
    words, _, token = text.text.rpartition(stack.settings.base_url + SHORT_LINKS)
    assert words == f"【流转】{'甲' * 34}…，您2026年1月的对账单已出，期末应收1234.50元。查看并确认："
    assert SHORT_LINKS + post.services.signer.link_key(token) == (await post.row(delivery_id)).path


async def test_receipts_need_their_own_tenants_secret_and_may_repeat_or_be_anothers(post, eager_post):
    _, delivery_id = await text_to(post, "waiting")
    await post.until(delivery_id, "AWAITING_RECEIPT")
    ours, theirs = [(await each.company.admin.get("/api/channels/sms"))["receiptsUrl"] for each in (post, eager_post)]
    failed = {"out_id": delivery_id.replace("-", ""), "success": False, "err_code": "MK:0005"}
    others = [{"out_id": "x", "success": True}, {"out_id": uuid4().hex, "success": True}, {"success": True}]

    async def push(url, *receipts):
        return await post.company.anonymous.request("POST", url, json=receipts)

    assert (await push(ours[:-32] + theirs[-32:], failed)).status_code == 401
    assert (await push(theirs, failed)).json()["code"] == 0
    assert (await post.row(delivery_id)).state == "AWAITING_RECEIPT"

    assert (await push(ours, *others, failed, failed, failed | {"success": True})).json()["code"] == 0
    assert "MK:0005" in (await post.until(delivery_id, "FAILED"))["failure"]


async def test_with_no_receipts_the_outcome_is_looked_up(eager_post):
    (_, arriving), (_, failing) = await text_to(eager_post), await text_to(eager_post, "unreachable")

    await eager_post.until(arriving, "SENT")
    assert "未能送达" in (await eager_post.until(failing, "FAILED"))["failure"]


async def test_a_template_that_needs_more_than_the_message_has_sends_nothing(post):
    phone, delivery_id = await text_to(post, path=None)

    assert "${link}" in (await post.until(delivery_id, "FAILED"))["failure"]
    assert await post.company.texts(phone) == []


async def test_a_receipt_may_overtake_the_answer_to_the_call(post):
    async with post.fault("sms", "send", post.company.sms_key_id, hold="after") as held:
        phone, delivery_id = await text_to(post, "waiting")
        await held.wait_until_held()
        await post.company.sandbox.channels.set_phone(phone, "arrived")

    await post.company.until_completed(f"delivery/{delivery_id}")
    await post.until(delivery_id, "SENT")


@pytest.mark.slow
async def test_after_no_answer_an_sms_is_sent_again_only_if_the_vendor_has_no_record_of_it(eager_post):
    post, sent = eager_post, []
    for effect in ({"drop": True}, {"status": 502}):
        async with post.fault("sms", "send", post.company.sms_key_id, **effect) as fault:
            sent.append(await text_to(post))
            await eventually(fault.hits)

    for phone, delivery_id in sent:
        await post.until(delivery_id, "SENT")
        assert len(await post.company.texts(phone)) == 1


async def test_an_sms_with_no_receipt_ends_as_unknown_and_a_late_one_still_counts(new_post):
    post = await new_post(receiptMinutes=0.005)
    phone, delivery_id = await text_to(post, "waiting")
    assert "回执" in (await post.until(delivery_id, "UNKNOWN"))["failure"]

    await post.company.sandbox.channels.set_phone(phone, "arrived")

    assert (await post.until(delivery_id, "SENT"))["failure"] is None


async def test_a_mail_is_retried_when_the_server_is_busy_but_not_when_it_may_have_gone(post):
    company = post.company
    async with post.fault("smtp", "send", company.mail_login, status=451):
        await post.until(await post.queue(Channel.EMAIL, "busy@example.com", [PDF], path="/h5"), "SENT")
    async with post.fault("smtp", "send", company.mail_login, drop=True):
        await post.until(await post.queue(Channel.EMAIL, "dropped@example.com"), "UNKNOWN")

    [mail] = await company.mails("busy@example.com")
    assert (mail.subject, mail.files[0].content, mail.text.endswith("/h5")) == ("对账单", PDF[1], True)
    assert len(await company.mails("dropped@example.com")) == 1


async def test_mail_past_the_providers_limit_waits(new_post):
    post = await new_post()
    await post.company.connect_smtp(perMinute=1)
    queued = [await post.queue(Channel.EMAIL, "buyer@example.com") for _ in range(2)]

    async def one_waits():
        rows = await asyncio.gather(*map(post.row, queued))
        return {(row.state, row.failure) for row in rows} == {
            ("SENT", None),
            ("PENDING", "每分钟最多发 1 封邮件，正在排队"),
        }

    await eventually(one_waits)
