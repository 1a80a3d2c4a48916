import socket
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import httpx
import pytest

from gateways.errors import OutcomeUnknown, Rejected, Unavailable
from gateways.yingdao import MAX_FILE_BYTES, Key, Start, Yingdao
from sandbox.control import Fault
from tests.support.yingdao import new_enterprise


@pytest.fixture
async def vendor(control):
    return await new_enterprise(control)


@pytest.fixture
def key(vendor):
    return Key(vendor.enterprise.access_key_id, vendor.enterprise.access_key_secret)


@pytest.fixture
def job(vendor):
    names = vendor.enterprise.app_uuid, vendor.enterprise.account_name, None
    return Start(uuid4(), *names, texts={"jobNo": "CG1"}, files={}, limit=timedelta(seconds=1))


@pytest.fixture
def yingdao(http, stand_ins):
    return Yingdao(http, stand_ins.yingdao_url)


def answering(status, **body):
    def answer(request):
        if "token" in request.url.path:
            assert "hush" not in str(request.url)
            return httpx.Response(200, json={"code": 200, "data": {"accessToken": "t", "expiresIn": 7200}})
        return httpx.Response(status, **body)

    return Yingdao(httpx.AsyncClient(transport=httpx.MockTransport(answer)), "http://127.0.0.1")


async def test_a_job_is_started_with_its_files_stopped_and_read_across_an_ended_token(yingdao, vendor, key, job):
    files = {"assignment": await yingdao.upload(key, "assignment.txt", "合同".encode())}
    job_uuid = await yingdao.start(key, replace(job, files=files, account_name=None, group_uuid="group"))
    [started] = await vendor.jobs()
    assert (started.texts, started.files) == ({"jobNo": "CG1"}, {"assignment": "合同".encode()})

    await vendor.register()
    await yingdao.stop(key, job_uuid)
    assert not (await yingdao.query(key, job_uuid)).ended
    await vendor.move(started, "stopped", outputs={"result": "{}"}, remark="手动停止", screenshot=b"picture")

    status = await yingdao.query(key, job_uuid)
    assert (status.ended, status.outputs, status.remark) == (True, {"result": "{}"}, "手动停止")
    assert await yingdao.screenshot(status.screenshot_url) == b"picture"
    assert await yingdao.screenshot("not an address") is None


async def test_a_start_whose_answer_was_lost_is_unknown_and_its_repeat_finds_the_same_job(
    yingdao, vendor, control, key, job
):
    await control.inject(Fault(system="yingdao", operation="start", corp_id=key.id, drop=True))

    with pytest.raises(OutcomeUnknown):
        await yingdao.start(key, job)

    assert [await yingdao.start(key, job)] == [each.job_uuid for each in await vendor.jobs()]


async def test_what_cannot_succeed_is_rejected_with_its_cause(yingdao, vendor, key, job):
    with pytest.raises(Rejected, match="accessKeySecret 不正确"):
        await yingdao.check(Key(key.id, "another"))
    with pytest.raises(Rejected, match="应用不存在"):
        await yingdao.start(key, replace(job, app_uuid="another"))
    with pytest.raises(Rejected, match="10 MB"):
        await yingdao.upload(key, "workbook.xlsx", bytes(MAX_FILE_BYTES + 1))
    assert await vendor.jobs() == []


async def test_a_start_that_reached_nobody_is_known_not_to_have_happened(http, key, job):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable):
            await Yingdao(http, f"http://127.0.0.1:{closed.getsockname()[1]}").start(key, job)


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (429, {"text": ""}, Unavailable),
        (200, {"json": {"code": 429}}, Unavailable),
        (401, {"text": ""}, Rejected),
        (400, {"json": {"code": 400, "msg": "参数错误"}}, Rejected),
        (502, {"text": "<html>"}, OutcomeUnknown),
        (200, {"json": {"code": 500}}, OutcomeUnknown),
        (200, {"json": {"code": 200, "success": False, "data": {"jobUuid": "j"}}}, OutcomeUnknown),
        (200, {"json": {"code": 200, "data": None}}, OutcomeUnknown),
        (200, {"json": [1]}, OutcomeUnknown),
    ],
)
async def test_a_failure_is_read_from_the_status_or_the_envelope(job, status, body, expected):
    with pytest.raises(expected):
        await answering(status, **body).start(Key("id", "hush"), job)


async def test_a_status_that_is_new_to_us_is_not_an_end():
    yingdao = answering(200, json={"code": 200, "data": {"status": "paused"}})

    assert not (await yingdao.query(Key("id", "hush"), "j")).ended
