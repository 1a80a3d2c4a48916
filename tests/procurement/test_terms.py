"""Payment terms. The phrases here are invented and model-labelled."""

import csv
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from cli.main import app
from domain.procurement.rules.terms import parse

CLEAR = {
    ("PREPAY", None, None): "先款后货 先付款，后发货 全额预付 预付全款 100%预付 付款后发货 款到后3日内发货 "
    "发货前一次性付清 卖方收到全部货款后发货 全款到账后安排发货 先付后发 电汇，款到发货",
    ("AFTER_SHIPMENT", 15, "day"): "发货后十五日内付款 自发货之日起15天内结清 货物发出后15天",
    ("AFTER_RECEIPT", 0, "day"): "货到即付 到货付款 货到后立即付款 货到当天结清 货到付款（现金）",
    ("AFTER_RECEIPT", 60, "day"): "货到六十天 货到陆拾天 货到６０天 到货后60个自然日内以电汇方式支付。 "
    "买方应于收到卖方货物之日起六十（60）日内付清全部货款 账期：货到60天 货物送达后60天内付6个月银行承兑",
    ("AFTER_ACCEPTANCE", 7, "workday"): "验收合格入库后7个工作日内付款 货到，验收合格后七个工作日 "
    "产品经甲方验收合格后7个工作日内支付",
    ("AFTER_INVOICE", 0, "day"): "票到付款 收到发票后立即支付",
    ("AFTER_INVOICE", 120, "day"): "票到一百二十天 见票120天 "
    "开票后120天 甲方收到乙方开具的合法有效的增值税专用发票后120日内付款",
    ("MONTH_END", 60, "day"): "月结60 月结六十天 60天月结 月结60日 月结，60天 月结60天电汇 月结60天(180天银行承兑) "
    "月结60天，半年期承兑汇票",
    ("NEXT_MONTH_DAY", 25, "day_of_month"): "次月25日前付款 下月25号结算 月结，次月二十五日支付 每月25号结清上月货款 "
    "当月货款次月25日前付清",
    ("SELL_THROUGH", None, None): "按实际销售结算 实销实结，银行转账",
    ("BATCH_HOLD", None, None): "压批 压批结算 压一批 送二结一 压批付款",
}
UNCLEAR = (
    "票到6O天 货到三五天 货到一百八天 票到30-60天 票到30或60天 票到30天左右 月结30.5天 月结1,20天 票到3个月 票到900天 "
    "30天 60天内付款 月结25日 次月结30天 次月付款 次月45日 每月25日付款 每月25日前支付当月货款 货到90天承兑 "
    "6个月银行承兑 货到票到45天内付款 验收合格并收到发票后30天 货到付款，票到30天 货到30天，货到60天 "
    "货到30天，货到30个工作日 "
    "货到30天内验收 30天内发货 货到后30天内不付款 非月结30天 货到前7天付款 发货前3天付清 验收后付款 压两批 "
    "预付30% 预付款，余款货到付 款到发货，月结30天 货到30天内付95% 收货后三十（60）日 收到货款后30天 "
    "月结30天起 发票30天内开具 票到30天内有效 货到30天内提供 电汇 ， "
)


def stated(phrase):
    term = parse(phrase)
    return term and (term.mode, term.n, term.unit)


@pytest.mark.parametrize(("term", "phrases"), CLEAR.items())
def test_clear_phrases_give_their_mode_number_and_unit(term, phrases):
    assert {phrase: stated(phrase) for phrase in phrases.split()} == dict.fromkeys(phrases.split(), term)


def test_a_person_decides_on_the_rest():
    phrases = [*UNCLEAR.split(), "", "月结30 6个月承兑", "票到1 5天", "票到60天" + "。" * 200]
    assert [phrase for phrase in phrases if stated(phrase)] == []


@given(
    st.sampled_from(" ".join(CLEAR.values()).split()), st.sampled_from(["不", "或", "半", "约", "?", "除外"]), st.data()
)
def test_a_word_that_the_rules_do_not_know_always_goes_to_a_person(phrase, word, data):
    at = data.draw(st.integers(0, len(phrase)))
    assert parse(phrase[:at] + word + phrase[at:]) is None


@pytest.mark.parametrize("source", ["own", "outside"])
def test_a_list_of_phrases_has_no_wrong_term_and_most_clear_ones_resolved(source):
    path = Path(__file__).with_name("payment_phrases.tsv")
    if source == "outside":
        if not (outside := os.environ.get("LIUZHUAN_OUTSIDE_DATA")):
            pytest.skip("LIUZHUAN_OUTSIDE_DATA is not set")
        path = Path(outside, "data/payment_terms.tsv")
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    true = {row["phrase"]: (row["mode"], int(row["n"]) if row["n"] else None, row["unit"] or None) for row in rows}
    resolved = {phrase: term for phrase in true if (term := stated(phrase))}
    clear = sum(row["mode"] != "AMBIGUOUS" for row in rows)
    print(f"{source}: {len(resolved)} of {clear} clear phrases resolved; {len(rows) - clear} are unclear")

    assert resolved == {phrase: true[phrase] for phrase in resolved}
    assert len(resolved) >= 0.85 * clear


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_the_command_reads_a_file_or_standard_input(tmp_path, encoding):
    content = "票到六十天\r\n\r\n月结\r\n".encode(encoding)
    (tmp_path / "terms.txt").write_bytes(content)

    for arguments, typed in (([str(tmp_path / "terms.txt")], None), ([], content)):
        result = CliRunner().invoke(app, ["terms", *arguments], input=typed)
        assert [json.loads(line) for line in result.stdout.splitlines()] == [
            {"phrase": "票到六十天", "mode": "AFTER_INVOICE", "n": 60, "unit": "day"},
            {"phrase": "月结", "mode": None, "n": None, "unit": None},
        ]
