import pytest

from domain.notifications.addresses import address_on
from domain.notifications.rules import Channel
from sandbox.client import eventually

PDF = ("对账单.pdf", b"%PDF-1.7 statement")
PNG = ("对账单.png", b"\x89PNG\r\n\x1a\n statement")


class Group:
    def __init__(self, post, key):
        self.post, self.key = post, key

    async def queue(self, *attached):
        sealed_key = self.post.services.signer.seal(self.key)
        return await self.post.queue(
            Channel.ROBOT, address_on(Channel.ROBOT, self.key), attached, sealed_key=sealed_key
        )

    async def shown(self):
        parcels = await self.post.company.sandbox.channels.parcels("robot", self.key)
        return [parcel.text or parcel.files[0].content for parcel in parcels]

    def fault(self, kind, **effect):
        return self.post.fault("wecom", "robot_send", self.key, kind=kind, **effect)


@pytest.fixture
async def group(post, control):
    return Group(post, await control.channels.add_robot("财务群"))


async def test_a_retry_does_not_repeat_the_words_that_went_and_the_key_stays_secret(post, group):
    async with group.fault("file", errcode=-1, times=2):
        delivery_id = await group.queue(PDF, PNG)
        await post.until(delivery_id, "SENT_TO_STAFF")

    assert await group.shown() == ["对账单\n请核对", PDF[1], PNG[1]]
    audit = await post.company.admin.request("GET", "/api/audit", params={"recordId": delivery_id, "size": 100})
    page = await post.company.admin.request("GET", f"/console/deliveries/{delivery_id}")
    assert "sealed_key" in audit.text
    assert "内部群" in page.text
    assert not any(secret in audit.text + page.text for secret in (group.key, (await post.row(delivery_id)).sealed_key))


async def test_an_unanswered_file_is_not_repeated_and_a_resend_sends_only_the_file(post, group):
    async with group.fault("file", status=502):
        unknown = await post.until(await group.queue(PDF), "UNKNOWN")

    assert "文字已发出" in unknown["failure"]
    assert await post.company.sandbox.request_count(group.key, "robot_send") == 2
    again = await post.company.admin.post(f"/api/deliveries/{unknown['id']}/resend")
    await post.until(again["id"], "SENT_TO_STAFF")
    assert await group.shown() == ["对账单\n请核对", PDF[1]]


@pytest.mark.slow
async def test_a_worker_killed_during_a_call_repeats_nothing(post, group, down):
    async with group.fault("text", hold="after") as held:
        delivery_id = await group.queue(PDF)
        await held.wait_until_held()
        async with down("worker", kill=True):
            await held.release()

    await post.until(delivery_id, "UNKNOWN")
    assert await group.shown() == ["对账单\n请核对"]


@pytest.mark.slow
async def test_messages_past_twenty_a_minute_wait_their_turn_whole_and_are_never_refused(post, group):
    for serial in range(17):
        await post.services.robots.send_text(group.key, str(serial))
    await post.services.robots.make_room(group.key, [str(serial) for serial in range(17)])

    queued = [await group.queue(PDF) for _ in range(3)]

    async def waiting():
        return ["正在排队" in ((await post.row(each)).failure or "") for each in queued].count(True) == 2

    await eventually(waiting)
    for delivery_id in queued:
        await post.until(delivery_id, "SENT_TO_STAFF")
    assert (await group.shown())[17:19] == ["对账单\n请核对", PDF[1]]
    assert await post.company.sandbox.request_count(group.key, "robot_send") == len(await group.shown()) == 23
