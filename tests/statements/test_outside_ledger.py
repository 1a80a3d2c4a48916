"""Real sales and returns of 118 customers, against figures that were worked out elsewhere."""

import csv
import io
from datetime import date
from decimal import Decimal

import pytest

from domain.core.money import in_capitals, to_fen
from domain.statements.reader import read
from domain.statements.rules.preview import preview_month, printed
from sandbox.demo.statements import ZONE, months_ago


def rows_of(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def as_our_ledger(lines, moved=None):
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["客户编码", "单据编号", "日期", "单据类型", "商品", "数量", "单价"])
    for line in lines:
        month, day, clock = line["InvoiceDate"][:7], line["InvoiceDate"][8:10], line["InvoiceDate"][11:]
        when = f"{moved[month]}-{min(day, '28')} {clock}" if moved else line["InvoiceDate"]
        kind = "退货" if line["InvoiceNo"].startswith("C") else "销售"
        writer.writerow(
            [
                line["CustomerID"],
                line["InvoiceNo"],
                when,
                kind,
                line["Description"],
                line["Quantity"],
                line["UnitPrice"],
            ]
        )
    return out.getvalue()


def test_the_preview_matches_every_expected_figure(outside_data):
    lines = rows_of(outside_data / "ledger/online_retail_lines.csv")
    expected = rows_of(outside_data / "ledger/online_retail_expected.csv")
    ledger = read(as_our_ledger(lines).encode("gbk"), ZONE)

    previewed = {
        (sheet.customer_code, month): printed(sheet, status)
        for month in {row["month"] for row in expected}
        for sheet, status in preview_month(ledger, date.fromisoformat(f"{month}-01"), ZONE, "")
    }

    assert len(expected) > 300
    for row in expected:
        shown = previewed.pop((row["customer"], row["month"]))
        for name in ("opening", "sales", "returns", "closing"):
            assert Decimal(shown[name]) * 100 == int(row[f"{name}_cents"]), row
    assert all(shown["opening"] == shown["closing"] != "0.00" for shown in previewed.values())


@pytest.mark.slow
async def test_frozen_statements_match_every_expected_figure(desk, outside_data):
    lines = rows_of(outside_data / "ledger/online_retail_lines.csv")
    months = sorted({line["InvoiceDate"][:7] for line in lines})
    # A strategy runs up to today, so the ledger's months are moved to end with the last one.
    moved = {month: f"{months_ago(len(months) - index):%Y-%m}" for index, month in enumerate(months)}
    await desk.import_ledger(as_our_ledger(lines, moved))

    strategy_id = await desk.add_strategy(startsOn=f"{moved[months[0]]}-01", fileFormat="NONE", autoSend=False)
    frozen = {}
    for cycle in await desk.trigger(strategy_id):
        await desk.company.until_completed(cycle["workflowId"])
        for code, result in (await desk.results(cycle)).items():
            frozen[code, cycle["period"]] = [
                result["statement"][name] for name in ("opening", "sales", "returns", "closing")
            ]

    expected = {
        (row["customer"], moved[row["month"]]): [int(row[name]) for name in row if name.endswith("_cents")]
        for row in rows_of(outside_data / "ledger/online_retail_expected.csv")
    }
    assert len(expected) > 300
    assert {key: frozen[key] for key in expected} == expected
    # In a month with no row, a customer's balance is only carried over.
    for customer in {line["CustomerID"] for line in lines}:
        balance = 0
        for month in moved.values():
            assert frozen[customer, month] == expected.get((customer, month), [balance, 0, 0, balance])
            balance = frozen[customer, month][-1]


def test_amounts_in_capitals_are_spelt_as_banks_accept(outside_data):
    rows = rows_of(outside_data / "rmb_uppercase.tsv", delimiter="\t")
    assert rows
    for row in rows:
        assert in_capitals(to_fen(Decimal(row["amount"]))) in row["all_accepted_spellings"].split("|")
