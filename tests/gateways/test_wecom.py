import asyncio
import traceback
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import httpx
import pytest
from redis.asyncio import Redis

from gateways import wecom as gateway
from gateways.errors import OutcomeUnknown, Rejected, Unavailable
from gateways.wecom import WeCom, WeComApp
from gateways.wecom_cards import Card
from sandbox.company import AGENT_ID
from sandbox.control import Fault

MEMBER = "ZhangMin"


@pytest.fixture
async def app(control):
    app = WeComApp(uuid4().hex, 1000002, uuid4().hex)
    await control.register_app(app.corp_id, app.agent_id, app.secret, [MEMBER, "other"])
    return app


@pytest.fixture
def wecom(http, stand_ins, cache):
    return WeCom(http, stand_ins.wecom_url, cache)


@pytest.fixture
def fault(control, app):
    return lambda operation, **effect: control.fault(
        Fault(system="wecom", operation=operation, corp_id=app.corp_id, **effect)
    )


@pytest.fixture
def received(control, app):
    async def texts():
        return [message.text for message in await control.messages(app.corp_id, MEMBER)]

    return texts


async def test_a_member_receives_text_and_a_file_once_however_often_they_are_sent(wecom, app, control):
    media_id = await wecom.upload_file(app, "对账单 2026-11.pdf", b"%PDF-\x00\xff")
    msgids = [
        (await wecom.send_text(app, MEMBER, "请查收\n对账单"), await wecom.send_file(app, MEMBER, media_id))
        for _ in range(2)
    ]

    text, file = await control.messages(app.corp_id)
    assert (text.text, file.file_name, file.content) == ("请查收\n对账单", "对账单 2026-11.pdf", b"%PDF-\x00\xff")
    assert msgids == [(text.msgid, file.msgid), ("", "")]
    assert await control.request_count(app.corp_id) == 4


async def test_a_card_arrives_once_and_each_code_updates_it_once(wecom, app, control, company):
    card = Card("待办", "http://127.0.0.1/h5", buttons=[("我来处理", "claim")], id=uuid4().hex)
    with pytest.raises(Rejected, match="WECOM_NO_CALLBACK"):
        await wecom.send_card(app, MEMBER, card)
    await company.connect_wecom(MEMBER)
    app = WeComApp(company.corp_id, AGENT_ID, company.wecom_secret)

    code, *repeats = [await wecom.send_card(app, MEMBER, each) for each in (card, card, replace(card, title="另一条"))]
    await wecom.update_card(app, MEMBER, code, replace(card, title="已处理", buttons=[]))
    with pytest.raises(Rejected, match="60140"):
        await wecom.update_card(app, MEMBER, code, card)

    assert repeats == [None, None]
    assert [message.card["main_title"]["title"] for message in await control.messages(app.corp_id)] == ["已处理"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('<A\nhref="http://127.0.0.1/">点此</a>', '＜A\nhref="http://127.0.0.1/">点此＜/a>'),
        ("血压<90，C:\\users\x07", "血压<90，C:\\users "),
        ("x" * 2048, "x" * 2048),
        ("汉" * 683, "汉" * 681 + "…"),
        ("汉" * 700 + "\nhttp://127.0.0.1/t/1", "汉" * 674 + "…\nhttp://127.0.0.1/t/1"),
    ],
    ids=["markup", "plain signs", "at the limit", "over the limit", "link on the last line"],
)
async def test_text_stays_text_and_fits(wecom, app, received, text, shown):
    await wecom.send_text(app, MEMBER, text)

    assert await received() == [shown]


@pytest.mark.parametrize("member", ["", "@all", "@ALL", f"{MEMBER}|other", " @all", "stranger"])
async def test_anything_but_one_known_member_is_rejected(wecom, app, control, member):
    with pytest.raises(Rejected, match="WECOM_BAD_RECIPIENT"):
        await wecom.send_text(app, member, "你好")

    assert await control.messages(app.corp_id) == []


@pytest.mark.parametrize("size", [5, 20 * 1024 * 1024 + 1])
async def test_a_file_outside_the_limits_is_not_uploaded(wecom, app, control, size):
    with pytest.raises(Rejected, match="WECOM_FILE_SIZE"):
        await wecom.upload_file(app, "a.pdf", bytes(size))

    assert await control.request_count(app.corp_id, "upload") == 0


async def test_a_message_that_wecom_would_discard_is_put_off(wecom, app, received):
    for number in [*range(30), 0]:
        await wecom.send_text(app, MEMBER, str(number))
    with pytest.raises(Unavailable, match="WECOM_RATE_LIMITED"):
        await wecom.send_text(app, MEMBER.lower(), "30")

    assert len(await received()) == 30
    assert await wecom.send_text(app, "other", "30")


async def test_processes_and_tasks_share_one_token(wecom, app, control, http, stand_ins, cache):
    await asyncio.gather(*(wecom.send_text(app, MEMBER, str(number)) for number in range(5)))
    await WeCom(http, stand_ins.wecom_url, cache).send_text(app, MEMBER, "另一个进程")

    assert await control.request_count(app.corp_id, "gettoken") == 1


