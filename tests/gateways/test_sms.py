from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from gateways.errors import OutcomeUnknown, Rejected, Unavailable
from gateways.sms import AccessKey, Sms, authorization
from sandbox.channels.sms import SmsAccount
from sandbox.control import Fault

PHONE = "13800000001"
MESSAGE = {"phone": PHONE, "sign_name": "流转", "template": "SMS_1", "variables": {"name": "甲"}, "out_id": "ours"}


@pytest.fixture
async def key(control):
    key = AccessKey(uuid4().hex, uuid4().hex)
    templates = {"SMS_1": "${name}，您好", "SMS_2": "再见"}
    account = SmsAccount(key_id=key.id, secret=key.secret, sign_name="流转", templates=templates)
    await control.channels.register_sms_account(account)
    return key


@pytest.fixture
def sms(http, stand_ins):
    return Sms(http, stand_ins.sms_url)


def test_the_signature_is_that_of_the_vendors_worked_example():
    query = {"RegionId": "cn-shanghai", "ImageId": "win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd"}
    headers = {
        "x-acs-version": "2014-05-26",
        "host": "ecs.cn-shanghai.aliyuncs.com",
        "x-acs-action": "RunInstances",
        "x-acs-date": "2023-10-26T10:22:32Z",
        "x-acs-signature-nonce": "3156853299f313e23d1673dc12e1703d",
        "x-acs-content-sha256": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    }

    signed = authorization(AccessKey("YourAccessKeyId", "YourAccessKeySecret"), query, headers)

    assert signed.endswith(",Signature=06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0")


async def test_a_name_stays_text_in_the_signed_query(sms, key, control):
    name = 'A+B &x=1 "*~/%20" 𠮷'

    assert await sms.send(key, **MESSAGE | {"variables": {"name": name}})

    assert [text.text for text in await control.channels.parcels("sms", key.id)] == [f"【流转】{name}，您好"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"phone": "123"}, "手机号"),
        ({"sign_name": "别家"}, "签名"),
        ({"template": "SMS_9"}, "模板不存在"),
        ({"variables": {}}, "变量"),
        ({"variables": {"name": "https://example.com"}}, "网址"),
    ],
)
async def test_a_refusal_names_its_cause(sms, key, change, words):
    with pytest.raises(Rejected, match=words):
        await sms.send(key, **MESSAGE | change)


async def test_a_wrong_key_is_refused(sms, key):
    for wrong in (replace(key, secret="wrong"), replace(key, id="wrong")):
        with pytest.raises(Rejected, match="AccessKey"):
            await sms.send(wrong, **MESSAGE)


@pytest.mark.parametrize(
    ("effect", "error"),
    [
        ({"code": "isp.SYSTEM_ERROR"}, Unavailable),
        ({"code": "Throttling.User", "status": 400}, Unavailable),
        ({"code": "isv.OUT_OF_SERVICE"}, Rejected),
        ({"code": "InternalError", "status": 500}, OutcomeUnknown),
        ({"status": 502}, OutcomeUnknown),
        ({"drop": True}, OutcomeUnknown),
    ],
)
async def test_a_failure_says_what_may_be_done_next(sms, key, control, effect, error):
    async with control.fault(Fault(system="sms", operation="send", corp_id=key.id, **effect)):
        with pytest.raises(error):
            await sms.send(key, **MESSAGE)


async def test_a_number_gets_fifty_a_day_and_the_record_is_read_past_its_first_page_and_day(sms, key):
    for serial in range(50):
        await sms.send(key, **MESSAGE | {"out_id": str(serial)})
    with pytest.raises(Rejected, match="上限"):
        await sms.send(key, **MESSAGE)
    await sms.send(key, **MESSAGE | {"template": "SMS_2", "out_id": "last"})

    span = datetime.now(UTC) - timedelta(days=1), datetime.now(UTC)
    assert (await sms.report(key, PHONE, "last", *span)).success is True
    assert await sms.report(key, PHONE, "ours", *span) is None
