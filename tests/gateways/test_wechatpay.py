import asyncio
import hashlib
from datetime import UTC, datetime, timedelta
from io import BytesIO

import httpx
import pytest

from gateways.calls import deadline_in
from gateways.errors import OutcomeUnknown, Rejected, Unavailable
from gateways.wechat import App, CodeSpent, WeChat
from gateways.wechatpay import (
    AlreadyPaid,
    BillDamaged,
    Credentials,
    FundsShort,
    NewOrder,
    NotAllowed,
    NotReady,
    OrderClosed,
    Receiver,
    Unverified,
    WeChatPay,
    bills,
    keyring,
    wire,
)
from gateways.wechatpay.errors import refusal
from gateways.wechatpay.keys import Sealed
from sandbox.books import CHINA
from sandbox.wechatpay.control import NO_WAITS

# Callbacks are dropped, so nothing is ever sent here.
NOTIFY_URL = "https://pay.example/callbacks"
ORDER = NewOrder("ORDER|1*", 100_00, "上门维修")
WAGE = {"amount": 80_00, "remark": "维修报酬", "job": "维修师傅"}


@pytest.fixture
def connect(http, stand_ins, control):
    async def connected(mode="public_key", *, over=http, wrong=(), **terms):
        merchant = await control.wechatpay.open_merchant(mode=mode, callbacks="drop", **NO_WAITS | terms)
        account = merchant.account
        keys = {"mchid": account.mch_id, "appid": account.app_id, "serial": account.serial_no}
        keys |= {"private_key": account.private_key, "api_v3_key": account.api_v3_key}
        keys["public_keys"] = () if mode == "certificate" else ((account.public_key_id, account.public_key),)
        gateway = WeChatPay(over, stand_ins.wechatpay_url)
        return gateway.client(Credentials(**keys | dict(wrong)), NOTIFY_URL), merchant

    return connected


async def paid(client, merchant, order=ORDER, **how):
    await client.native_order(order)
    return await merchant.pay(order.out_trade_no, **how)


def read(client, callback):
    return client.read_callback(callback.headers, callback.body, deadline_in(timedelta(minutes=1)))


def test_decryption_agrees_with_the_example_in_the_vendors_go_sdk():
    sealed = Sealed(
        ciphertext="FsdXzxryWfKwvLJKf8LG/ToRPTRh8RN9wROC",
        nonce="wCq51qZv4Yfg",
        associated_data="Dl56FrqWQJF1t9LtC3vEUsniZKvbqdR8",
    )

    assert sealed.open("testAPIv3Key0000") == b"Hello World"


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (500, "SYSTEM_ERROR", OutcomeUnknown),
        (503, "NOT_FOUND", OutcomeUnknown),
        (429, "FREQUENCY_LIMITED", OutcomeUnknown),
        (403, "RATELIMIT_EXCEEDED", OutcomeUnknown),
        (202, None, OutcomeUnknown),
        (404, None, OutcomeUnknown),
        (403, "NOT_ENOUGH", FundsShort),
        (401, "SIGN_ERROR", NotAllowed),
        (400, "PARAM_ERROR", Rejected),
    ],
)
def test_only_a_clear_refusal_says_that_a_write_was_not_done(status, code, kind):
    response = httpx.Response(status, json={"code": code}) if code else httpx.Response(status, text="<html>")

    assert type(refusal(response, OutcomeUnknown)) is kind


def test_a_refusal_keeps_its_words_but_no_account():
    said = {"code": "PARAM_ERROR", "message": "用户 oUpFMuAJOMpxb-Q6o 和 1900000109 超过200元"}

    assert refusal(httpx.Response(400, json=said), OutcomeUnknown).reason.endswith("：用户 … 和 … 超过200元")


@pytest.mark.parametrize("mode", ["public_key", "certificate", "switching"])
async def test_an_order_is_paid_told_and_refunded_in_each_key_mode(connect, mode):
    client, merchant = await connect(mode)
    number = ORDER.out_trade_no
    assert await client.find_order(number) is None
    assert await client.find_refund("R1") is None

    prepay_id = await client.jsapi_order(ORDER, merchant.openid())
    assert not (await client.find_order(number)).is_paid
    await merchant.invoke("getBrandWCPayRequest", client.jsapi_parameters(prepay_id))

    order = await client.find_order(number)
    assert (order.is_paid, order.total, order.openid) == (True, 100_00, merchant.openid())
    for _ in range(2):
        assert (await read(client, await merchant.callback(number))).subject == order
    with pytest.raises(AlreadyPaid):
        await client.close_order(number)

    await client.refund(number, "R1", refund=30_00, total=100_00, reason="多收" * 50)
    told = (await read(client, await merchant.callback("R1"))).subject
    assert (told.status, told.refund, told.mchid) == ("SUCCESS", 30_00, client.mchid)
    assert (await client.find_refund("R1")).refund_id == told.refund_id
    assert (await client.find_order(number)).is_paid


