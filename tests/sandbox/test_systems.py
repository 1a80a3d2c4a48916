import asyncio
import socket
from contextlib import asynccontextmanager
from decimal import Decimal

import httpx
import pytest
from bs4 import BeautifulSoup
from pydantic import ValidationError

from sandbox.control import Fault, SandboxControl
from sandbox.server import Sandbox
from sandbox.systems import rebates

LINES = "Q1\t阿莫西林胶囊\t0.25g*24粒\t盒\t100\t12.5\t1250.00"


@asynccontextmanager
async def signed_in(url):
    async with httpx.AsyncClient(base_url=url, follow_redirects=True, trust_env=False, timeout=60) as http:
        for system in ("contracts", "rebates", "m5"):
            await http.post(f"/{system}/sign-in", data={"username": "robot", "password": "sandbox"})
        yield http


@pytest.fixture
async def clerk(stand_ins):
    async with signed_in(stand_ins.url) as http:
        yield http


@pytest.fixture
def entry(contract_no):
    return {
        "reference": f"REF-{contract_no}",
        "contract_no": contract_no,
        "contract_type": "批次合同",
        "supplier_name": "青禾医药有限公司",
        "supplier_code": "G1",
        "settlement": "JS01",
        "payment_mode": "MONTH_END",
        "valid_from": "2026-01-01",
        "valid_to": "2026-12-31",
        "total_amount": "1250.00",
        "lines": LINES,
    }


def shown(response, selector):
    return [found.get_text(strip=True) for found in BeautifulSoup(response.text, "html.parser").select(selector)]


async def test_submitting_twice_makes_two_documents(clerk, control, entry):
    pages = [await clerk.post("/m5/order/new", data=entry) for _ in range(2)]
    await clerk.post("/m5/order/new", data=entry | {"reference": entry["reference"] + "-2"})

    first, second = await control.documents("m5", "order", reference=entry["reference"])
    assert first.number != second.number
    assert first.total_amount == Decimal("1250.00")
    assert [shown(page, "[data-field=number]") for page in pages] == [[first.number], [second.number]]
    results = await clerk.get("/m5/order", params={"reference": entry["reference"]})
    assert shown(results, "#results tbody a") == [second.number, first.number]


async def test_nothing_is_saved_or_shown_without_signing_in(clerk, control, entry):
    clerk.cookies.clear()
    refused = await clerk.post("/m5/sign-in", data={"username": "robot", "password": "wrong"})

    assert shown(refused, "[role=alert]") == ["用户名或密码错误"]
    assert (await clerk.post("/m5/order/new", data=entry)).url.path == "/m5/sign-in"
    assert (await clerk.get("/m5/order")).url.path == "/m5/sign-in"
    assert await control.documents(contract_no=entry["contract_no"]) == []


@pytest.mark.parametrize(
    ("path", "change", "message"),
    [
        ("contracts/contract", {"supplier_name": " "}, "请填写供应商"),
        ("contracts/contract", {"valid_to": "2026-02-30"}, "失效日期应为有效日期"),
        ("contracts/contract", {"valid_to": "2025-12-31"}, "不能早于生效日期"),
        ("contracts/contract", {"total_amount": "NaN"}, "总金额应为"),
        ("contracts/contract", {"total_amount": "1.005"}, "最多 2 位小数"),
        ("rebates/agreement", {"source_no": "HT0"}, "合同系统中没有"),
        ("rebates/import", {"source_no": "XY0"}, "请选择导入文件"),
        ("m5/receipt", {"source_no": "PO0"}, "采购订单不存在"),
        ("m5/order", {"lines": LINES + "\nQ2\t纱布\t\t包\t3\t2\t7"}, "第 2 行的金额不等于"),
        ("m5/order", {"lines": "Q2\t纱布\t\t包\t0\t2\t0"}, "数量必须大于 0"),
        ("m5/order", {"lines": "纱布,包,3,2,6"}, "7 列"),
    ],
)
async def test_a_bad_entry_is_explained_and_not_saved(clerk, control, entry, path, change, message):
    [alert] = shown(await clerk.post(f"/{path}/new", data=entry | change), "[role=alert]")

    assert message in alert
    assert await control.documents(reference=entry["reference"]) == []


async def entered(clerk, path, entry):
    [number] = shown(await clerk.post(f"/{path}/new", data=entry), "[data-field=number]")
    return number


