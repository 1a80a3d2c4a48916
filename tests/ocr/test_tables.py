"""Tables of goods, and the pages that they run over."""

import pytest

from ocr_service.fields import find_fields
from tests.support.typed_contracts import CONTRACT, changed, doubts, read, stated, typed

TABLE = CONTRACT[CONTRACT.index("品名") : CONTRACT.index("结算方式")]
HEADINGS, FIRST, SECOND, TOTAL = TABLE.splitlines()
OPENING, CLOSING = CONTRACT.split(TABLE)
FIGURES = "|50mg*18袋|盒|30|4.125|123.75"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (HEADINGS, "产品|规格|计量|采购|含税单|金额\n^名称|型号|单位|数量|价（元）|（元）"),
        (HEADINGS, "品名|规格|位|数|单价|金额"),
        (HEADINGS, "品名|规格|单位|数量|单价|含税金"),
        (SECOND, f"利巴韦林\n^颗粒{FIGURES}"),
        (SECOND, f"利巴\n^韦林{FIGURES}\n^颗粒"),
        (SECOND, f"利巴韦林{FIGURES}\f颗粒"),
        (SECOND, f"利巴韦林{FIGURES}\f{HEADINGS}\n颗粒"),
        (SECOND, f"（二）颗粒剂\n{SECOND}"),
        (SECOND, f"制单：林海\f{SECOND}"),
        ("123.75\n", "123.\n^|||||75\n"),
        ("|200|3.50", "|200盒|3.50元/盒"),
        (TOTAL, "合计：捌佰贰拾叁\n^元柒角伍分"),
        (TOTAL, "合计|||230||823.75|107.09"),
        (TABLE, f"品名及规格||数量|单价|金额\n甲硝唑片0.2g*21片||200盒|3.50|700.00\n"
         f"利巴韦林颗粒50mg*18袋||30盒|4.125|123.75\n{TOTAL}\n"),
        (TABLE, f"商品名|通用名|规格|数量（盒）|不含税单价|含税单价|金额|价税合计\n"
         f"青禾|甲硝唑片|0.2g*21片|200|3.10|3.50|619.47|700.00\n"
         f"东岭|利巴韦林颗粒|50mg*18袋|30|3.65|4.125|109.51|123.75\n{TOTAL}\n"),
    ],
)  # fmt: skip
def test_other_ways_to_set_the_table_give_the_same_values(old, new):
    assert stated(read(changed(old, new))) == stated(read())


@pytest.mark.parametrize(
    "headings", ["品名|规格|单位|数量|单价|金额（万元）", "单位：万元\n品名|规格|单位|数量|单价（元）|金额"]
)
def test_amounts_in_ten_thousands_are_given_in_yuan(headings):
    reading = read(changed(TABLE, f"{headings}\n甲硝唑片|0.2g*21片|盒|20000|3.50|7.00\n合计|||||7.00\n"))
    assert (reading.items[0].amount, reading.total_amount, reading.needs_review) == ("70000", "70000", [])


def test_a_table_says_which_columns_it_prints():
    table = find_fields(typed("品名|数量|金额\n甲硝唑片|200盒|700.00")).table
    assert table.columns == {"name", "unit", "quantity", "amount"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (SECOND, f"颗粒剂\n{SECOND}", "分不清"),
        (SECOND, f"{SECOND}\n^赠品||盒", "分不清"),
        (TOTAL, f"{TOTAL}\n优惠后合计：¥800.00", "与合计 800.00 不一致"),
    ],
)
def test_a_table_that_may_be_misread_is_flagged(old, new, cause):
    assert cause in doubts(read(changed(old, new)))["items"]


def paged(footer, order):
    pages = [f"{OPENING}{HEADINGS}\n{FIRST}\n", f"{SECOND}\n{TOTAL}\n", "双方应友好协商。\n", CLOSING]
    return "\f".join(pages[number - 1] + footer.format(number) for number in order)


@pytest.mark.parametrize("footer", ["{}/4", "-{}-", "第{}页", "第{}页共4页", "{}"])
def test_numbered_pages_are_read_in_their_order_and_a_missing_one_is_noticed(footer):
    assert stated(read(paged(footer, [2, 1, 4, 3]))) == stated(read())
    assert "漏扫" in doubts(read(paged(footer, [1, 2, 4])))["items"]


def test_a_page_scanned_twice_neither_doubles_the_order_nor_hides_a_missing_one():
    assert "items" in doubts(read(paged("{}/4", [1, 1, 2, 3, 4])))
    assert find_fields(typed(paged("{}/4", [1, 2, 4, 4]))).missing_pages == [3]


def test_a_page_scanned_twice_does_not_hide_a_missing_one():
    reading = read(f"{OPENING}{TABLE}第1页共3页\f{CLOSING}第3页共3页\f第3页共3页")
    assert "缺少第 2 页" in doubts(reading)["items"]


def test_a_table_with_no_prices_says_so_for_each_row():
    found = doubts(read(changed("|单价|", "|").replace("|3.50|", "|").replace("|4.125|", "|")))
    assert set(found) == {"items[0].unit_price", "items[1].unit_price"}
    assert all("没有找到“单价”一列" in reason for reason in found.values())


def test_a_price_without_tax_beside_an_amount_with_it_is_named_as_the_likely_cause():
    assert "不含税" in doubts(read(changed("|3.50|", "|3.0973|")))["items[0].unit_price"]