async def test_any_description_is_taken_and_a_closed_number_is_spent(connect):
    client, merchant = await connect()
    order = NewOrder("ORDER2", 1, '𠮷"田\n' + "长" * 200, datetime.now(UTC) + timedelta(hours=1))

    assert await client.native_order(order) == await client.native_order(order)
    await client.close_order("ORDER2")

    assert (await merchant.books()).orders[0].description == '□"田 ' + "长" * 39
    assert (await client.find_order("ORDER2")).is_closed
    with pytest.raises(OrderClosed):
        await client.native_order(order)


async def test_a_payment_is_shared_unfrozen_and_partly_taken_back(connect):
    client, merchant = await connect("certificate", share_wait_seconds=3600)
    payment = await paid(client, merchant, NewOrder("ORDER3", 100_00, "维修", profit_sharing=True))
    agent = [Receiver("MERCHANT_ID", "1900000109", 10_00, "代理分成")]
    await client.add_receiver("MERCHANT_ID", "1900000109", "某某代理有限公司")
    with pytest.raises(NotReady):
        await client.share(payment.id, "S1", agent)
    assert await client.find_sharing(payment.id, "S1") is None
    await merchant.set(share_wait_seconds=0)

    await client.share(payment.id, "S1", agent)
    [rest] = (await client.unfreeze(payment.id, "S2", "解冻")).receivers
    await client.return_share("S1", "B1", return_mchid="1900000109", amount=4_00, description="退款")

    [share] = (await client.find_sharing(payment.id, "S1")).receivers
    assert (share.result, share.amount, rest.account) == ("SUCCESS", 10_00, client.mchid)
    assert (await client.find_return("S1", "B1")).result == "SUCCESS"
    assert (await merchant.books()).net == 94_00


async def test_a_transfer_waits_for_its_payee_or_is_cancelled(connect):
    client, merchant = await connect()
    openid = merchant.openid("worker")
    assert await client.find_transfer("T1") is None

    waiting = await client.transfer("T1", openid=openid, name="王建国", **WAGE)
    given = {"mchId": client.mchid, "appId": client.appid, "package": waiting.package_info}
    await merchant.invoke("requestMerchantTransfer", given, "worker")
    await client.transfer("T2", openid=openid, **WAGE)
    await client.cancel_transfer("T2")

    told = (await read(client, await merchant.callback("T1"))).subject
    assert (told.state, told.transfer_amount, told.mchid) == ("SUCCESS", 80_00, client.mchid)
    assert (await client.find_transfer("T2")).state == "CANCELLED"
    assert (await merchant.books()).transfers[0].asked["user_name"] == "王建国"


async def test_a_wrongly_signed_reply_is_refused_and_the_same_request_repeated(connect, control):
    client, merchant = await connect("certificate")
    await control.inject(merchant.fault("certificates", signtest=True))
    await paid(client, merchant)

    await control.inject(merchant.fault("refund", signtest=True))
    assert (await client.refund(ORDER.out_trade_no, "R1", refund=1, total=100_00)).refund == 1
    await control.inject(merchant.fault("refund", signtest=True, times=3))
    with pytest.raises(OutcomeUnknown, match="SIGNTEST"):
        await client.refund(ORDER.out_trade_no, "R2", refund=2, total=100_00)

    assert await merchant.request_count("refund") == 5
    assert (await merchant.books()).refunded == 3


async def test_a_refusal_of_the_repeat_does_not_hide_that_the_first_try_was_acted_on(connect, control):
    client, merchant = await connect()
    await control.inject(merchant.fault("transfer", signtest=True))
    await control.inject(merchant.fault("transfer", code="NO_AUTH", status=403))

    with pytest.raises(OutcomeUnknown, match="NO_AUTH"):
        await client.transfer("T1", openid=merchant.openid(), **WAGE)

    assert await client.find_transfer("T1")


async def test_a_lost_answer_leaves_a_write_unknown_and_a_query_unanswered(connect, control, monkeypatch):
    client, merchant = await connect()
    await control.inject(merchant.fault("transfer", drop=True))
    with pytest.raises(OutcomeUnknown):
        await client.transfer("T1", openid=merchant.openid(), **WAGE)

    async with control.fault(merchant.fault("query_transfer", hold="before")):
        monkeypatch.setattr(wire, "CALL_TIMEOUT", timedelta(seconds=0.1))
        with pytest.raises(Unavailable):
            await client.find_transfer("T1")


@pytest.mark.parametrize(
    ("mode", "wrong", "cause"),
    [
        ("public_key", {"serial": "5A" * 20}, "商户 API 证书"),
        ("public_key", {"public_keys": ()}, "请填写微信支付公钥"),
        ("certificate", {"api_v3_key": "0" * 32}, "APIv3 密钥"),
    ],
)
async def test_wrong_keys_are_named_and_never_pass_for_a_missing_order(connect, mode, wrong, cause):
    client, merchant = await connect(mode, wrong=wrong)

    for call in (client.find_order("ORDER1"), client.native_order(ORDER)):
        with pytest.raises(NotAllowed, match=cause):
            await call
    assert (await merchant.books()).orders == []


