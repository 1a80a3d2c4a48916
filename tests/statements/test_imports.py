"""Ledgers and customers coming in: by file, from an ERP and by hand."""

import asyncio
from dataclasses import replace

import pytest
from playwright.async_api import expect

from domain.core.errors import Invalid
from domain.statements.reader import read
from domain.statements.rules import feed
from sandbox.client import Refused
from sandbox.demo.statements import API, ZONE, sample_ledger
from tests.statements.samples import ledger

SALE, RECEIPT = "A,S1,2026-01-05,sale,100", "A,R1,2026-01-06,receipt,40"
FED_SALE = {"customer": "A", "type": "sale", "document": "S1", "date": "2026-01-05", "amount": 10000}
MARKUP = "<b id=planted>{{7*7}}</b>"


def counts(answer):
    return answer["added"], answer["corrected"], answer["unchanged"]


async def upload(desk, content, kind="ledger"):
    file = await desk.clerk.data("POST", f"{API}/uploads", files={"file": ("表.csv", content.encode())})
    return f"{API}/uploads/{file['id']}/{kind}"


async def places(refusing):
    with pytest.raises(Refused) as refused:
        await refusing
    return [detail["field"] for detail in refused.value.answer["details"]]


def fed(*documents):
    parsed = [feed.FedDocument.model_validate(each) for each in documents]
    with feed.refusing(parsed):
        return feed.ledger_of(parsed, ZONE)


def test_a_document_is_the_same_from_a_program_as_from_a_file():
    lines = [{"item": "油", "quantity": "-2", "price": "0.125"}, {"amount": -100}]
    sent = fed({**FED_SALE, "type": "return", "amount": None, "refersTo": "S0", "lines": lines})
    rows = ("A,S1,2026/1/5,退货,S0,油,2,0.125,", "A,S1,2026/1/5,退货,S0,,,,1")
    saved = read(
        ledger(*rows, header="customer,document,date,type,refers_to,item,quantity,price,amount").encode(), ZONE
    )
    assert [replace(each, row=0) for each in sent.documents] == [replace(each, row=0) for each in saved.documents]
    assert sent.documents[0].document.amount == 125


@pytest.mark.parametrize(
    ("second", "field"),
    [
        ({"document": "S1"}, "documents[1]"),
        ({"date": "01/02/2026"}, "documents[1].date"),
        ({"dueDate": "soon"}, "documents[1].dueDate"),
        ({"type": "receipt", "amount": -1}, "documents[1].amount"),
        ({"amount": None, "lines": [{"amount": 1}, {"item": "油"}]}, "documents[1].lines[1]"),
        ({"amount": None, "lines": [{"amount": 1, "discount": 1}]}, "documents[1].lines[0].discount"),
    ],
)
def test_a_programs_bad_document_is_named_by_its_field(second, field):
    with pytest.raises(Invalid) as refused:
        fed(FED_SALE, FED_SALE | {"document": "S2"} | second)
    assert [problem.field for problem in refused.value.problems] == [field]


