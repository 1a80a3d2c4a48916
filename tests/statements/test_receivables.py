"""Ageing, the overview, and the answers to "Why?"."""

import io
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.async_api import expect
from python_calamine import CalamineWorkbook

from domain.statements.rules.ageing import Ageing, age
from domain.statements.rules.documents import Document, DocumentType, Reference, post
from domain.statements.rules.periods import Frequency, Period
from sandbox.client import eventually
from sandbox.demo.statements import API, ZONE, months_ago
from tests.statements.samples import ledger, postings
from tests.support.browser import DESK

MARCH = Period(Frequency.MONTHLY, date(2026, 3, 1)).window(ZONE)


def test_ageing_counts_days_to_the_last_day_and_only_what_was_paid_by_then():
    account = postings(
        *("A,O,2025-03-30,opening,1000", "A,S1,2026-02-28 23:59,sale,200", "A,S2,2026-03-01,sale,30"),
        *("A,R1,2026-03-10,receipt,400", "A,R2,2026-03-11,receipt,48,2,S1", "A,R3,2026-04-01,receipt,9000"),
    )

    assert age(account, MARCH.end, ZONE) == Ageing((30_00, 150_00, 0, 0, 0, 600_00), 0)
    assert age(account, MARCH.end + timedelta(days=1), ZONE) == Ageing(credit=-8220_00)


def test_a_cancelled_receipt_leaves_its_sale_as_old_as_it_was_and_an_uncovered_refund_is_a_new_debt():
    account = postings(
        *("A,S,2026-01-05,sale,100", "A,R,2026-02-01,receipt,100,,S"),
        *("A,C,2026-03-20,receipt_cancel,,,R", "A,F,2026-03-21,refund,7"),
    )

    assert age(account, MARCH.end, ZONE).bands == (7_00, 0, 100_00, 0, 0, 0)


@st.composite
def accounts(draw):
    documents = []
    for number in range(draw(st.integers(0, 12))):
        kind = draw(st.sampled_from(DocumentType))
        at = MARCH.end + timedelta(days=draw(st.integers(-500, 30)))
        amount = draw(st.integers(-500 if kind in (DocumentType.SALE, DocumentType.OPENING) else 1, 5000))
        named = draw(st.sampled_from([None, "elsewhere", *(each.number for each in documents)]))
        if kind is DocumentType.RECEIPT_CANCEL:
            receipts = [each for each in documents if each.type is DocumentType.RECEIPT and each.at <= at]
            named, amount = (receipts[-1].number, 0) if receipts else ("older", amount)
        documents.append(Document(kind, str(number), at, amount, 0, (Reference(named, amount, 0),) if named else ()))
    return documents


@given(accounts(), st.data())
def test_ageing_sums_to_the_closing_in_whatever_order_the_documents_came(documents, data):
    account = post(documents)

    ageing = age(account, MARCH.end, ZONE)

    assert ageing.total == sum(each.change for each in account.values() if each.document.at < MARCH.end)
    assert min(ageing.bands) >= 0 >= ageing.credit
    assert age(post(data.draw(st.permutations(documents))), MARCH.end, ZONE) == ageing


async def test_the_overview_adds_up_opens_its_rows_and_exports_names_as_text(desk, open_page):
    rows = (
        "A,=1+1,S1,2026-01-05,sale,100,,2026-02-05",
        "A,=1+1,S2,2026-03-20,sale,50,,",
        "B,乙,R,2026-03-01,receipt,8,,",
    )
    contradiction = ("C,丙,R2,2026-03-09,receipt,5,,",)
    header = "customer,customer_name,document,date,type,amount,refers_to,due_date"
    await desk.import_ledger(ledger(*rows, *contradiction, header=header))
    await desk.import_ledger(ledger("C,丙,C2,2026-03-20,receipt_cancel,4,R2,", header=header))

    faulty, owing, in_credit = (await desk.clerk.get(f"{API}/receivables", day="2026-03-31"))["items"]

    assert (faulty["customerCode"], faulty["balance"], "R2" in faulty["fault"]) == ("C", None, True)
    assert (owing["balance"], owing["bands"], owing["overdue"]) == (150_00, [50_00, 0, 100_00, 0, 0, 0], 100_00)
    assert (in_credit["balance"], in_credit["credit"]) == (-8_00, -8_00)
    exported = await desk.clerk.request("GET", f"{API}/receivables/export?day=2026-03-31&part=overdue")
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(exported.content)).get_sheet_by_index(0).to_python()
    assert [row[:4] for row in sheet[2:]] == [["A", "=1+1", 150, 50]]

    page = await open_page(desk.clerk, DESK)
    await page.goto("/console/statements/receivables?day=2026-03-31")
    await expect(page.locator(".stat").first).to_contain_text("142.00")
    await page.locator(".bars a").nth(2).click()
    await expect(page.locator("tbody tr")).to_have_count(1)
    await page.get_by_role("link", name="=1+1").click()
    await expect(page.locator("tbody tr").first).to_contain_text("逾期")


