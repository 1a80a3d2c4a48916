from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domain.care.claims.rules import NewClaim, RefusedLines
from domain.care.dates import month_after, month_before
from domain.care.insurance.covers import in_force
from domain.care.insurance.rules.policies import CoverDetails, require_head_office
from domain.care.insurance.rules.split import Allowance, Benefit, CapOn, CapPeriod, Terms
from domain.care.insurance.tables import PolicyVersion
from domain.care.settlements.rules.inputs import Period
from domain.care.settlements.rules.pricing import price, to_return
from domain.care.visits.rules.inputs import Result
from domain.core.actor import Actor
from domain.core.errors import Forbidden, Invalid
from domain.core.lifecycle import Standing
from domain.core.validation import parse

POLICY, OTHER = UUID(int=1), UUID(int=2)
DAY = date(2026, 3, 31)


def terms(percent=70, cap=1000_00, **more):
    return Terms(percent=percent, cap_fen=cap, **{"grades": [3]} | more)


def funds(chosen, costs, allowance=None, day=DAY, policy=POLICY):
    allowance = allowance or Allowance()
    return [allowance.take(policy, chosen, day, cost).fund for cost in costs]


@pytest.mark.parametrize(
    ("result", "standard", "minutes", "percent", "fen", "basis"),
    [
        ("COMPLETED", 40, 5, 100, 80_01, "已完成"),
        ("PARTIAL", 40, 30, 100, 60_01, "部分完成，30/40 分钟"),
        ("PARTIAL", 40, 20, 100, 40_01, "部分完成，20/40 分钟"),
        ("PARTIAL", 40, 55, 100, 80_01, "部分完成，55/40 分钟"),
        ("PARTIAL", 40, -5, 100, 0, "部分完成，0/40 分钟"),
        ("PARTIAL", None, 30, 100, 40_01, "部分完成，未计时，按 50%"),
        ("PARTIAL", 40, None, 100, 40_01, "部分完成，未计时，按 50%"),
        ("PARTIAL", 40, 20, 50, 20_00, "部分完成，20/40 分钟；减免后收 50%"),
        ("COMPLETED", 40, 40, 30, 24_00, "已完成；减免后收 30%"),
        ("NOT_COMPLETED", 40, 40, 50, 0, "未完成"),
        ("USER_REFUSED", 40, 40, 100, 0, "对象拒绝"),
        ("SKIPPED", 40, 40, 100, 0, "跳过"),
        (None, 40, None, 100, 0, "未记录"),
    ],
)
def test_an_item_costs_what_was_done_of_it(result, standard, minutes, percent, fen, basis):
    took = None if minutes is None else timedelta(minutes=minutes)
    assert price(80_01, result and Result(result), standard, took, percent) == (fen, basis)


def test_a_cap_limits_the_payout_or_the_cost():
    assert funds(terms(), [80_00] * 20) == [56_00] * 17 + [48_00, 0, 0]
    assert funds(terms(cap_on=CapOn.COST), [80_00] * 14) == [56_00] * 12 + [28_00, 0]
    assert funds(terms(Decimal("62.5"), cap=None), [4, 5000_00]) == [3, 3125_00]


@pytest.mark.parametrize(
    ("period", "next_day", "next_month", "next_year"),
    [(CapPeriod.DAY, 50, 50, 50), (CapPeriod.MONTH, 0, 50, 50), (CapPeriod.YEAR, 0, 0, 50)],
)
def test_a_cap_begins_again_with_its_period(period, next_day, next_month, next_year):
    chosen, allowance = terms(100, 50, cap_period=period), Allowance()
    days = (date(2026, 3, 30), DAY, date(2026, 4, 1), date(2027, 1, 1))
    assert [funds(chosen, [80], allowance, day)[0] for day in days] == [50, next_day, next_month, next_year]


def test_new_terms_count_what_the_old_ones_used_but_another_policy_does_not():
    allowance = Allowance()
    funds(terms(), [800_00], allowance)

    assert funds(terms(cap=500_00), [80_00], allowance) == [0]
    assert funds(terms(cap=850_00, cap_on=CapOn.COST), [80_00], allowance) == [35_00]
    assert funds(terms(cap=500_00), [80_00], allowance, policy=OTHER) == [56_00]


