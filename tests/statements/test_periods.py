"""A strategy's windows, formats and choice of documents, with no server."""

from datetime import UTC, date, datetime, time, timedelta
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.statements.rules.documents import DocumentType
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.periods import DailyWindow, Frequency, Period, Timing, Window, coming, merged
from domain.statements.rules.selection import SaleSubtype, Selection
from sandbox.demo.statements import ZONE

FIFTH = Period(Frequency.DAILY, date(2026, 1, 5))


def told(runs, count=2):
    return [
        (run.period.name, run.window.in_words(ZONE), f"{run.due_at.astimezone(ZONE):%m-%d %H:%M}")
        for run in islice(runs, count)
    ]


@pytest.mark.parametrize(
    ("window", "first", "second", "due"),
    [
        ("YESTERDAY", "2026-01-05", "2026-01-06", ("01-06 18:00", "01-07 18:00")),
        ("TODAY", "2026-01-05 00:00 至 2026-01-05 18:00", "2026-01-05 18:00 至 2026-01-06 18:00", None),
        ("ROLLING", "2026-01-04 18:00 至 2026-01-05 18:00", "2026-01-05 18:00 至 2026-01-06 18:00", None),
    ],
)
def test_the_three_daily_windows(window, first, second, due):
    due = due or ("01-05 18:00", "01-06 18:00")
    runs = coming(Timing(ZONE, time(18), daily_window=DailyWindow(window)), FIFTH)
    assert told(runs) == [("2026-01-05", first, due[0]), ("2026-01-06", second, due[1])]


@pytest.mark.parametrize("window", DailyWindow)
def test_a_cut_off_at_midnight_gives_whole_days(window):
    assert told(coming(Timing(ZONE, time(0), daily_window=window), FIFTH), 1) == [
        ("2026-01-05", "2026-01-05", "01-06 00:00")
    ]


def test_a_monthly_window_is_the_calendar_month_and_day_31_runs_on_the_last_day_of_a_shorter_one():
    runs = coming(Timing(ZONE, time(9), 31, DailyWindow.ROLLING), Period(Frequency.MONTHLY, date(2028, 1, 1)))
    assert told(runs) == [
        ("2028-01", "2028-01-01 至 2028-01-31", "02-29 09:00"),
        ("2028-02", "2028-02-01 至 2028-02-29", "03-31 09:00"),
    ]


def test_after_an_edit_one_window_takes_up_the_difference():
    runs = coming(Timing(ZONE, time(9)), FIFTH, datetime(2026, 1, 4, 18, tzinfo=ZONE))
    assert [window for _, window, _ in told(runs)] == ["2026-01-04 18:00 至 2026-01-05 24:00", "2026-01-06"]


def test_a_period_that_a_change_of_time_zone_has_already_covered_is_passed_over():
    ended = datetime(2026, 1, 5, tzinfo=ZoneInfo("America/Los_Angeles"))
    runs = coming(Timing(ZONE, time(9), daily_window=DailyWindow.ROLLING), FIFTH, ended)
    assert told(runs, 1) == [("2026-01-06", "2026-01-05 16:00 至 2026-01-06 09:00", "01-06 09:00")]


# Clocks change at midnight in Santiago, and the last two are 25 hours apart.
ZONES = ["Asia/Shanghai", "America/Santiago", "Europe/London", "Pacific/Kiritimati", "Pacific/Pago_Pago"]
timings = st.builds(
    Timing,
    zone=st.sampled_from(ZONES).map(ZoneInfo),
    run_at=st.builds(time, st.integers(0, 23), st.sampled_from([0, 30, 59])),
    run_day=st.integers(1, 31),
    daily_window=st.sampled_from(DailyWindow),
)
# Each is an edit, the hours until the next tick, and whether what is overdue by then is merged.
ticks = st.lists(st.tuples(timings, st.integers(0, 100), st.booleans()), min_size=1, max_size=12)
days = st.sampled_from([date(2026, 3, 27), date(2026, 4, 2), date(2026, 9, 4)]) | st.dates(
    date(2020, 1, 1), date(2030, 1, 1)
)


@given(st.sampled_from(Frequency), days, ticks)
def test_whatever_the_edits_and_outages_every_moment_falls_in_exactly_one_window(frequency, day, ticks):
    pace = timedelta(hours=31 if frequency is Frequency.MONTHLY else 1)
    now, made = datetime.combine(day, time(), UTC), []

    def due(timing, now):
        since = (made[-1].period.next, made[-1].window.end) if made else (Period.containing(frequency, day),)
        return list(takewhile(lambda run: run.due_at <= now, coming(timing, *since)))

    for timing, hours, merge in [*ticks, (ticks[-1][0], 100, False)]:
        now += hours * pace
        runs = due(timing, now)
        made += [merged(runs)] if merge and runs else runs
        assert all(run.window.start < run.window.end <= run.due_at <= now for run in runs)
        assert due(timing, now) == []

    assert now - made[-1].window.end < 50 * pace
    for earlier, later in pairwise(made):
        assert earlier.window.end == later.window.start
        assert earlier.period.first_day < later.period.first_day


def test_an_overdue_period_waits_for_the_next_tick():
    timing, nine = Timing(ZONE, time(9)), datetime(2026, 1, 5, 9, tzinfo=ZONE)
    assert timing.next_tick(nine - timedelta(seconds=1)) == nine
    assert timing.next_tick(nine) == nine + timedelta(days=1)


@pytest.mark.parametrize(("hours", "expected"), [(9, "PNG"), (72, "PNG"), (73, "PDF")])
def test_the_format_can_follow_the_length_of_the_window(hours, expected):
    start = datetime(2026, 1, 5, tzinfo=ZONE)
    window = Window(start, start + timedelta(hours=hours))
    assert FileFormat.AUTO.for_window(window) == expected
    assert FileFormat.XLSX.for_window(window) is FileFormat.XLSX


def test_openings_always_count_cancellations_follow_receipts_and_a_plain_sale_is_ordinary():
    def admitted(selection):
        sales = [subtype for subtype in ("", "普通销售", "微仓铺货") if selection.admits(DocumentType.SALE, subtype)]
        return [type.value for type in DocumentType if selection.admits(type)], sales

    assert admitted(Selection((DocumentType.RECEIPT,))) == (["opening", "receipt", "receipt_cancel"], [])
    ordinary = Selection((DocumentType.SALE,), (SaleSubtype.ORDINARY,))
    assert admitted(ordinary) == (["opening", "sale"], ["", "普通销售"])
    assert ordinary.left_out == ["退货", "收款", "退款", "普通铺货", "微仓铺货"]
    assert Selection().left_out == []
