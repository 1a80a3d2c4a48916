from datetime import timedelta

import pytest

from domain.notifications.addresses import address_on, robot_key
from domain.notifications.rules import Channel, pause_before_looking
from domain.notifications.sms_purposes import OFFERS, SmsPurpose, fitted, variables_in

KEY = "693a91f6-7aaa-4bc4-97a0-0ec2sifa5aaa"


@pytest.mark.parametrize(
    ("channel", "typed", "address"),
    [
        (Channel.SMS, "+86 138-0013-8000", "13800138000"),
        (Channel.SMS, "（0086）１３８００１３８０００", "13800138000"),
        (Channel.EMAIL, " Finance＠Example.COM ", "finance@example.com"),
        (Channel.CUSTOMER, " wmAbc_123-x ", "wmAbc_123-x"),
    ],
)
def test_an_address_has_one_spelling(channel, typed, address):
    assert address_on(channel, typed) == address


@pytest.mark.parametrize(
    ("channel", "typed"),
    [
        (Channel.SMS, "13800138000,13900139000"),
        (Channel.SMS, "010-12345678"),
        (Channel.EMAIL, "a@example.com, b@example.com"),
        (Channel.EMAIL, "a@example.com\r\nBcc: b@example.com"),
        (Channel.EMAIL, "会计@example.com"),
        (Channel.CUSTOMER, "wrAbc_123-x"),
        (Channel.WECOM, "@all"),
        (Channel.ROBOT, "https://example.com/webhook/send"),
        (Channel.ROBOT, "http://[broken"),
    ],
)
def test_what_is_not_one_address_is_refused(channel, typed):
    with pytest.raises(ValueError, match=r"^请"):
        address_on(channel, typed)


def test_a_robot_is_the_same_by_its_webhook_or_its_key_and_its_address_hides_the_key():
    webhook = f"https://example.com/cgi-bin/webhook/send?debug=1&key={KEY} "

    assert robot_key(webhook) == KEY
    assert address_on(Channel.ROBOT, webhook) == address_on(Channel.ROBOT, KEY)
    assert address_on(Channel.ROBOT, KEY)[:6] not in KEY


@pytest.mark.parametrize("purpose", SmsPurpose)
def test_the_suggested_wording_needs_no_link_and_only_variables_that_are_offered(purpose):
    assert set(variables_in(OFFERS[purpose].wording)) <= OFFERS[purpose].variables.keys() - {"link"}


def test_a_long_name_is_fitted_to_the_vendors_limit():
    assert [fitted("甲" * 35), fitted("甲" * 36)] == ["甲" * 35, "甲" * 34 + "…"]


def test_the_vendor_is_asked_less_and_less_often():
    minute = timedelta(minutes=1)
    assert [pause_before_looking(minute * waited, minute) / minute for waited in (0, 10, 600)] == [1, 5, 60]