async def test_an_agreement_needs_a_contract_that_a_person_has_approved(clerk, control, entry, contract_no):
    await control.set_approval(contract_no, "pending")
    number = await entered(clerk, "contracts/contract", entry)
    here, review = f"/contracts/contract/{number}", f"/contracts/approvals/{number}"

    async def after(path, **typed):
        alert = shown(await clerk.post(path, data=typed), "[role=alert]")
        [contract] = await control.documents("contracts", contract_no=contract_no)
        return contract.status, contract.rejected_because, bool(contract.approved_at), bool(alert)

    assert await after(review, verdict="approved") == ("草稿", "", False, True)
    assert await after(f"{here}/submit") == ("待审核", "", False, False)
    assert number in shown(await clerk.get("/contracts/approvals"), "#waiting a")
    assert await after("/rebates/agreement/new", **entry, source_no=number) == ("待审核", "", False, True)
    assert await after(review, verdict="rejected") == ("待审核", "", False, True)
    assert await after(review, verdict="rejected", reason="缺章") == ("已驳回", "缺章", False, False)
    assert await after(f"{here}/submit") == ("待审核", "", False, False)
    assert await after(review, verdict="approved") == ("审核通过", "", True, False)
    assert await after("/rebates/agreement/new", **entry, source_no=number) == ("审核通过", "", True, False)
    assert await after(f"{here}/edit", **entry | {"total_amount": "9"}) == ("草稿", "", False, False)
    assert len(await control.documents("rebates", contract_no=contract_no)) == 1


async def test_switching_automatic_approval_back_on_approves_what_waits(clerk, entry):
    number = await entered(clerk, "contracts/contract", entry)
    await clerk.post("/contracts/approvals", data={"automatic": False})
    waiting = await clerk.post(f"/contracts/contract/{number}/submit")
    await clerk.post("/contracts/approvals", data={"automatic": True})

    assert shown(waiting, "[data-field=status]") == ["待审核"]
    assert shown(await clerk.get(f"/contracts/contract/{number}"), "[data-field=status]") == ["审核通过"]


@pytest.fixture
async def upload(clerk, control, entry):
    contract = await entered(clerk, "contracts/contract", entry)
    await control.submit_for_approval(contract)
    typed = entry | {"source_no": await entered(clerk, "rebates/agreement", entry | {"source_no": contract})}
    return lambda workbook: clerk.post("/rebates/import/new", data=typed, files={"workbook": ("细单.xlsx", workbook)})


def row(code, quantity=2, amount=0.67):
    return [code, "纱布", None, "包", quantity, 0.335, amount]


async def test_an_import_refuses_single_rows_and_adds_the_rest_each_time(upload, clerk, control, contract_no):
    await control.set_registered("Q2", registered=False, contract_no=contract_no)
    workbook = rebates.template(rows=[row("007"), [], row("Q2"), row("Q3", amount=1), row(None), row(12, "两")])

    await upload(workbook)
    await control.set_registered("Q2", registered=True, contract_no=contract_no)
    await upload(workbook)

    first, second = await control.documents(kind="import", contract_no=contract_no)
    assert (first.status, first.total_amount) == ("部分导入", Decimal("0.67"))
    assert [(each.row, each.reason[:5]) for each in first.refused] == [
        (2, "货品 Q2"),
        (3, "金额不等于"),
        (4, "货品编码不"),
        (5, "数量应为不"),
    ]
    agreement = await clerk.get(f"/rebates/agreement/{second.source_no}")
    assert shown(agreement, "#lines tbody td:first-child") == ["007", "007", "Q2"]


@pytest.mark.parametrize(
    "workbook",
    [b"a,b", rebates.template(), rebates.template(reversed(list(rebates.HEADINGS)), [row("Q1")])],
    ids=["text", "blank", "other headings"],
)
async def test_a_wrong_or_empty_template_imports_nothing(upload, control, contract_no, workbook):
    assert "导入模板" in shown(await upload(workbook), "[role=alert]")[0]
    assert await control.documents(kind="import", contract_no=contract_no) == []


async def test_the_rebate_centre_can_want_other_headings(upload, control, contract_no):
    headings = {"备注": None, "协议价": "unit_price", "物料号": "code", "协议量": "quantity"}
    await control.set_template(headings, contract_no)

    refused = await upload(rebates.template(rows=[row("Q1")]))
    await upload(rebates.template(["返利细单导入表"], [list(headings), ["急", 0.335, 1001, 3]]))

    assert "备注、协议价、物料号、协议量" in shown(refused, "[role=alert]")[0]
    [batch] = await control.documents(kind="import", contract_no=contract_no)
    assert [(line.code, line.amount) for line in batch.lines] == [("1001", Decimal("1.01"))]


