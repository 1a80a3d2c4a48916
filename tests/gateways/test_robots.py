import asyncio
from uuid import uuid4

import pytest

from gateways.errors import Rejected, Unavailable
from gateways.quota import OverQuota, Quota
from gateways.wecom_robots import Robots


@pytest.fixture
def robots(http, stand_ins, cache):
    return Robots(http, stand_ins.wecom_url, cache)


async def test_the_vendor_refuses_a_wrong_key_another_robots_file_and_a_twenty_first_message(robots, control):
    key, other = await control.channels.add_robot("财务群"), await control.channels.add_robot("别的群")
    with pytest.raises(Rejected, match="Webhook"):
        await robots.send_text(str(uuid4()), "你好")
    with pytest.raises(Rejected, match="MEDIA"):
        await robots.send_file(key, await robots.upload_file(other, "a.pdf", b"%PDF-1.7"))

    await asyncio.gather(*(robots.send_text(key, "<@all> 你好") for _ in range(20)))

    with pytest.raises(Unavailable, match="RATE_LIMITED"):
        await robots.send_text(key, "你好")
    assert [each.text for each in await control.channels.parcels("robot", key)] == ["＜@all> 你好"] * 20


async def test_callers_at_once_share_a_quota_and_the_rest_get_turns_that_keep_to_it(cache):
    quota, holder = Quota("TEST", "", {3600: 20}), uuid4().hex
    await cache.ping()

    async def wait_of(serial):
        try:
            await quota.take(cache, holder, [f"{serial}/text", f"{serial}/file"])
        except OverQuota as over:
            return over.seconds
        return 0

    waits = [wait for batch in range(10) for wait in await asyncio.gather(*(wait_of((batch, n)) for n in range(3)))]

    turns = sorted(filter(None, waits))
    assert len(turns) == 20
    assert 3000 < turns[0] <= 3602
    assert all(3500 < later - earlier < 3700 for earlier, later in zip(turns, turns[10:], strict=False))
    assert await wait_of((0, 0)) == 0


async def test_room_is_given_for_all_of_a_message_or_none(cache):
    quota, holder = Quota("TEST", "", {3600: 2}), uuid4().hex
    await quota.take(cache, holder, ["first"])

    with pytest.raises(OverQuota):
        await quota.take(cache, holder, ["text", "file"])
    await quota.take(cache, holder, ["second"])
    with pytest.raises(OverQuota):
        await quota.take(cache, holder, ["third"])
