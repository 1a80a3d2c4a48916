"""What is made of text once it has been read. Each contract here is typed, with | between cells."""

import csv
import os
from decimal import Decimal
from pathlib import Path

import pytest

from ocr_service import values
from tests.support.typed_contracts import CONTRACT, changed, doubts, read, stated


def test_a_contract_that_adds_up_needs_no_review():
    assert stated(read()) == {
        "supplier_name": "远山药业有限公司",
        "planner_name": "何静",
        "contract_no": "PO-2610",
        "settlement_text": "电汇",
        "payment_term_text": "票到30天",
        "contract_validity": {"start": "2026-03-01", "end": "2027-02-28"},
        "items": [
            {"name": "甲硝唑片", "spec": "0.2g*21片", "unit": "盒"}
            | {"quantity": "200", "unit_price": "3.50", "amount": "700.00"},
            {"name": "利巴韦林颗粒", "spec": "50mg*18袋", "unit": "盒"}
            | {"quantity": "30", "unit_price": "4.125", "amount": "123.75"},
        ],
        "total_amount": "823.75",
        "needs_review": [],
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("供方：", "甲方（卖方）："),
        ("供方：", "乙方："),
        ("供方：远山药业有限公司|", "供应商名称|远山药业有限公司"),
        ("PO-2610", "P0-26IO"),
        ("PO-2610", "ＰＯ－２６１０"),
        ("结算方式：电汇|||账期：票到30天", "五、结算方式及期限：电汇，票到30天。"),
        ("结算方式：电汇|||账期：票到30天", "付款方式：票到30天；电汇"),
        ("结算方式：电汇|||账期：票到30天", "买方采用电汇方式支付，付款期限为票到30天。"),
        ("结算方式：电汇|||账期：票到30天", "双方同意" * 12 + "，以电汇方式结算，付款条件为票到3\n0天。"),
        ("：2026年3月1日至2027年2月28日", "自2026.03.01起至2027-2-28止。"),
        ("利巴韦林颗粒|50mg*18袋|盒|30|4.125|123.75", "利巴韦林|50mg*18袋|盒|30|4.125|123.75\n^颗粒"),
        ("利巴韦林颗粒|", "第1页共2页\f远山药业有限公司购销合同\n\n利巴韦林颗粒|"),
        ("利巴韦林颗粒|", "小计|||||700.00\f品名|规格|单位|数量|单价|金额\n利巴韦林颗粒|"),
        ("合计：捌佰贰拾叁元柒角伍分|||||¥823.75", "合计|||230||823.75"),
        ("|||||¥823.75", ""),
        ("捌佰贰拾", "捌值贰拾"),
    ],
)
def test_other_ways_to_print_the_same_contract_give_the_same_values(old, new):
    assert stated(read(changed(old, new))) == stated(read())


def test_columns_are_found_by_heading_in_any_order_among_others():
    table = """\
序号|金额(元)|数量|商品名称|生产单位|批号|含税单价|单位|规格型号
1|700.00|200|甲硝唑片|东岭制药厂|260101|3.50|盒|0.2g*21片
2|123.75|30|利巴韦林颗粒|西岭制药厂|260102|4.125|盒|50mg*18袋
"""
    assert stated(read(changed(CONTRACT[CONTRACT.index("品名") : CONTRACT.index("合计")], table))) == stated(read())


