"""The core's pure rules."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from config.site import Calendar
from domain.core.actor import Role
from domain.core.errors import Conflict, Forbidden
from domain.core.money import line_fen
from domain.core.records import Record
from domain.core.working_time import after_working, is_working_day
from domain.notifications.rules import DELIVERY, DeliveryState
from domain.tables import metadata  # noqa: F401

OFFICE = Calendar()


def local(spelling):
    return datetime.fromisoformat(spelling).replace(tzinfo=OFFICE.zone)


@pytest.mark.parametrize(
    ("start", "minutes", "calendar", "due"),
    [
        ("2026-03-02 10:00", 30, OFFICE, "2026-03-02 10:30"),
        ("2026-03-02 06:00", 30, OFFICE, "2026-03-02 09:00"),
        ("2026-03-06 17:00", 120, OFFICE, "2026-03-09 10:00"),
        # National Day, and the Saturday that is worked in its place.
        ("2026-09-30 17:20", 30, OFFICE, "2026-10-08 08:50"),
        ("2026-10-09 18:00", 30, OFFICE, "2026-10-10 09:00"),
        ("2026-03-02 18:00", 30, Calendar(extra_holidays=[date(2026, 3, 3)]), "2026-03-04 09:00"),
        ("2026-03-06 18:00", 30, Calendar(extra_workdays=[date(2026, 3, 8)]), "2026-03-08 09:00"),
        ("2026-10-01 23:50", 30, Calendar(always_open=True), "2026-10-02 00:20"),
    ],
)
def test_working_time_skips_nights_weekends_and_holidays(start, minutes, calendar, due):
    assert after_working(local(start), timedelta(minutes=minutes), calendar) == local(due)


@given(st.integers(0, 3 * 365 * 1440), st.integers(1, 3000), st.integers(1, 3000))
def test_working_time_adds_up_and_ends_in_office_hours(offset, first, second):
    start, first, second = (
        local("2026-01-01") + timedelta(minutes=offset),
        timedelta(minutes=first),
        timedelta(minutes=second),
    )

    end = after_working(start, first + second, OFFICE).astimezone(OFFICE.zone)

    assert end == after_working(after_working(start, first, OFFICE), second, OFFICE)
    assert is_working_day(end.date(), OFFICE)
    assert OFFICE.opens_at < end.time() <= OFFICE.closes_at


@pytest.mark.parametrize(("quantity", "price", "fen"), [("1", "0.125", 13), ("3", "0.8350", 251), ("-1", "0.125", -13)])
def test_a_line_rounds_half_up(quantity, price, fen):
    assert line_fen(Decimal(quantity), Decimal(price)) == fen


def test_a_lifecycle_tells_a_wrong_role_from_a_wrong_state():
    assert DELIVERY.decide(DeliveryState.SENDING, "give_up", {Role.SYSTEM}).target is DeliveryState.UNKNOWN
    assert list(DELIVERY.offers(DeliveryState.FAILED, {Role.OPS})) == ["resend"]
    with pytest.raises(Forbidden):
        DELIVERY.decide(DeliveryState.FAILED, "resend", {Role.CARER})
    with pytest.raises(Conflict, match="已发送"):
        DELIVERY.decide(DeliveryState.SENT, "resend", {Role.OPS})


def tables_under(base):
    for table in base.__subclasses__():
        yield from [table] if hasattr(table, "__table__") else tables_under(table)


@pytest.mark.parametrize("table", list(tables_under(Record)), ids=lambda table: table.__name__)
def test_every_state_can_be_reached_and_can_be_left_unless_it_is_final(table):
    lifecycle = table.lifecycle
    reached = {move.target for move in lifecycle.moves} - {None}
    sources = {source for move in lifecycle.moves for source in move.sources} - {None}
    assert sources <= reached
    if lifecycle.final:
        assert reached - lifecycle.final <= {
            source for move in lifecycle.moves if move.target for source in move.sources
        }
