"""Look-ups in the mapping tables, and what a person's edit does to a contract's codes."""

from uuid import uuid4

import pytest

from domain.core.actor import Role
from domain.core.errors import Forbidden, Invalid, Problem
from domain.procurement.mapping.rules import codes
from domain.procurement.mapping.rules.lookup import Rules
from domain.procurement.mapping.rules.rows import SHAPES, Table
from domain.procurement.rules import edits, review
from domain.procurement.rules.contract import Contract, Draft, Sighting, checked
from domain.procurement.rules.nodes import BotError, Node
from sandbox.demo.procurement import CLEAR, MAPPING

CAPSULES = {"name": "阿莫西林胶囊", "spec": "0.25g*24粒", "unit": "盒"}
PRINTED = CLEAR.fields | {"contractType": "BATCH"}


def rules_of(**tables):
    listed = (MAPPING | tables).items()
    return Rules(SHAPES[Table(table)].model_validate(row) for table, rows in listed for row in rows)


RULES = rules_of()
MAPPED = codes.filled(PRINTED, RULES)


def form_for(role, values, rules=RULES, **draft):
    return {field.name: field for field in review.fields_for(role, Draft(values=values, **draft), uuid4(), rules)}


def after(role, values, rules=RULES, note="有原因", **given):
    shown = list(form_for(role, values, rules).values())
    answer = {field.name: field.value for field in shown} | given
    result = codes.recoded(values, edits.answered(values, shown, answer), rules)
    edits.require_reason(edits.edits_between(values, result), shown, note)
    return result


@pytest.mark.parametrize(
    ("listed", "printed", "code"),
    [
        ([{}], {"name": "阿莫西林 胶囊", "spec": "０.２５G×24粒"}, "0"),
        ([{"spec": "0.25g", "pack": "24粒"}], {"spec": "0.25gx24粒"}, "0"),
        ([{}], {"spec": "0.25g*36粒"}, None),
        ([{}], {"spec": "250mg*24粒"}, None),
        ([{}], {"spec": "0.25g"}, None),
        ([{}], {"spec": None}, None),
        ([{}], {"name": "阿莫西林分散片"}, None),
        ([{}], {"unit": "件"}, None),
        ([{"maker": "甲厂"}], {}, "0"),
        ([{"maker": "甲厂"}], {"maker": "乙厂"}, None),
        ([{"maker": "甲厂"}, {"maker": "乙厂"}], {}, None),
        ([{"maker": "甲厂"}, {"maker": "乙厂"}, {}], {"maker": "乙厂"}, "1"),
        ([{"supplierCode": "别家"}], {}, None),
        ([{"maker": "甲厂"}, {"maker": "乙厂"}, {"supplierCode": MAPPED["supplierCode"]}], {}, "2"),
    ],
)
def test_goods_match_exactly_or_are_only_suggested(listed, printed, code):
    rules = rules_of(goods=[CAPSULES | row | {"code": str(at)} for at, row in enumerate(listed)])
    values = codes.filled(PRINTED | {"items": [CAPSULES | printed]}, rules)

    assert values["items"][0].get("goodsCode") == code
    if code is None:
        [gap] = codes.gaps(values, Role.PURCHASING)
        assert "0" in [option.value for option in gap.suggestions(rules)]


@pytest.mark.parametrize(
    ("phrase", "term"),
    [
        ("现款现货。", ("PREPAY", None, None, "XK")),
        ("月结六十天", ("MONTH_END", 60, "day", "YJ60")),
        ("月结45天", ("MONTH_END", 45, "day", "YJ")),
        ("票到30天", ("AFTER_INVOICE", 30, "day", None)),
        ("月结", (None, None, None, None)),
    ],
)
def test_the_dictionary_goes_before_the_rules_and_the_site_gives_the_codes(phrase, term):
    payments = [
        {"text": "现款现货", "mode": "PREPAY", "code": "XK"},
        {"mode": "MONTH_END", "code": "YJ"},
        {"mode": "MONTH_END", "n": 60, "code": "YJ60"},
    ]
    values = codes.filled(PRINTED | {"paymentTermText": phrase}, rules_of(payments=payments))
    assert tuple(map(values.get, ("paymentMode", "paymentN", "paymentUnit", "paymentCode"))) == term
    assert bool(codes.gaps(values, Role.PLANNER)) == (term[3] is None)


def test_the_narrowest_routing_row_wins():
    rules = rules_of(
        roles=[
            {"node": "M5_ORDER", "role": "QUALITY"},
            {"error": "PAGE_CHANGED", "role": "PLANNER"},
            {"node": "M5_ORDER", "error": "PAGE_CHANGED", "role": "PURCHASING"},
        ],
        platforms=[{"platform": "a"}, {"node": "M5_ORDER", "platform": "b"}],
    )
    errors = (BotError.PAGE_CHANGED, BotError.DATA_REJECTED, BotError.LOGIN_FAILED)
    assert [rules.role_for(Node.M5_ORDER, error) for error in errors] == ["PURCHASING", "QUALITY", "QUALITY"]
    assert [rules.role_for(Node.REBATE_LINES, error) for error in errors] == ["PLANNER", "PURCHASING", "OPS"]
    assert [rules.platform_for(node) for node in (None, Node.M5_ORDER, Node.REBATE_LINES)] == ["a", "b", None]