@pytest.mark.slow
async def test_why_answers_from_the_facts_and_receipts_reach_every_statement_in_any_order(desk, open_page):
    month, earlier, today = months_ago(1), months_ago(2), months_ago(0)
    await desk.company.connect_wecom("seller")
    sales = (f"A,OLD,{earlier},sale,50", f"A,S1,{month},sale,100", f"A,NEXT,{today},sale,1", f"B,B1,{month},sale,9")
    await desk.import_ledger(ledger(*sales, f"C,C1,{month},sale,3"))
    ids = {code: (await desk.customer(code))["id"] for code in "ABC"}

    async def why(topic, code="A", day=month, **asked):
        answers = await desk.clerk.get(f"{API}/customers/{ids[code]}/why", day=str(day), **asked)
        return [finding["code"] for answer in answers if answer["topic"] == topic for finding in answer["findings"]]

    async def statuses():
        return [each["receiveStatus"] for each in (await desk.clerk.get(API, customerId=ids["A"]))["items"]]

    assert await why("generation") == ["NO_STRATEGY"]
    strategy_id = await desk.add_strategy()
    await desk.clerk.post(f"{API}/strategies/{strategy_id}/unbind", {"customerIds": [ids["B"]]})
    await desk.add_target("A", "seller")
    assert [await why("generation", day=day) for day in (earlier, month, today)] == [
        ["BEFORE_START"],
        ["OVERDUE"],
        ["NOT_DUE"],
    ]
    assert await why("generation", "B") == ["NOT_BOUND"]

    [cycle] = await desk.run_now(strategy_id)
    await eventually(lambda: desk.clerk.task_for(cycle["id"]), "the task about the customer with no target")
    assert [await why("generation", code) for code in "AB"] == [["MADE"], ["LEFT_OUT"]]
    assert [await why("statement", code) for code in "AB"] == [["CHECKED"], ["NONE"]]
    assert [await why("sending", code) for code in "AC"] == [["SENT_TO_STAFF", "UNOPENED"], ["NO_TARGET"]]
    assert await why("document") == ["COMPLETE"]
    for number, code in (
        *(("S1", "LISTED"), ("OLD", "IN_OPENING"), ("NEXT", "LATER_PERIOD")),
        *(("B1", "OTHER_CUSTOMER"), ("S9", "NOT_IN_LEDGER")),
    ):
        assert await why("document", document=number) == [code]
    assert await why("payment") == ["UNPAID", "NO_RECEIPT"]

    await desk.clerk.post(API, {"customerId": ids["A"], "firstDay": str(month), "lastDay": str(month)})
    cancellation, receipt = f"A,X,{today},receipt_cancel,100,,R1", f"A,R1,{today},receipt,100,,S1"
    for row, status in ((cancellation, 0), (receipt, 0), (f"A,R2,{today},receipt,80", 1), (cancellation, 1)):
        await desk.import_ledger(ledger(row))
        assert await statuses() == [status, status]
    assert (await why("payment"))[:3] == ["PART_PAID", "CANCELLED", "OLDER_DEBTS"]
    await desk.import_ledger(ledger(f"A,R3,{today},receipt,70,,S1", f"A,S2,{month},sale,5"))
    await desk.import_ledger(ledger(f"A,S1,{month},sale,90"), acceptCorrections="true")
    assert await statuses() == [2, 2]
    assert sorted(await why("document")) == ["CORRECTED", "CORRECTED", "LATE", "LATE"]

    await desk.clerk.post(f"{API}/{(await desk.results(cycle))['A']['statement']['id']}/regenerate")
    assert await why("statement") == ["REPLACED", "DRAFT", "DRAFT"]
    page = await open_page(desk.clerk, DESK)
    await page.goto("/console/statements/why?q=A")
    await page.get_by_role("link", name="查原因").click()
    await expect(page.locator("#statement")).to_contain_text("重新生成为")