async def test_a_file_is_previewed_applied_whole_or_not_at_all_and_never_doubled(desk):
    bad = ledger(SALE, "B,S2,yesterday,sale,1", "B,R2,2026-01-05,receipt,-1")
    assert await places(desk.import_ledger(bad)) == ["rows[3]", "rows[4]"]
    first = await upload(
        desk, ledger(SALE, RECEIPT, "A,C1,2026-01-07,receipt_cancel,,,R1", "A,C2,2026-01-07,撤销收款,,,R2")
    )
    preview = await desk.clerk.get(first)
    assert (counts(preview), preview["newCustomers"]) == ((4, 0, 0), 1)
    assert preview["warnings"] == ["撤销收款 C2 没有金额，所指的收款 R2 也不在往来账中"]
    assert (await desk.clerk.get(f"{API}/customers"))["total"] == 0

    answers = await asyncio.gather(desk.import_ledger(ledger(SALE, RECEIPT)), desk.import_ledger(ledger(RECEIPT, SALE)))
    assert sorted(map(counts, answers)) == [(0, 0, 2), (2, 0, 0)]

    changed = await upload(desk, ledger(SALE.replace("100", "90"), "B,S2,2026-01-05,sale,1"))
    preview = await desk.clerk.get(changed)
    assert [(each["amountBefore"], each["amount"]) for each in preview["corrections"]] == [(10000, 9000)]
    assert await places(desk.clerk.post(changed)) == ["rows[2]"]
    assert (await desk.clerk.get(f"{API}/customers"))["total"] == 1

    await desk.import_ledger(ledger(SALE.replace("100", "95")), acceptCorrections="true")
    with pytest.raises(Refused, match="预览之后"):
        await desk.clerk.data("POST", changed, data={"acceptCorrections": "true", "basedOn": preview["basedOn"]})
    consent = {"acceptCorrections": "true", "basedOn": (await desk.clerk.get(changed))["basedOn"]}
    assert counts(await desk.clerk.data("POST", changed, data=consent)) == (1, 1, 0)
    assert counts(await desk.clerk.data("POST", changed, data=consent)) == (0, 0, 2)

    await desk.import_ledger(ledger("A,QC1,2025-12-31,opening,7"))
    openings = await desk.clerk.get(await upload(desk, "客户编码,日期,期初余额\nA,2025-12-31,7\nB,2025-12-31,8"))
    assert openings["warnings"] == ["客户 A 已有期初余额，这一笔会加在它之上"]


async def test_an_erp_may_repeat_itself_and_cannot_count_a_moved_document_twice(company, desk):
    def send(*documents, to="documents", caller=desk.clerk, **more):
        return caller.post(f"{API}/{to}", {"documents": documents, **more})

    assert counts(await send(FED_SALE, to="documents/preview")) == (1, 0, 0)
    assert sorted(map(counts, await asyncio.gather(send(FED_SALE), send(FED_SALE)))) == [(0, 0, 1), (1, 0, 0)]
    assert counts(await desk.import_ledger(ledger(SALE))) == (0, 0, 1)
    assert await places(send(FED_SALE | {"amount": "100.00"})) == ["documents[0].amount"]

    moved, voided = FED_SALE | {"customer": "B"}, FED_SALE | {"amount": 0}
    assert await places(send(moved, acceptCorrections=True)) == ["documents[0]"]
    assert await places(send(moved, voided)) == ["documents[1]"]
    assert counts(await send(voided, acceptCorrections=True)) == (0, 1, 0)
    assert counts(await send(moved)) == (1, 0, 0)

    branch = await company.admin.post("/api/organisations", {"name": "分站"})
    outsider = await company.hire("branch", "CLERK", orgId=branch["id"], scope="ORG")
    for caller in (outsider, company.admin):
        with pytest.raises(Refused) as refused:
            await send(FED_SALE, to="documents/preview", caller=caller, orgId=(await desk.customer("A"))["orgId"])
        assert refused.value.status in (403, 404)
    assert counts(await send(FED_SALE, caller=outsider)) == (1, 0, 0)


