"""The ways in which contracts word their parties, number, payment and validity."""

import random

import pytest

from tests.support.typed_contracts import CONTRACT, changed, doubts, read, stated

UNNAMED = "scan0001.pdf"
PARTIES = "供方：远山药业有限公司|||合同编号：PO-2610\n需方：临江医药有限公司|||计划员：何静"
NUMBER = "合同编号：PO-2610|||计划员：何静\n"
PAYMENT = "结算方式：电汇|||账期：票到30天"
VALIDITY = "合同有效期：2026年3月1日至2027年2月28日"


@pytest.mark.parametrize(
    "parties",
    [
        "甲方（卖方）：远山药业有限公司\n乙方（买方）：临江医药有限公司",
        "甲方（需方）：临江医药有限公司\n乙方：远山药业有限公司",
        "甲方：临江医药有限公司（以下简称买方）\n乙方：远山药业有限公司（以下简称“卖方”）\n丙方：通达物流有限公司",
        "临江医药有限公司（以下简称甲方）\n远山药业有限公司（以下简称乙方）\n甲方向乙方采购下列药品。",
        "甲方：远山药业有限公司\n乙方：临江医药有限公司\n甲方同意向乙方出售下列药品。",
        "需方|||供方\n单位名称（章）：临江医药有限公司|||单位名称（章）：远山药业有限公司",
        "|供方||需方\n单位名称：远山药业有限公司||单位名称：临江医药有限公司",
        "供方|单位名称：远山药业有限公司\n需方|单位名称：临江医药有限公司",
        "供应商||采购单位\n远山药业有限公司||临江医药有限公司",
        "乙方（供方）：（盖章）远山药业有限公司",
        "供方：.|远山药业有限公司",
        "供|方：____远山药业有限公司____",
        "供方：远山药业有限公司\n供方（盖章）：远出药业有限公司",
    ],
)
def test_the_supplier_is_known_by_its_role_however_that_is_given(parties):
    assert stated(read(changed(PARTIES, NUMBER + parties), name=UNNAMED)) == stated(read())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("合同编号：", "订单编号："),
        ("合同编号：", "No."),
        ("合同编号：", "合同编号"),
        ("计划员：何静", "计划员：何静\n订单编号：PO-7777|||采购员：林海\n框架合同编号：PO-1111"),
        ("票到30天", "票到.30天"),
        ("计划员：何静", "计划员：何静（13800000000）"),
        (PAYMENT, "结算方式|账期|交货地点\n电汇|票到30天|临江"),
        (PAYMENT, "第三条结算方式、时间及地点：电汇，票到30天"),
        (PAYMENT, "第三条付款方式电汇，票到30天。"),
        (PAYMENT, "三、付款方式\n电汇，票到30天。"),
        (PAYMENT, "结算方式及期限：票到30天电汇"),
        (PAYMENT, "结算方式：票到30天|||付款方式：电汇"),
        (PAYMENT, "结算方式：买方以电汇方式支付货款。\n账期：票到30天|||一式两份"),
        (PAYMENT, "结算方式：□现金☑电汇□支票\n账期：□款到发货|√票到30天"),
        (PAYMENT, "结算方式：现金□电汇☑支票□\n账期：票到|30天"),
        (PAYMENT, PAYMENT + "\n买方逾期付款超过10日的，应在5日内支付货款5%的违约金。\n卖方收到货款后3日内发货。"),
        (PAYMENT, "买方不得以现金方式支付，应以电汇方式支付。\n账期：票到30天"),
        (VALIDITY, "有效期限：二〇二六年三月一日至二O二七年二月二十八日"),
        (VALIDITY, "有效期限：2026|年3|月1日|至2027年|2月28日"),
        (VALIDITY, "生效日期：2026-03-01|||失效日期：2027/2/28"),
        (VALIDITY, "本合同自2026年3月1日起生效，至2027年2月28日终止。"),
        (VALIDITY, "本协议有效期为12个月，自2026年3月1日起至2027年2月28日止。"),
        (VALIDITY, "本合同有效期自签订之日起至2027年2月28日。\n签订日期：2026年3月1日"),
        (VALIDITY, "药品有效期：2026年1月1日至2028年6月30日。\n许可证有效期至2030年1月1日。\n" + VALIDITY),
    ],
)
def test_other_wordings_give_the_same_values(old, new):
    assert stated(read(changed(old, new))) == stated(read())