async def test_a_callback_that_wechat_pay_did_not_just_send_is_refused(connect):
    client, merchant = await connect()
    await paid(client, merchant)
    genuine = await merchant.callback(ORDER.out_trade_no)
    refused = {
        "STALE": await merchant.callback(ORDER.out_trade_no, seconds_ago=301),
        "SIGNTEST": await merchant.callback(ORDER.out_trade_no, forged="signtest"),
        "BAD_SIGNATURE": await merchant.callback(ORDER.out_trade_no, forged="wrong_key"),
        "UNDECRYPTABLE": await merchant.callback(ORDER.out_trade_no, forged="wrong_api_key"),
        "UNKNOWN_KEY": await merchant.callback(ORDER.out_trade_no, forged="unknown_serial"),
        "BAD_SIG": genuine.model_copy(update={"body": genuine.body + b" "}),
        "UNSIGNED": genuine.model_copy(update={"headers": genuine.headers | {"Wechatpay-Timestamp": "昨天"}}),
    }

    for cause, callback in refused.items():
        with pytest.raises(Unverified, match=cause):
            await read(client, callback)


async def test_a_new_certificate_is_fetched_but_forged_callbacks_cause_one_fetch_at_most(connect):
    client, merchant = await connect("certificate")
    await asyncio.gather(*(client.native_order(ORDER) for _ in range(5)))
    assert await merchant.request_count("certificates") == 1

    await merchant.set(certificates=2)
    renewed = await merchant.callback(ORDER.out_trade_no)
    assert all(event.subject.is_paid for event in await asyncio.gather(*(read(client, renewed) for _ in range(5))))
    for _ in range(3):
        with pytest.raises(Unverified):
            await read(client, await merchant.callback(ORDER.out_trade_no, forged="unknown_serial"))
    assert await merchant.request_count("certificates") == 2

    await merchant.set(certificates=3)
    assert await client.find_order(ORDER.out_trade_no)


async def test_old_certificates_are_refreshed_and_outlast_a_failed_refresh(connect, control, monkeypatch):
    client, merchant = await connect("certificate")
    monkeypatch.setattr(keyring, "REFRESH_AFTER", timedelta(0))
    await client.native_order(ORDER)

    async with control.fault(merchant.fault("certificates", status=500, times=9)) as fault:
        assert await client.find_order(ORDER.out_trade_no)
        assert await fault.hits() == 1


async def test_a_bill_is_unzipped_and_checked(connect, control, monkeypatch):
    client, merchant = await connect()
    yesterday = datetime.now(CHINA) - timedelta(days=1)
    day = yesterday.date()
    assert await client.download_bill(day, BytesIO()) is None
    with pytest.raises(NotReady):
        await client.download_bill(day + timedelta(days=2), BytesIO())

    await paid(client, merchant, at=yesterday)
    large, saved = await merchant.bill(day) * 4000, BytesIO()
    await merchant.replace_bill(day, large)
    assert await client.download_bill(day, saved) == hashlib.sha1(large).hexdigest()
    assert saved.getvalue() == large

    await control.inject(merchant.fault("download", code="INVALID_REQUEST"))
    with pytest.raises(Unavailable):
        await client.download_bill(day, BytesIO())
    await merchant.replace_bill(day, large[:-1], hashlib.sha1(large).hexdigest())
    with pytest.raises(BillDamaged):
        await client.download_bill(day, BytesIO())
    monkeypatch.setattr(bills, "MAX_BYTES", 1000)
    with pytest.raises(Rejected, match="TOO_LARGE"):
        await client.download_bill(day, BytesIO())


async def test_a_bill_on_a_foreign_host_is_not_fetched(connect):
    async def rename_host(request):
        """The stand-in builds its addresses from this header."""
        request.headers["host"] = "elsewhere.invalid"

    async with httpx.AsyncClient(trust_env=False, event_hooks={"request": [rename_host]}) as http:
        client, merchant = await connect(over=http)
        day = datetime.now(CHINA).date() - timedelta(days=1)
        await merchant.replace_bill(day, b"bill")

        with pytest.raises(Rejected, match="FOREIGN_BILL"):
            await client.download_bill(day, BytesIO())

    assert await merchant.request_count("download") == 0


async def test_signing_in_gives_the_openid_once(connect, http, stand_ins):
    _, merchant = await connect()
    wechat = WeChat(http, stand_ins.wechat_url, stand_ins.wechat_url)
    app = App(merchant.account.app_id, merchant.account.app_secret)

    back = httpx.URL(await merchant.sign_in(wechat.sign_in_url(app.id, f"{stand_ins.url}/?a=1&b=2", "abc")))

    assert (back.params["b"], back.params["state"]) == ("2", "abc")
    with pytest.raises(Rejected, match="AppSecret"):
        await wechat.openid(App(app.id, "wrong"), back.params["code"])
    assert await wechat.openid(app, back.params["code"]) == merchant.openid()
    with pytest.raises(CodeSpent):
        await wechat.openid(app, back.params["code"])
