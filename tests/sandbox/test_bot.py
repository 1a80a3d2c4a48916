import asyncio
import json
import threading
from collections import defaultdict
from contextlib import asynccontextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sandbox.bot import ReferenceBot
from sandbox.control import Fault

NODES = ["CONTRACT_ENTRY", "REBATE_HEADER", "REBATE_LINES", "REBATE_CHECK", "M5_ORDER", "M5_RECEIPT"]
HANG_UP = None


class Platform(ThreadingHTTPServer):
    """Offers what it is given, records callbacks, and gives each route's scripted statuses before 200."""

    def __init__(self, contract_no):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.offers, self.callbacks, self.script = [], [], defaultdict(list)
        self.reported = threading.Event()
        self.input = {
            "contractNo": contract_no,
            "contractType": "批次合同",
            "supplierName": '青禾<b>医药</b> & "分公司"',
            "plannerName": None,
            "settlementText": "电汇",
            "paymentTermText": "月结60天",
            "validFrom": "2026-01-01",
            "validTo": "2026-12-31",
            "totalAmount": "1251.01",
            "items": [
                item(f"胶囊 {contract_no}", "0.25g*24粒", "盒", "100", "12.5000", "1250.00"),
                item('纱布\t3"\n无菌', None, "", "3", "0.3350", "1.01"),
            ],
            "documents": {},
        }

    def offer(self, node, lease=60):
        reference = f"{self.input['contractNo']}/{node}"
        attempt = {"jobId": "j1", "jobNo": "J1", "nodeCode": node, "attemptNo": 1, "leaseSeconds": lease}
        self.offers.append(attempt | {"reference": reference, "input": self.input})

    def answer(self, path, body):
        route = path.rpartition("/")[2]
        if route != "claim":
            self.callbacks.append((route, body))
        if self.script[route]:
            return self.script[route].pop(0), None
        if route == "complete":
            self.input["documents"][path.split("/")[-2]] = body["documentNo"]
            self.reported.set()
        return 200, self.offers.pop(0) if route == "claim" and self.offers else None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        known = self.headers["Authorization"] == "Bearer token"
        status, data = self.server.answer(self.path, body) if known else (401, None)
        if status is not HANG_UP:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps({"code": 0, "message": "", "data": data}).encode())

    def log_message(self, *_):
        pass


def item(*values):
    return dict(zip(["name", "spec", "unit", "quantity", "unitPrice", "amount"], values, strict=True))


@pytest.fixture
def platform(contract_no):
    with Platform(contract_no) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def work(platform, stand_ins):
    async def work(*nodes, lease=60, bot=ReferenceBot, **options):
        """Work these nodes and return the last callback's body."""
        for node in nodes:
            platform.offer(node, lease)
            assert await bot(platform.url, "token", stand_ins.url, **options).work_once(0)
        return platform.callbacks[-1][1]

    return work


@pytest.fixture
def on_saving(control, contract_no):
    return lambda **effect: control.fault(
        Fault(system="contracts", operation="save", contract_no=contract_no, **effect)
    )


async def test_a_contract_is_carried_to_its_receipt_notice(work, platform, control, contract_no):
    await work(*NODES)

    contract, agreement, batch, order, receipt = await control.documents(contract_no=contract_no)
    read_back = {
        "attemptNo": 1,
        "keyFields": {"contractNo": contract_no, "totalAmount": "1251.01"},
        "checkPassed": True,
    }
    assert platform.callbacks == [
        callback
        for document in (contract, agreement, batch, agreement, order, receipt)
        for callback in [("start", {"attemptNo": 1}), ("complete", read_back | {"documentNo": document.number})]
    ]
    assert order.supplier_name == platform.input["supplierName"]
    assert (order.lines[1].name, order.lines[1].unit_price) == ('纱布\t3"\n无菌', Decimal("0.335"))
    assert (receipt.source_no, receipt.reference) == (order.number, f"{contract_no}/M5_RECEIPT")


async def test_no_offer_is_no_work(platform, stand_ins):
    assert not await ReferenceBot(platform.url, "token", stand_ins.url).work_once(0)


async def test_a_repeated_node_adopts_its_document(work, platform, control, contract_no):
    await work(*NODES, *NODES)

    assert platform.callbacks[:12] == platform.callbacks[12:]
    assert len(await control.documents(contract_no=contract_no)) == 5


@pytest.mark.parametrize("change", [{"totalAmount": "9.00"}, {"supplierName": "另一家"}, {"paymentTermText": "预付"}])
async def test_an_adopted_document_that_differs_fails_the_check(work, platform, change):
    first = await work("CONTRACT_ENTRY")
    platform.input |= change

    assert await work("CONTRACT_ENTRY") == first | {"checkPassed": False}


async def test_the_rebate_check_notices_missing_lines(work):
    assert (await work("CONTRACT_ENTRY", "REBATE_HEADER", "REBATE_CHECK"))["errorCode"] == "CHECK_FAILED"


