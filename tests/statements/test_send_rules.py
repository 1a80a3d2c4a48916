from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from anyio import BrokenWorkerProcess
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from temporalio.testing import ActivityEnvironment

from activities.statements.files import or_failure
from domain.core.lifecycle import Standing
from domain.notifications.rules import DeliveryState
from domain.statements.rules.sends import Outcome, SendPurpose, SendState, outcome_of, record_state, standing, waiver
from domain.statements.rules.states import Sending, StatementState
from domain.statements.rules.targets import TargetKind
from domain.statements.sends.orders import usual_order
from domain.statements.sends.summaries import Leg, Send, Summary
from domain.statements.tables import SendRecord, SendResult, Statement, Target
from domain.statements.targets import NewTarget

THEN = datetime(2026, 3, 1, tzinfo=UTC)
KEY = "693a91f6-7abc-4bc4-97a0-0ec2sifa5aaa"
RESULTS = [outcome for outcome in Outcome if outcome is not Outcome.WITHDRAWN]


def target(name, state=Standing.ACTIVE, days=-1):
    return Target(name=name, address=name, kind=TargetKind.EMAIL, state=state, updated_at=THEN + timedelta(days))


def summary(*sends):
    """Each send is a list of (target, outcome)."""
    made = []
    for legs in sends:
        state = record_state([outcome for _, outcome in legs])
        record = SendRecord(state=state, purpose=SendPurpose.STATEMENT, created_at=THEN)
        made.append(Send(record, [Leg(to, SendResult(outcome=outcome, failure="原因")) for to, outcome in legs]))
    return Summary(Statement(id=uuid4(), state=StatementState.CHECKED), made)


def test_the_codes_are_those_of_the_rules():
    assert [(state.code, state) for state in SendState] == list(
        enumerate(("WAITING", "SENDING", "SUCCEEDED", "FAILED", "NOT_NEEDED"), 1)
    )
    assert {each for each in Sending if each.status == 1} == {"SENT", "SENT_TO_STAFF"}
    assert {each for each in Sending if each.status == 2} == {"FAILED", "UNKNOWN", "NO_TARGET"}


@pytest.mark.parametrize(
    ("closing", "auto_send", "send_without_debt", "expected"),
    [
        (1, True, False, None),
        (0, True, False, "NO_DEBT"),
        (-1, True, False, "NO_DEBT"),
        (0, True, True, None),
        (1, False, True, "SWITCHED_OFF"),
    ],
)
def test_a_scheduled_statement_is_not_needed_only_for_a_reason(closing, auto_send, send_without_debt, expected):
    assert waiver(closing, auto_send=auto_send, send_without_debt=send_without_debt) == expected


def test_only_a_message_that_reached_the_customer_is_said_to():
    reached = {kind for kind in TargetKind if outcome_of(DeliveryState.SENT, kind) is Outcome.SENT}
    assert reached == {"WECOM_CUSTOMER", "WECOM_GROUP", "SMS", "EMAIL"}
    assert {outcome_of(state, TargetKind.SMS) for state in DeliveryState} == set(RESULTS) - {Outcome.WAITING}


@given(st.lists(st.sampled_from(RESULTS), min_size=1, max_size=4))
def test_nothing_counts_as_sent_until_every_target_has_it(outcomes):
    arrived = set(outcomes) <= {Outcome.SENT, Outcome.SENT_TO_STAFF}
    assert (record_state(outcomes) is SendState.SUCCEEDED) == arrived
    assert (standing(outcomes, checked=True).status == 1) == arrived


def test_a_failure_does_not_wait_for_staff_to_confirm_another_message():
    assert record_state([Outcome.AWAITING_STAFF, Outcome.FAILED]) is SendState.FAILED
    assert standing([Outcome.AWAITING_STAFF, Outcome.SENT], checked=True) is Sending.AWAITING_STAFF
    assert standing([Outcome.WAITING], checked=False) is Sending.HELD


@pytest.mark.parametrize("outcome", RESULTS)
def test_by_default_a_target_gets_it_again_only_after_a_failure(outcome):
    one = target("甲")
    assert summary([(one, outcome)]).owed([one]) == ([one] if outcome is Outcome.FAILED else [])


def test_a_resend_takes_in_a_new_target_but_not_one_that_was_left_out():
    failed, left_out, new = target("甲"), target("乙"), target("丙", days=1)
    assert summary([(failed, Outcome.FAILED)]).owed([failed, left_out, new]) == [failed, new]


@pytest.mark.parametrize("outcome", RESULTS)
def test_an_address_that_was_unbound_and_added_again_gets_it_again_only_after_a_failure(outcome):
    unbound, again = target("甲", Standing.DISABLED), target("甲", days=1)
    assert summary([(unbound, outcome)]).owed([again]) == ([again] if outcome is Outcome.FAILED else [])


def test_a_reminder_goes_where_the_statement_arrived_and_to_new_targets_but_not_to_one_that_was_left_out():
    has_it, failed, left_out, new = target("甲"), target("乙"), target("丙"), target("丁", days=1)
    sent = summary([(has_it, Outcome.SENT), (failed, Outcome.FAILED)])
    assert sent.to_remind([has_it, failed, left_out, new]) == [has_it, new]
    assert not summary([(has_it, Outcome.AWAITING_STAFF), (failed, Outcome.UNKNOWN)]).reached


async def test_a_file_that_cannot_be_typeset_is_tried_again_and_is_then_that_customers_failure():
    async def dying():
        raise BrokenWorkerProcess

    attempt = ActivityEnvironment()
    with pytest.raises(BrokenWorkerProcess):
        await attempt.run(or_failure, dying())
    attempt.info = replace(attempt.info, attempt=3)
    assert "排版失败" in await attempt.run(or_failure, dying())


def test_a_failure_stops_counting_once_its_target_is_disabled_and_another_has_it():
    wrong, right = target("甲", Standing.DISABLED), target("乙")
    assert summary([(wrong, Outcome.FAILED)]).failure == "发给甲（邮件）：发送失败，原因"
    assert summary([(wrong, Outcome.FAILED)], [(right, Outcome.SENT)]).sending is Sending.SENT


def test_no_target_is_a_failure_unless_it_may_have_arrived_before():
    gone = target("甲", Standing.DISABLED)
    assert usual_order(summary(), []).targets == []
    assert usual_order(summary([(gone, Outcome.FAILED)]), [gone]).targets == []
    assert usual_order(summary([(gone, Outcome.UNKNOWN)]), [gone]) is None


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("WECOM_MEMBER", ("liming", " LiMing ")),
        ("SMS", ("13800138000", "+86 138-0013-8000")),
        ("EMAIL", ("wang@example.com", "Wang@Example.com ")),
        ("WECOM_ROBOT", (KEY, f"https://wecom.example/cgi-bin/webhook/send?key={KEY}")),
    ],
)
def test_an_address_is_stored_in_one_spelling_and_a_robots_key_is_not_it(kind, spellings):
    (stored,) = {NewTarget(kind=kind, address=typed, name="甲").stored_address for typed in spellings}
    assert (stored == spellings[0]) == (kind != "WECOM_ROBOT")


def test_a_mass_send_needs_someone_to_confirm_it():
    with pytest.raises(ValidationError, match="确认群发的员工"):
        NewTarget(kind="WECOM_GROUP", address="wrOgQhDgAAMYQiS5ol9G7gK9JV", name="对账群")