@pytest.mark.parametrize(
    ("old", "new", "fields", "cause"),
    [
        ("|200|", "|260|", {"items[0].quantity", "items[0].unit_price"}, "260 × 单价 3.50 不等于金额 700.00"),
        ("|200|", "||", {"items[0].quantity"}, "没有识别出第 1 行的数量"),
        ("甲硝唑片|0.2g*21片|盒|200|3.50|700.00\n", "", {"items"}, "相加为 123.75"),
        ("捌佰", "柒佰", {"total_amount"}, "大写金额 723.75"),
        ("合计：捌佰贰拾叁元柒角伍分|||||¥823.75\n", "", {"total_amount", "items"}, "合计金额"),
        ("2月28日", "2月28日\n第1页共2页", {"items"}, "漏扫"),
        ("2027年", "2025年", {"contract_validity"}, "晚于"),
        ("2月28日", "2月30日", {"contract_validity"}, "没有识别出"),
        ("2026年3月1日至2027年2月28日", "十二个月", {"contract_validity"}, "只写了有效期“十二个月”"),
        ("PO-2610", "XS-77", {"contract_no"}, "不符合"),
        ("PO-2610", "", {"contract_no"}, "没有识别出"),
        ("远山药业", "远川药业", {"supplier_name"}, "文件名"),
        ("何静", "何婧", {"planner_name"}, "文件名"),
        ("2月28日", "2月28日\n付款期限：票到90天", {"payment_term_text"}, "两处不同"),
        ("|||账期：票到30天", "||账期|票到30天\n^|||内付九成", {"payment_term_text"}, "少读"),
    ],
)
def test_what_has_no_proof_is_flagged_with_its_cause(old, new, fields, cause):
    found = doubts(read(changed(old, new)))
    assert set(found) == fields
    assert all(cause in reason for reason in found.values())


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("票到30天", "票到80天", "payment_term_text"),
        ("PO-2610", "PO-2618", "contract_no"),
        ("3月1日", "8月1日", "contract_validity"),
        ("0.2g", "0.3g", "items[0].spec"),
        ("4.125", "4.1251", "items[1].unit_price"),  # both prices round to the same amount
    ],
)
def test_two_readings_that_differ_are_flagged(old, new, field):
    assert set(doubts(read(again=changed(old, new)))) == {field}


def test_where_many_readings_differ_those_that_agree_are_not_trusted_either():
    reading = read(again=changed("|盒|", "|盘|").replace("0.2g", "0.3g"))
    assert set(doubts(reading)) == {f"items[{row}].{name}" for row in (0, 1) for name in ("name", "spec", "unit")}


def test_a_clear_second_reading_mends_an_unsure_name_and_a_figure_that_did_not_multiply():
    assert stated(
        read(changed("甲硝唑片|0.2g*21片|盒|200", "甲硝坐片|0.2g*21片|盒|280"), again=CONTRACT, score=0.6)
    ) == (stated(read()))


@pytest.mark.parametrize(("formats", "cause"), [([], "尚未设置"), (["[A-Z0-9-]+"], "分不清"), (["PO-("], "设置有误")])
def test_a_number_that_no_format_settles_is_kept_as_read_and_flagged(formats, cause):
    reading = read(changed("PO-2610", "P0-2610"), formats=formats)
    assert reading.contract_no == "P0-2610"
    assert cause in doubts(reading)["contract_no"]


@pytest.mark.parametrize("name", ["scan0001.pdf", "20260301_远山药业_何静_批次合同.pdf"])
def test_a_file_name_need_not_give_the_supplier_in_full(name):
    assert stated(read(name=name)) == stated(read())


def test_a_party_with_no_role_is_not_guessed_to_be_the_supplier():
    reading = read(changed("供方", "乙方").replace("需方", "甲方"), name="scan0001.pdf")
    assert (reading.supplier_name, set(doubts(reading))) == (None, {"supplier_name"})


def test_a_planner_who_is_not_printed_is_null_and_not_flagged():
    reading = read(changed("计划员：何静", ""))
    assert (reading.planner_name, reading.needs_review) == (None, [])


@pytest.mark.parametrize(
    ("text", "number"),
    [("8,275.18", "8275.18"), ("8.275.18", "8275.18"), ("1,200", "1200"), ("1.200", "1.2"), ("¥5元", "5")]
    + [(text, None) for text in ("12,34", "6O", "1.2.3", "", "NaN", "1e3")],
)
def test_figures_are_parsed_as_printed_or_not_at_all(text, number):
    assert values.number(text) == (number and Decimal(number))


def test_every_accepted_spelling_in_capitals_gives_its_amount():
    if not (outside := os.environ.get("LIUZHUAN_OUTSIDE_DATA")):
        pytest.skip("LIUZHUAN_OUTSIDE_DATA is not set")
    with (Path(outside) / "data/rmb_uppercase.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    expected = {
        spelling.rstrip("整正"): Decimal(row["amount"])
        for row in rows
        for spelling in row["all_accepted_spellings"].split("|")
    }
    assert expected
    assert {spelling: values.capitals(spelling) for spelling in expected} == expected