@pytest.mark.parametrize("status", [409, 401])
async def test_nothing_is_written_unless_start_is_granted(work, platform, control, contract_no, status):
    platform.script["start"] = [status]
    await work("CONTRACT_ENTRY")

    assert [route for route, _ in platform.callbacks] == ["start"]
    assert await control.documents(contract_no=contract_no) == []


async def test_nothing_is_written_after_the_lease(work, control, contract_no):
    assert (await work("CONTRACT_ENTRY", lease=0))["errorCode"] == "PAGE_TIMEOUT"
    assert await control.documents(contract_no=contract_no) == []


async def test_a_lost_answer_is_looked_up(work, on_saving, control, contract_no):
    async with on_saving(drop=True) as fault:
        report = await work("CONTRACT_ENTRY")

    assert await fault.hits() == 1
    assert [each.number for each in await control.documents(contract_no=contract_no)] == [report["documentNo"]]


@pytest.mark.parametrize(("status", "code"), [(503, "SYSTEM_UNAVAILABLE"), (504, "OUTCOME_UNKNOWN")])
async def test_finding_nothing_is_proof_only_if_the_system_itself_answered(work, on_saving, status, code):
    async with on_saving(status=status):
        assert (await work("CONTRACT_ENTRY"))["errorCode"] == code


async def test_a_submission_that_hangs_is_unknown_and_may_still_land(work, on_saving, control, contract_no):
    async with on_saving(hold="before"):
        assert (await work("CONTRACT_ENTRY", page_seconds=2))["errorCode"] == "OUTCOME_UNKNOWN"

    assert len(await control.documents(contract_no=contract_no)) == 1


async def test_nothing_is_written_when_the_search_fails(work, control, contract_no):
    await control.inject(Fault(system="contracts", operation="search", status=500))

    assert (await work("CONTRACT_ENTRY"))["errorCode"] == "SYSTEM_UNAVAILABLE"
    assert await control.documents(contract_no=contract_no) == []


async def test_changed_search_results_are_not_taken_for_no_match(work, control, contract_no):
    class AfterRedesign(ReferenceBot):
        @asynccontextmanager
        async def browser(self):
            async with super().browser() as browser:
                submit = browser.submit

                async def without_references(form_id, values):
                    page = await submit(form_id, values)
                    for cell in page.select("#results tr > :nth-child(2)"):
                        cell.decompose()
                    return page

                browser.submit = without_references
                yield browser

    await work("CONTRACT_ENTRY")

    assert (await work("CONTRACT_ENTRY", bot=AfterRedesign))["errorCode"] == "PAGE_CHANGED"
    assert len(await control.documents(contract_no=contract_no)) == 1


async def test_several_matches_are_left_to_a_person(work, on_saving):
    async with on_saving(hold="before") as fault:
        slow = asyncio.create_task(work("CONTRACT_ENTRY"))
        await fault.wait_until_held()
        await work("CONTRACT_ENTRY")
    await slow

    assert (await work("CONTRACT_ENTRY"))["errorCode"] == "SEVERAL_MATCHES"


async def test_waiting_for_approval_enters_the_contract_once(work, control, contract_no):
    await control.set_approval(contract_no, "pending")
    assert (await work("CONTRACT_ENTRY"))["errorCode"] == "NOT_APPROVED"

    await control.set_approval(contract_no, "approved")
    report = await work("CONTRACT_ENTRY")
    assert [each.number for each in await control.documents(contract_no=contract_no)] == [report["documentNo"]]


async def test_missing_quality_data_stops_the_order_until_it_is_maintained(work, platform, control):
    goods = platform.input["items"][0]["name"]
    await control.set_quality_data(goods, maintained=False)
    assert (await work(*NODES[:5]))["errorCode"] == "QUALITY_DATA_MISSING"

    await control.set_quality_data(goods, maintained=True)
    assert (await work("M5_ORDER"))["checkPassed"]


async def test_a_refusal_is_reported_in_the_systems_words(work, platform):
    platform.input["validTo"] = "2025-01-01"

    report = await work("CONTRACT_ENTRY")
    assert report == {"attemptNo": 1, "errorCode": "DATA_REJECTED", "message": "失效日期不能早于生效日期"}


async def test_a_wrong_password_is_reported(work):
    assert (await work("CONTRACT_ENTRY", account=("robot", "wrong")))["errorCode"] == "LOGIN_FAILED"


async def test_the_bot_outlasts_an_outage_and_repeats_its_callbacks(platform, stand_ins, control, contract_no):
    platform.script |= {"claim": [HANG_UP, 503], "start": [HANG_UP], "complete": [502, HANG_UP]}
    platform.offer("CONTRACT_ENTRY")

    running = asyncio.create_task(ReferenceBot(platform.url, "token", stand_ins.url).run())
    assert await asyncio.to_thread(platform.reported.wait, 60)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running

    assert [route for route, _ in platform.callbacks] == ["start"] * 2 + ["complete"] * 3
    assert len(await control.documents(contract_no=contract_no)) == 1