def test_only_covered_grades_and_items_are_paid_for():
    def pays(grade, code, **more):
        return Allowance().fund_pays(Benefit(POLICY, POLICY, POLICY, grade, terms(**more)), DAY, code, 100)

    assert [pays(3, None), pays(2, None)] == [70, 0]
    assert [pays(3, code, item_codes=["BATH"]) for code in ("BATH", "MEAL", None)] == [70, 0, 0]
    assert Allowance().fund_pays(None, DAY, "BATH", 100) == 0
    assert terms().in_words == "基金支付 70%，每月基金支付限额 1,000.00 元"
    assert terms(100, None).in_words == "基金支付 100%，不设限额"


@settings(max_examples=40)
@given(st.integers(1, 100), st.integers(1, 5000), st.sampled_from(CapOn), st.lists(st.integers(0, 900), max_size=20))
def test_the_fund_never_pays_more_than_a_cost_or_its_cap(percent, cap, cap_on, costs):
    chosen, allowance = terms(percent, cap, cap_on=cap_on), Allowance()
    shares = [allowance.take(POLICY, chosen, DAY, cost) for cost in costs]

    assert all(0 <= share.fund <= share.counted <= cost for share, cost in zip(shares, costs, strict=True))
    assert sum(share.fund if cap_on is CapOn.PAYOUT else share.counted for share in shares) <= cap


def test_the_version_that_began_last_applies_until_it_ends():
    rows = [(1, None, Standing.ACTIVE), (3, 4, Standing.ACTIVE), (3, 5, Standing.ACTIVE), (8, None, Standing.DISABLED)]
    versions = [
        PolicyVersion(
            ordinal=ordinal, starts_on=date(2026, first, 1), ends_on=last and date(2026, last, 1), state=state
        )
        for ordinal, (first, last, state) in enumerate(rows, 1)
    ]
    days = [date(2025, 12, 31), date(2026, 2, 28), date(2026, 3, 1), date(2026, 5, 1), date(2026, 9, 1)]

    assert [getattr(in_force(versions, day), "ordinal", None) for day in days] == [None, 1, 3, 3, None]


@pytest.mark.parametrize(
    ("paid", "refundable", "returned", "fen"),
    [(600, 600, 0, 24), (600, 576, 24, 24), (600, 590, 0, 14), (600, 500, 0, 0), (10, 10, 0, 10), (10, 0, 24, 0)],
)
def test_a_refund_counts_what_went_back_already_and_what_was_never_paid(paid, refundable, returned, fen):
    assert to_return(24, paid, refundable, returned) == fen


@pytest.mark.parametrize("month", ["2026-01", "2026/1", "2026年1月", "2026-01-31"])
def test_a_month_may_be_spelt_as_people_do(month):
    first = parse(NewClaim, {"policyId": POLICY, "month": month}).month
    assert (month_before(first), first, month_after(first)) == (date(2025, 12, 1), date(2026, 1, 1), date(2026, 2, 1))


COVER = {"policyId": POLICY, "insuredNumber": "1", "grade": 3, "startsOn": "2026-02-01"}


@pytest.mark.parametrize(
    ("shape", "values", "field"),
    [
        (NewClaim, {"policyId": POLICY, "month": "2026-13"}, "month"),
        (Period, {"periodStart": "2026-02-01", "periodEnd": "2026-01-31"}, "periodEnd"),
        (Period, {"periodStart": "2026-02-01", "periodEnd": "2027-02-02"}, "periodEnd"),
        (Period, {"periodStart": "soon", "periodEnd": "2027-02-02"}, "periodStart"),
        (CoverDetails, COVER | {"endsOn": "2026-01-31"}, "endsOn"),
        (RefusedLines, {"lineIds": [POLICY], "outcome": "CLAIMED", "reason": "无"}, "outcome"),
    ],
)
def test_bad_input_names_its_field(shape, values, field):
    with pytest.raises(Invalid) as refused:
        parse(shape, values)
    assert [problem.field for problem in refused.value.problems] == [field]


def test_a_cover_may_last_one_day_and_a_refused_line_may_be_claimed_again():
    assert parse(CoverDetails, COVER | {"endsOn": "2026-02-01"}).ends_on == date(2026, 2, 1)
    assert parse(RefusedLines, {"lineIds": [POLICY], "outcome": "AGAIN", "reason": "补材料"}).outcome == "AGAIN"


def test_only_the_head_office_keeps_policies():
    head = Actor.system(UUID(int=3))
    require_head_office(head)
    for narrower in (replace(head, org_ids=frozenset({OTHER})), replace(head, own_rows_only=True)):
        with pytest.raises(Forbidden):
            require_head_office(narrower)