def test_a_contract_is_the_same_under_any_of_its_suppliers_names():
    names = [{"name": name, "code": "S1"} for name in ("国药控股", "国药控股股份有限公司")]
    contracts = [
        checked(Contract, codes.filled(PRINTED | {"supplierName": row["name"]}, rules_of(suppliers=names)))
        for row in names
    ]
    assert contracts[0].identity == contracts[1].identity


def test_codes_follow_corrected_words_and_a_chosen_code_follows_its_line():
    first, second, *others = CLEAR.fields["items"]
    chosen = after(Role.PURCHASING, MAPPED, items=[{"goodsCode": "OWN"}, {}, {}, {}])
    assert [chosen["items"][0][name] for name in ("goodsCode", "supplySource")] == ["OWN", None]

    moved = after(
        Role.PLANNER, chosen, items=[second, first, *others], paymentTermText="月结30天", supplierName="新公司"
    )
    assert [item["goodsCode"] for item in moved["items"][:2]] == [MAPPED["items"][1]["goodsCode"], "OWN"]
    assert (moved["paymentMode"], moved["paymentN"], moved["supplierCode"]) == ("MONTH_END", 30, None)

    renamed = after(Role.PLANNER, chosen, items=[first | {"spec": "0.5g*24粒"}, second, *others])
    assert renamed["items"][0]["goodsCode"] is None


def test_a_newer_version_replaces_a_choice_only_where_it_has_a_new_answer():
    chosen = after(Role.PURCHASING, MAPPED, supplierCode="OWN", items=[{"goodsCode": "OWN"}, {}, {}, {}])
    first, second, _, *others = MAPPING["goods"]
    newer = rules_of(goods=[first | {"code": "NEW1"}, second | {"code": "NEW2"}, *others])

    values = codes.remapped(chosen, RULES, newer)

    assert values["supplierCode"] == "OWN"
    assert [item["goodsCode"] for item in values["items"]] == ["NEW1", "NEW2", None, others[0]["code"]]


def test_each_role_changes_only_its_own_fields():
    assert form_for(Role.QUALITY, MAPPED) == form_for(Role.OPS, MAPPED) == {}
    assert "supplierCode" not in form_for(Role.PLANNER, MAPPED)
    assert edits.offered(list(form_for(Role.PURCHASING, MAPPED).values())) == {
        *("supplierCode", "items", "goodsCode", "supplySource", "quantity", "unitPrice", "keep")
    }
    with pytest.raises(Forbidden):
        after(Role.PLANNER, MAPPED, items=MAPPED["items"])
    with pytest.raises(Forbidden):
        after(Role.PURCHASING, MAPPED, items=[{}])


def test_a_new_price_needs_a_reason_and_the_amounts_follow_it():
    lines = [{"unitPrice": "8.005"}, {"quantity": "600.00"}, {}, {}]
    with pytest.raises(Invalid, match="第 1 行单价"):
        after(Role.PURCHASING, MAPPED, note=None, items=lines)

    assert list(map(str, edits.edits_between(MAPPED, after(Role.PURCHASING, MAPPED, items=lines)))) == [
        "第 1 行单价：8.65 → 8.005",
        "第 1 行金额：10380.00 → 9606.00",
        "合计金额：26489.00 → 25715.00",
    ]


@pytest.mark.parametrize(
    "term", [{"paymentMode": "PREPAY"}, {"paymentN": None}, {"paymentMode": "NEXT_MONTH_DAY"}, {"paymentN": "-1"}]
)
def test_a_mode_and_a_number_that_do_not_belong_together_are_refused(term):
    with pytest.raises(Invalid) as refused:
        after(Role.PLANNER, MAPPED, **term)
    assert [problem.field for problem in refused.value.problems] == ["fields.paymentN"]


def test_a_cell_that_was_not_read_is_shown_with_its_line_and_missing_pages_are_named():
    sightings = {
        "items[1].name": Sighting(text="布洛芬", page=2, box=(0.1, 0.5, 0.3, 0.52)),
        "items[1].amount": Sighting(text="7440.00", page=2, box=(0.8, 0.51, 0.9, 0.53)),
    }
    missing = "按页码看，文件里缺少第 3 页，请检查是否漏扫。"
    doubts = [Problem("items[1].quantity", "没有识别到"), Problem("items", missing)]
    fields = form_for(Role.PLANNER, MAPPED, doubts=doubts, sightings=sightings)

    crop = fields["items"].crops["1.quantity"]
    assert (crop.page, crop.box) == (2, (0.1, 0.5, 0.9, 0.53))
    draft = Draft(values=MAPPED, doubts=doubts)
    assert review.reviewer_of(draft) is Role.PLANNER
    assert review.why_asked(Role.PLANNER, draft, list(fields.values())).startswith(missing)
    assert "重新扫描" in review.what_is_asked(Role.PLANNER, draft)