async def test_customers_come_by_list_from_an_erp_and_by_hand(desk):
    by_hand = await desk.clerk.post(f"{API}/customers", {"code": " ００７ ", "name": "旧名"})
    with pytest.raises(Refused, match="已有这个编码"):
        await desk.clerk.post(f"{API}/customers", {"code": "007", "name": "另一位"})

    listed = await upload(desk, "客户编码,客户名称,手机号\n007,青禾,13800000001\n008,远山,138-0000-0001", "customers")
    expected = {"newCustomers": 1, "renamed": 1, "unchanged": 0, "newTargets": 2, "sharedTargets": 1}
    assert await desk.clerk.get(listed) == expected
    assert await places(desk.clerk.post(listed)) == ["shared"]
    assert [each["name"] for each in (await desk.clerk.get(f"{API}/customers"))["items"]] == ["旧名"]
    assert await desk.clerk.data("POST", listed, data={"shared": "true"}) == expected
    assert await desk.clerk.post(listed) == dict.fromkeys(expected, 0) | {"unchanged": 2}

    sent = {"code": "007", "targets": [{"kind": "EMAIL", "address": "a@example.com", "name": "财务"}]}
    for new_targets in (1, 0):
        assert (await desk.clerk.put(f"{API}/customers", {"customers": [sent]}))["newTargets"] == new_targets
    assert len(await places(desk.clerk.put(f"{API}/customers", {"customers": [sent, sent]}))) == 2

    await desk.clerk.put(f"{API}/customers/{by_hand['id']}", {"name": "青禾汽修"})
    await desk.clerk.post(f"{API}/customers/{by_hand['id']}/disable")
    (customer,) = (await desk.clerk.get(f"{API}/customers", status="DISABLED"))["items"]
    assert (customer["name"], [each["kind"] for each in customer["targets"]]) == ("青禾汽修", ["SMS", "EMAIL"])


@pytest.mark.slow
async def test_a_ledger_of_many_batches_is_stored_once(desk):
    rows = [f"K{n % 50},S{n},2026-01-05,sale,1" for n in range(7000)]
    assert counts(await desk.import_ledger(ledger(*rows[::2]))) == (3500, 0, 0)
    assert counts(await desk.import_ledger(ledger(*rows))) == (3500, 0, 3500)
    assert counts(await desk.import_ledger(ledger(*rows))) == (0, 0, 7000)


@pytest.mark.slow
async def test_a_clerk_imports_corrects_and_keeps_customers_in_the_console(company, desk, open_page):
    page = await open_page(desk.clerk)

    async def press(name):
        await page.get_by_role("button", name=name, exact=True).locator("visible=true").last.click()

    async def see(text):
        await expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()
        assert await page.locator("#planted").count() == 0

    async def choose(content, label="往来账文件"):
        file = {"name": "账.csv", "mimeType": "text/csv", "buffer": content.encode("gbk")}
        await page.get_by_label(label).set_input_files(file)
        await press("上传并预览")

    await page.goto("/console/statements/customers")
    await see("还没有客户")
    await page.goto("/console/statements/imports")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="期初余额模板").click()
    assert (await download.value).suggested_filename == "期初余额模板.xlsx"
    await choose(ledger(f"A,S,2026-01-05,{MARKUP},1", "A,S,1/2/2026,sale,1"))
    await see("文件有 2 处问题")

    await page.get_by_role("link", name="重新上传").click()
    await choose(sample_ledger())
    await see("新单据的类型")
    await press("确认导入")
    await see("4 位客户还收不到对账单")

    await desk.import_ledger(ledger(SALE))
    rows = (f"A,S1,2026-01-06,sale,90,{MARKUP},", "k001,C9,2026-01-06,撤销收款,,,急")
    await choose(ledger(*rows, header="customer,document,date,type,amount,customer_name,备注"))
    await see("k001 与 K001")
    await page.get_by_label("接受更正").check()
    await press("确认导入")
    await see("6 位客户还收不到对账单")

    await press("导入客户")
    await choose(f"客户编码,联系人,邮箱\nA,{MARKUP},a@example.com\nK001,王会计,a@example.com", "客户名单")
    await see("与别的客户共用的发送对象")
    await page.get_by_label("允许下列 1 个对象").check()
    await press("确认导入")
    await see("还缺什么")

    await page.get_by_role("link", name=MARKUP).click()
    await see("已被更正")
    await expect(page.get_by_text("90.00 元")).to_be_visible()
    await press("停用客户")
    await press("确定")
    await see("这位客户已停用")
    assert (await company.admin.request("GET", page.url)).status_code == 200

    await page.goto("/console/statements/customers?lacking=target")
    await expect(page.get_by_text("共 4 条")).to_be_visible()
    await page.get_by_role("link", name="k001", exact=True).click()
    await see("往来账有问题")