async def test_m5_refuses_goods_until_their_quality_data_is_maintained(clerk, control, entry, contract_no):
    await control.set_quality_data("阿莫西林胶囊", maintained=False, contract_no=contract_no)

    assert "质管基础数据" in shown(await clerk.post("/m5/order/new", data=entry), "[role=alert]")[0]
    assert await entered(clerk, "m5/order", entry | {"contract_no": "another"})
    await clerk.post("/m5/goods", data={"goods": "阿莫西林胶囊", "contract_no": contract_no})
    assert await entered(clerk, "m5/order", entry)


@pytest.mark.parametrize(
    "path", ["contracts/contract", "rebates/agreement", "rebates/import", "m5/order", "m5/receipt"]
)
async def test_every_field_has_a_label(clerk, path):
    form = BeautifulSoup((await clerk.get(f"/{path}/new")).text, "html.parser").select_one("#entry")

    labelled = [label["for"] for label in form.select("label")]
    assert "reference" in labelled
    assert labelled == [field["id"] for field in form.select("input, textarea")]


async def test_every_link_on_the_index_opens(clerk):
    links = [link["href"] for link in BeautifulSoup((await clerk.get("/")).text, "html.parser").select("main a")]

    assert {"/wecom/", "/channels/sms", "/contracts/", "/rebates/", "/m5/", "/docs"} <= set(links)
    assert {link: (await clerk.get(link)).status_code for link in links} == dict.fromkeys(links, 200)


async def test_documents_survive_a_restart_and_numbers_go_on(tmp_path, entry):
    port = 0
    for _ in range(2):
        with Sandbox(tmp_path, port) as sandbox:
            port = sandbox.port
            async with signed_in(sandbox.url) as http:
                await http.post("/m5/order/new", data=entry)
            documents = await SandboxControl(sandbox.url).documents()

    assert [document.number[-4:] for document in documents] == ["0001", "0002"]


def test_a_busy_port_is_an_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(OSError, match="in use"):
        Sandbox(tmp_path, taken.getsockname()[1]).__enter__()


async def test_a_fault_strikes_only_its_scope_and_only_so_often(clerk, control, entry, contract_no):
    fault = await control.inject(Fault(system="m5", operation="save", contract_no=contract_no, status=503, times=2))

    entries = [entry | {"contract_no": "another"}, entry, entry, entry]
    assert [(await clerk.post("/m5/order/new", data=each)).status_code for each in entries] == [200, 503, 503, 200]
    assert await fault.hits() == 2
    assert len(await control.documents(contract_no=contract_no)) == 1


@pytest.mark.parametrize(("moment", "saved_while_held"), [("before", 0), ("after", 1)])
async def test_a_held_call_goes_on_when_released(clerk, control, entry, contract_no, moment, saved_while_held):
    async with control.fault(Fault(system="m5", operation="save", contract_no=contract_no, hold=moment)) as fault:
        saving = asyncio.create_task(clerk.post("/m5/order/new", data=entry))
        await fault.wait_until_held()
        assert len(await control.documents(contract_no=contract_no)) == saved_while_held
        assert not saving.done()

    assert (await saving).status_code == 200
    assert len(await control.documents(contract_no=contract_no)) == 1


async def test_a_forgotten_hold_ends_by_itself(clerk, control, entry, contract_no):
    await control.inject(Fault(system="m5", operation="save", contract_no=contract_no, hold="before", hold_seconds=0.1))

    assert shown(await clerk.post("/m5/order/new", data=entry), "[data-field=contract_no]") == [contract_no]


@pytest.mark.parametrize(
    "fault",
    [
        {"system": "m5", "operation": "send", "drop": True},
        {"system": "m5", "operation": "search", "contract_no": "1", "drop": True},
        {"system": "m5", "operation": "save", "kind": "agreement", "drop": True},
        {"system": "m5", "operation": "save", "errcode": -1},
        {"system": "wecom", "operation": "send"},
    ],
)
def test_a_fault_that_could_never_strike_is_refused(fault):
    with pytest.raises(ValidationError):
        Fault(**fault)
