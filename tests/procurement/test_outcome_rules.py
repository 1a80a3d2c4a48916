from uuid import uuid4

import pytest

from domain.procurement.rules.contract import Contract
from domain.procurement.rules.nodes import WRITES, BotError, Node, reference_for, reference_stem
from domain.procurement.rules.outcomes import disagreement, needs_approval_again, outdates_documents, retries_itself
from domain.procurement.rules.protocol import Document, KeyFields

ITEM = {"name": "阿莫西林", "goodsCode": "HP1", "quantity": "2", "unitPrice": "5", "amount": "10"}
FIELDS = {
    "contractType": "BATCH",
    "contractNo": "HT-1",
    "supplierName": "甲公司",
    "supplierCode": "GYS1",
    "settlementText": "电汇",
    "settlementCode": "DH",
    "paymentTermText": "预付",
    "paymentMode": "PREPAY",
    "paymentCode": "01",
    "validFrom": "2026-01-01",
    "validTo": "2026-12-31",
    "items": [ITEM],
    "totalAmount": "10",
}
CONTRACT = Contract.model_validate(FIELDS)


def imported(count, *failed):
    return {"importResult": {"imported": count, "failed": [{"row": row, "reason": "停用"} for row in failed]}}


@pytest.mark.parametrize(
    ("node", "report", "agrees"),
    [
        (Node.M5_ORDER, {}, True),
        (Node.M5_ORDER, {"checkPassed": False}, False),
        (Node.M5_ORDER, {"keyFields": {"contractNo": "HT-2", "totalAmount": "10"}}, False),
        (Node.M5_ORDER, {"keyFields": {"contractNo": "HT-1", "totalAmount": "10.01"}}, False),
        (Node.M5_ORDER, {"keyFields": {"contractNo": "HT-1", "totalAmount": "5"}} | imported(2), False),
        (Node.REBATE_LINES, {"keyFields": {"contractNo": "HT-1", "totalAmount": "5"}} | imported(2), True),
        (Node.REBATE_LINES, imported(1, 2), True),
        (Node.REBATE_LINES, imported(1, 2) | {"checkPassed": False}, False),
        (Node.REBATE_LINES, imported(1), False),
        (Node.REBATE_LINES, imported(3), False),
        (Node.REBATE_LINES, imported(1, 3), False),
        (Node.REBATE_LINES, imported(1, 0), False),
        (Node.REBATE_LINES, imported(0, 1, 1), False),
    ],
)
def test_a_document_counts_only_if_it_is_the_one_asked_for(node, report, agrees):
    read = {"documentNo": "D1", "keyFields": {"contractNo": "HT-1", "totalAmount": "10.00"}, "checkPassed": True}
    assert (disagreement(CONTRACT, node, [4, 7], Document.model_validate(read | report)) is None) is agrees


@pytest.mark.parametrize(
    ("change", "again"),
    [
        ({"supplierCode": "GYS2"}, True),
        ({"contractNo": "HT-2"}, True),
        ({"items": [ITEM | {"quantity": "3"}]}, True),
        ({"items": [ITEM | {"unitPrice": "4"}]}, True),
        ({"items": [ITEM | {"unitPrice": "5.00", "goodsCode": "HP2", "supplySource": "直供"}]}, False),
        ({"plannerName": "林晓"}, False),
    ],
)
def test_what_needs_approval_again(change, again):
    assert needs_approval_again(CONTRACT, Contract.model_validate(FIELDS | change)) is again


def test_only_what_no_earlier_document_holds_leaves_them_current():
    changes = (
        {"plannerName": "林晓"},
        {"items": [ITEM | {"supplySource": "直供"}]},
        {"items": [ITEM | {"goodsCode": "HP2"}]},
        {"paymentCode": "02"},
    )
    outdated = [outdates_documents(CONTRACT, Contract.model_validate(FIELDS | change)) for change in changes]
    assert outdated == [False, False, True, True]


def test_two_retries_are_three_attempts_and_only_for_faults_that_may_pass():
    assert [retries_itself(BotError.LOGIN_FAILED, failures, 2) for failures in (1, 2, 3)] == [True, True, False]
    assert not retries_itself(BotError.DATA_REJECTED, 1, 2)


def test_each_write_has_a_reference_of_its_own():
    stems = [reference_stem(uuid4(), CONTRACT) for _ in range(2)]
    references = [reference_for(stem, node, batch) for stem in stems for node in WRITES for batch in (1, 2)]
    assert len(set(references)) == len(references)


def test_a_zero_with_a_vast_exponent_stays_short():
    assert KeyFields(contract_no="HT-1", total_amount="0E-5000000").model_dump(mode="json")["total_amount"] == "0.0000"
