import json
from uuid import uuid4

import httpx
import pytest
from bs4 import BeautifulSoup


class Caller:
    def __init__(self, http, corp_id, token):
        self.http, self.corp_id, self.token = http, corp_id, token

    async def send(self, ascii_only=False, **change):
        message = {"touser": "amy", "agentid": 7, "msgtype": "text", "text": {"content": "你好"}} | change
        return await self._post("message/send", {}, content=json.dumps(message, ensure_ascii=ascii_only))

    async def upload(self, name, content):
        return await self._post("media/upload", {"type": "file"}, files={"media": (name, content)})

    async def _post(self, path, query, **body):
        return (await self.http.post(f"cgi-bin/{path}", params={"access_token": self.token, **query}, **body)).json()


@pytest.fixture
async def caller(stand_ins, control):
    corp_id = uuid4().hex
    await control.register_app(corp_id, 7, "secret", ["Amy"])
    async with httpx.AsyncClient(base_url=stand_ins.wecom_url, trust_env=False, timeout=60) as http:
        reply = await http.get("cgi-bin/gettoken", params={"corpid": corp_id, "corpsecret": "secret"})
        yield Caller(http, corp_id, reply.json()["access_token"])


@pytest.mark.parametrize(
    ("change", "errcode"),
    [
        ({"touser": "nobody"}, 81013),
        ({"agentid": 8}, 40056),
        ({"msgtype": "poem"}, 40008),
        ({"text": {"content": ""}}, 44004),
        ({"msgtype": "file", "file": {"media_id": "unknown"}}, 40007),
        ({"ascii_only": True}, 40033),
        ({"enable_duplicate_check": 1, "duplicate_check_interval": 14401}, 40058),
    ],
)
async def test_a_bad_send_gets_its_errcode(caller, control, change, errcode):
    assert (await caller.send(**change))["errcode"] == errcode
    assert await control.messages(caller.corp_id) == []


@pytest.mark.parametrize(("revoked", "errcode"), [(False, 42001), (True, 40014)])
async def test_an_ended_token_is_refused(caller, control, revoked, errcode):
    await control.end_tokens(caller.corp_id, revoked=revoked)

    assert (await caller.send())["errcode"] == errcode


async def test_a_partial_failure_has_errcode_zero(caller, control):
    reply = await caller.send(touser="AMY|Bob|Cy")

    assert (reply["errcode"], reply["invaliduser"]) == (0, "bob|cy")
    assert [message.member for message in await control.messages(caller.corp_id)] == ["amy"]


@pytest.mark.parametrize(("check", "delivered"), [(0, 2), (1, 1)])
async def test_a_repeat_is_dropped_only_on_request(caller, control, check, delivered):
    for _ in range(2):
        await caller.send(enable_duplicate_check=check)

    assert len(await control.messages(caller.corp_id)) == delivered
    assert await control.request_count(caller.corp_id) == 2


async def test_excess_messages_and_bytes_are_lost_without_a_word(caller, control):
    replies = [await caller.send(text={"content": "x" * 3000}) for _ in range(31)]

    assert {reply["errcode"] for reply in replies} == {0}
    assert [message.text for message in await control.messages(caller.corp_id)] == ["x" * 2048] * 30


async def test_a_file_must_exceed_five_bytes(caller):
    assert [(await caller.upload("a.txt", b"x" * size))["errcode"] for size in (5, 6)] == [40006, 0]


async def test_the_chat_offers_links_and_files_and_shows_other_markup_as_text(caller, stand_ins):
    await caller.send(text={"content": "<b>请处理</b>：http://127.0.0.1/h5/tasks/1?a=1&b=2。"})
    media_id = (await caller.upload("对账单.pdf", b"%PDF-\xff\x00"))["media_id"]
    await caller.send(msgtype="file", file={"media_id": media_id})

    chat = await caller.http.get("/", params={"corp_id": caller.corp_id, "member": "amy"})
    text, file = BeautifulSoup(chat.text, "html.parser").select(".bubble")
    assert text.get_text().startswith("<b>请处理</b>")
    assert text.a["href"] == "http://127.0.0.1/h5/tasks/1?a=1&b=2"
    assert file.a.get_text() == "对账单.pdf"
    assert (await caller.http.get(stand_ins.url + file.a["href"])).content == b"%PDF-\xff\x00"
