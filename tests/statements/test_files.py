"""Reading ledgers as people save them, the PDF, and `liuzhuan statements preview`."""

import io
import json
from datetime import date, datetime

import pytest
import xlsxwriter
from typer.testing import CliRunner

from cli.statements import app
from domain.statements.reader import read
from domain.statements.rules.faults import BadLedger
from domain.statements.rules.ledger import MOST_ROWS
from sandbox.demo.statements import ZONE
from tests.statements.samples import HEADER, ledger, pages_of

GOODS = "customer,customer_name,document,date,type,item,quantity,price"
CLEAN = ledger(
    *["007,青禾,S1,2026-01-05,sale,机油,2,1234.5"] * 2, "007,青禾,T1,2026-01-06,return,机油,1,1234.5", header=GOODS
)
CHINESE = """往来明细表

单价（元）,数量,商品,单据类型,日期,单据编号,客户名称,客户编码,备注
"￥1,234.50",2.00,机油,销售,2026/1/5,S1,青禾,"=""007\"\"",急
,,,,,,,,
1234.5,２, 机油 ,销售单,2026年1月5日,S1,青禾,007
1234.5,-1,机油,退货,20260106,T1,青禾,007,
,3,,,,,,合计,
制表人：财务部
"""


def contents(content):
    found = read(content, ZONE)
    return found.customers, {(each.customer, each.document, each.digest) for each in found.documents}


def workbook(fill):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "yyyy/m/d"}) as book:
        fill(book)
    return out.getvalue()


def merged_headings(book):
    book.add_worksheet("说明").write(0, 0, "见下一页")
    sheet = book.add_worksheet()
    sheet.write_row(2, 1, GOODS.split(","))
    for column, value in enumerate(["007", "青禾", "S1", datetime.fromisoformat("2026-01-05"), "sale"], 1):
        sheet.merge_range(3, column, 4, column, "")
        sheet.write(3, column, value)
    for row in (3, 4):
        sheet.write_row(row, 6, ["机油", 2, 1234.5])
    sheet.write_row(5, 1, ["007", "青禾", "T1", date(2026, 1, 6), "return", "机油", -1, 1234.5])


def two_ledgers(book):
    for name in ("一月", "二月"):
        book.add_worksheet(name).write_row(0, 0, HEADER.split(","))


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(CHINESE.encode("gbk"), id="an ERP's export"),
        pytest.param(CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"), id="Unicode text"),
        pytest.param(CLEAN.replace(",", ";").upper().encode("utf-8-sig"), id="semicolons and capitals"),
        pytest.param(workbook(merged_headings), id="Excel with merged cells"),
    ],
)
def test_a_ledger_reads_the_same_however_it_was_saved(saved):
    assert contents(saved) == contents(CLEAN.encode())


def test_identical_lines_are_real_and_each_line_is_rounded_half_up():
    (filed,) = read(ledger(*["A,,S,2026-01-05,sale,钉,1,0.005"] * 3, header=GOODS).encode(), ZONE).documents
    assert filed.document.amount == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ledger("A,S,01/02/2026,sale,1"), "row 2, column date: '01/02/2026' is not a date with the year first"),
        (ledger("A,S,2026-02-30,sale,1"), "row 2, column date: '2026-02-30' is not a date"),
        (ledger("", "A,S,2026-01-05,gift,1"), "row 3, column type: 'gift' is not"),
        (ledger("A,R,2026-01-05,receipt,-1"), "row 2, column amount: a negative amount is ambiguous"),
        (ledger("A,S,2026-01-05,sale,NaN"), "row 2, column amount: 'NaN' is not a number"),
        (ledger("A,S,2026-01-05,sale,10000000000"), "row 2, column amount: is ten billion or more"),
        (ledger("A,S,2026-01-05,sale,1,234.50"), "row 2, column discount: only a receipt can waive"),
        (ledger("A,S,2026-01-05,sale,1,,,x"), "row 2: more cells than the header"),
        (ledger("A,S,2026-01-05,sale,"), "row 2: needs an amount"),
        (ledger(",S,2026-01-05,sale,1"), "row 2, column customer: is empty"),
        (ledger("A,2.02601E+15,2026-01-05,sale,1"), "row 2, column document: a spreadsheet has rounded"),
        (ledger("A,S,2026-01-05,sale,1", "A,S,2026-01-06,sale,1"), "row 3, column date: differs from row 2"),
        (ledger("A,T,2026-01-05,return,5", "A,T,2026-01-05,return,-1"), "row 3: return T has both"),
        (ledger('A,"S,2026-01-05,sale,1', "A,S2,2026-01-05,sale,1"), "row 2: a quotation mark"),
        ("customer;document;date;type;amount\nA;S;2026-01-05;sale;1,234", "row 2, column amount: '1,234' is not"),
        (ledger(header=HEADER + ",金额"), "row 1, column 金额: two columns"),
        ("customer,document,type,amount", "no header row has the columns 日期 date"),
        (ledger(), "there are no rows"),
        pytest.param(ledger("\n" * 2 * MOST_ROWS), "more than 1,000,000 rows", id="too many rows"),
        pytest.param(workbook(merged_headings)[:900], "not a CSV or Excel file", id="half a workbook"),
        pytest.param(workbook(two_ledgers), "several sheets hold a ledger (一月, 二月)", id="two sheets"),
    ],
)
def test_what_is_bad_or_ambiguous_is_named_with_its_place(content, message):
    with pytest.raises(BadLedger) as refused:
        read(content.encode() if isinstance(content, str) else content, ZONE)
    assert refused.value.faults[0].english.startswith(message)


def test_preview_prints_each_customer_with_a_balance_or_a_movement_and_writes_their_pdfs(tmp_path):
    rows = ("../A,S,2026-01-05,sale,100", "../A,R,2026-02-05,receipt,120,0.5", "later,S2,2026-03-01,sale,9")
    (tmp_path / "ledger.csv").write_text(ledger(*rows))

    run = CliRunner().invoke(app, [str(tmp_path / "ledger.csv"), "--month", "2026-02", "--out", str(tmp_path / "out")])

    assert json.loads(run.stdout) == {
        **{"customer": "../A", "opening": "100.00", "sales": "0.00", "returns": "0.00", "received": "120.50"},
        **{"cash_received": "120.00", "refunds": "0.00", "adjustments": "0.00", "closing": "-20.50"},
        **{"closing_capital": "负贰拾元伍角", "receive_status": 2},
    }
    (written,) = (tmp_path / "out").iterdir()
    assert "负贰拾元伍角" in pages_of(written.read_bytes())[0]


def test_preview_names_the_file_the_row_and_the_cause(tmp_path):
    path = tmp_path / "ledger.csv"
    path.write_text(ledger("A,S,2026-01-05,sale,1", "A,C,2026-01-06,receipt_cancel,,,R"))

    run = CliRunner().invoke(app, [str(path), "--month", "2026-01"])

    assert (run.exit_code, run.stdout) == (1, "")
    assert run.stderr == f"{path}: row 3: cancellation C gives no amount, and receipt R is not in the ledger\n"