async def test_a_wrong_secret_does_not_borrow_the_cached_token(wecom, app):
    await wecom.send_text(app, MEMBER, "一")

    with pytest.raises(Rejected, match="WECOM_BAD_CREDENTIALS"):
        await wecom.send_text(WeComApp(app.corp_id, app.agent_id, "wrong"), MEMBER, "二")


@pytest.mark.parametrize("revoked", [False, True])
async def test_an_ended_token_is_replaced(wecom, app, control, received, revoked):
    await wecom.send_text(app, MEMBER, "一")
    await control.end_tokens(app.corp_id, revoked=revoked)
    await asyncio.gather(wecom.send_text(app, MEMBER, "二"), wecom.send_text(app, "other", "二"))

    assert await received() == ["一", "二"]
    assert await control.request_count(app.corp_id, "gettoken") == 2


async def test_a_token_is_refreshed_only_once(wecom, app, control, fault):
    async with fault("send", errcode=42001, times=9):
        with pytest.raises(Unavailable, match="WECOM_TOKEN_REFUSED"):
            await wecom.send_text(app, MEMBER, "你好")

    assert await control.request_count(app.corp_id) == 2


@pytest.mark.parametrize("silent", [False, True], ids=["refusing", "silent"])
async def test_sending_works_with_valkey_down(http, stand_ins, app, control, received, unused_socket, silent):
    if silent:
        unused_socket.listen()
    async with Redis(host="127.0.0.1", port=unused_socket.getsockname()[1]) as down:
        wecom = WeCom(http, stand_ins.wecom_url, down)
        for text in "一二":
            await wecom.send_text(app, MEMBER, text)

    assert await received() == ["一", "二"]
    assert await control.request_count(app.corp_id, "gettoken") == 1


@pytest.mark.parametrize(
    ("operation", "effect", "error", "delivered"),
    [
        ("send", {"errcode": -1}, Unavailable, 0),
        ("send", {"errcode": 45009}, Unavailable, 0),
        ("send", {"errcode": 45033}, Unavailable, 0),
        ("send", {"status": 429}, Unavailable, 0),
        ("send", {"errcode": 60020}, Rejected, 0),
        ("send", {"errcode": 48002}, Rejected, 0),
        ("send", {"status": 404}, Rejected, 0),
        ("send", {"status": 502}, OutcomeUnknown, 0),
        ("send", {"drop": True}, OutcomeUnknown, 1),
        ("gettoken", {"status": 502}, Unavailable, 0),
        ("gettoken", {"drop": True}, Unavailable, 0),
    ],
)
async def test_a_failure_says_what_may_be_done_next_and_nothing_private(
    wecom, app, fault, received, operation, effect, error, delivered
):
    async with fault(operation, **effect):
        with pytest.raises(error) as raised:
            await wecom.send_text(app, MEMBER, "你好")

    assert len(await received()) == delivered
    assert raised.value.__context__ is None
    told = "".join(traceback.format_exception_only(raised.value)) + repr(app)
    assert [word for word in (app.secret, MEMBER, "http:", "injected") if word in told] == []


@pytest.mark.parametrize(("operation", "error"), [("send", OutcomeUnknown), ("gettoken", Unavailable)])
async def test_a_call_that_is_never_answered_ends(wecom, app, fault, monkeypatch, operation, error):
    monkeypatch.setattr(gateway, "CALL_TIMEOUT", timedelta(seconds=2))

    async with fault(operation, hold="after"):
        with pytest.raises(error, match="WECOM_NO_ANSWER"):
            await wecom.send_text(app, MEMBER, "你好")


async def test_an_unanswered_upload_may_simply_be_repeated(wecom, app, fault):
    async with fault("upload", drop=True):
        with pytest.raises(Unavailable):
            await wecom.upload_file(app, "a.pdf", b"%PDF-1.7")


async def test_no_connection_means_not_sent(http, cache, app, unused_socket):
    wecom = WeCom(http, f"http://127.0.0.1:{unused_socket.getsockname()[1]}", cache)

    with pytest.raises(Unavailable, match="WECOM_UNREACHABLE"):
        await wecom.send_text(app, MEMBER, "你好")


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ('{"errcode": 0, "invaliduser": "zhangmin"}', Rejected),
        ('{"errcode": 0, "unlicenseduser": "zhangmin"}', Rejected),
        ("<html>ok</html>", OutcomeUnknown),
        ("{}", OutcomeUnknown),
    ],
)
async def test_status_200_alone_is_not_success(cache, app, answer, error):
    def respond(request):
        if request.url.path == "/cgi-bin/gettoken":
            return httpx.Response(200, json={"errcode": 0, "access_token": "token", "expires_in": 7200})
        return httpx.Response(200, text=answer)

    async with httpx.AsyncClient(transport=httpx.MockTransport(respond)) as http:
        with pytest.raises(error):
            await WeCom(http, "http://127.0.0.1", cache).send_text(app, MEMBER, "你好")