@pytest.mark.parametrize(
    ("clause", "how", "when"),
    [
        (
            "2.1买方以电汇方式支付。\n2.2买方应于票到后45个工作日内付清，卖方应保证发票真实。",
            "电汇",
            "买方应于票到后45个工作日内付清",
        ),
        ("付款方式：验收后九十日内电汇付款。", "电汇", "验收后九十日内电汇付款"),
        ("结算方式：电汇\n付款期限：收到税率为13%的发票后30日内", "电汇", "收到税率为13%的发票后30日内"),
        ("结算方式：电汇\n付款期限：预付30%，\n余款货到付清", "电汇", "预付30%，余款货到付清"),
        (f"结算方式|电汇\n付款条件|{'验收合格' * 12}后付清\n质量要求|国标", "电汇", f"{'验收合格' * 12}后付清"),
        ("结算方式：月结30天", "月结30天", "月结30天"),
        ("结算方式：月结30天，不接受现金", "月结30天，不接受现金", "月结30天，不接受现金"),
    ],
)
def test_payment_in_sentences_is_kept_as_printed(clause, how, when):
    reading = read(changed(PAYMENT, clause))
    assert (reading.settlement_text, reading.payment_term_text, reading.needs_review) == (how, when, [])


@pytest.mark.parametrize(
    ("old", "new", "field", "cause"),
    [
        ("合同编号：PO-2610", "合同编号：|工程代号：PO-2610", "contract_no", "没有识别出"),
        ("合同编号：", "原合同编号：", "contract_no", "没有识别出"),
        ("供方：远山药业有限公司", "供方：远山药业有限公司临江仓", "supplier_name", "少读"),
        ("电汇", "□现金电汇□支票", "settlement_text", "选项"),
        ("电汇", "现金电汇支票", "settlement_text", "选项"),
        ("电汇", "☑现金☑电汇□支票", "settlement_text", "选项"),
        ("电汇", "按以下第2种方式", "settlement_text", "选项"),
        ("电汇", "A.现金B.电汇", "settlement_text", "选项"),
        ("结算方式：电汇", "运费支付方式：现金", "settlement_text", "没有识别出"),
        ("票到30天", "货到后____日内付款", "payment_term_text", "少读"),
        ("票到30天", "验收合格后\n30天内", "payment_term_text", "少读"),
        ("账期：票到30天", "\n1、合同签订后预付30%；\n2、验收后60日内付清余款。", "payment_term_text", "两处不同"),
        ("利巴韦林颗粒", "同上", "items[1].name", "没有识别出"),
        ("电汇", "详见附件", "settlement_text", "没有识别出"),
        ("票到30天", "款到发货|票到30天", "payment_term_text", "选项"),
        ("票到30天", "票到30天付九成。余款于12个月后支付。", "payment_term_text", "两处不同"),
        (VALIDITY, "药品有效期：2026年3月1日至2027年2月28日", "contract_validity", "没有识别出"),
        (VALIDITY, "有效期自盖章之日起至2027年2月28日。\n签订日期：2026.3.1", "contract_validity", "暂按签订日期"),
    ],
)
def test_what_a_wording_leaves_open_is_flagged(old, new, field, cause):
    found = doubts(read(changed(old, new), name=UNNAMED))
    assert list(found) == [field]
    assert cause in found[field]


@pytest.mark.parametrize(
    "clause", ["合同期限：自签订之日起一年。\n签订日期：2026.3.1", "有效期12个月，自2026年3月1日起。"]
)
def test_dates_worked_out_from_a_duration_are_offered_for_a_person_to_confirm(clause):
    reading = read(changed(VALIDITY, clause))
    assert reading.contract_validity == read().contract_validity
    assert "推算" in doubts(reading)["contract_validity"]


@pytest.mark.parametrize(("once", "flagged"), [("□现金电汇□支票", []), ("□现金□电汇支票", ["settlement_text"])])
def test_a_tick_that_only_the_second_reading_saw_passes_if_the_first_saw_no_empty_box_there(once, flagged):
    reading = read(changed("电汇", once), again=changed("电汇", "□现金☑电汇□支票"))
    assert (reading.settlement_text, list(doubts(reading))) == ("电汇", flagged)


def test_a_garbled_contract_is_still_read_and_keeps_no_unflagged_wrong_total():
    rng = random.Random(1)
    scraps = [
        "|",
        "\n",
        "\n^",
        "\f",
        "：",
        "一、",
        "□",
        "☑",
        "（",
        "万",
        "供方",
        "单位名称：",
        "合计",
        "第1页",
        "_",
        "",
    ]
    for _ in range(150):
        text = CONTRACT
        for _ in range(rng.randint(1, 12)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(scraps) + text[at + rng.choice([0, 1, 8]) :]
        reading = read(text)
        assert reading.total_amount == "823.75" or {"total_amount", "items"} & set(doubts(reading)), text
