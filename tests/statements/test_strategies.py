"""Strategies, their bindings and their Schedules, by API and in the console."""

from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from uuid import UUID

import pytest
from playwright.async_api import expect
from temporalio.client import ScheduleBackfill, ScheduleOverlapPolicy

from domain.statements import bindings
from domain.statements.cycles.opening import open_due_cycles
from domain.statements.tables import Strategy
from sandbox.client import Refused, eventually
from sandbox.demo.statements import API, ZONE, months_ago, prepare
from tests.pages.samples import as_system
from tests.statements.samples import ledger, yuan_figures

QUIET = {"name": "对账", "autoSend": False, "fileFormat": "NONE"}
LAST = f"{months_ago(1):%Y-%m}"
MARKUP = "'><b id=planted>{{7*7}}</b>"


def windows(cycles):
    return [tuple(datetime.fromisoformat(cycle[end]) for end in ("startsAt", "endsAt")) for cycle in cycles]


async def statements_of(desk, cycles, code="A"):
    for cycle in cycles:
        await desk.company.until_completed(cycle["workflowId"])
    return [(await desk.results(cycle))[code]["statement"] for cycle in cycles]


async def test_edits_of_the_daily_window_open_the_promised_cycles_and_count_each_sale_once(desk, services):
    # In the future, so that only this test's ticks find anything due.
    first = datetime.combine(datetime.now(ZONE).date() + timedelta(days=3), time(), ZONE)
    sales = {0: 1, 17: 2, 18: 4, 24: 8, 47: 16, 48: 32, 57: 64}
    rows = [f"A,S{hour},{first + timedelta(hours=hour):%Y-%m-%d %H:%M},sale,{yuan}" for hour, yuan in sales.items()]
    await desk.import_ledger(ledger(*rows))
    terms = QUIET | {"startsOn": str(first.date())}
    strategy_id = await desk.add_strategy(frequency="DAILY", **terms)
    path, promised = f"{API}/strategies/{strategy_id}", []

    for window, run_at in (("TODAY", "18:00"), ("YESTERDAY", "08:00"), ("ROLLING", "09:00")):
        await desk.clerk.put(path, terms | {"dailyWindow": window, "runAt": run_at})
        promised.append((await desk.clerk.get(f"{path}/runs"))[0])
        due_at = datetime.fromisoformat(promised[-1]["dueAt"])
        async with await as_system(services, desk.company) as tx:
            assert await open_due_cycles(tx, UUID(strategy_id), due_at - timedelta(seconds=1)) == []
            assert len(await open_due_cycles(tx, UUID(strategy_id), due_at)) == 1

    cycles = await desk.cycles(strategy_id)
    assert windows(cycles) == windows(promised) == list(pairwise(first + timedelta(hours=h) for h in (0, 18, 48, 57)))
    assert [each["sales"] // 100 for each in await statements_of(desk, cycles)] == [1 + 2, 4 + 8 + 16, 32]


@pytest.mark.slow
async def test_runs_missed_while_the_worker_is_down_are_each_made_once_and_in_order(desk, down):
    await desk.import_ledger(ledger(*(f"A,S{ago},{months_ago(ago)},sale,10" for ago in (3, 2, 1))))
    strategy_id = await desk.add_strategy(startsOn=str(months_ago(3)), **QUIET)
    schedule, now = await desk.schedule(strategy_id), datetime.now(UTC)

    async with down("worker"):
        await schedule.backfill(ScheduleBackfill(now - timedelta(days=3), now, ScheduleOverlapPolicy.BUFFER_ALL))

    async def all_fired():
        ticks = (await schedule.describe()).info.recent_actions
        return len(ticks) >= 3 and [tick.action.workflow_id for tick in ticks]

    ticks = await eventually(all_fired, "the missed ticks")
    opened = [each for tick in ticks for each in await desk.company.around.temporal.get_workflow_handle(tick).result()]
    cycles = await desk.cycles(strategy_id)
    assert opened == [f"statement-cycle/{strategy_id}/{months_ago(ago):%Y-%m}" for ago in (3, 2, 1)]
    assert opened == [cycle["workflowId"] for cycle in cycles]
    made = await statements_of(desk, cycles)
    assert [(each["opening"], each["closing"]) for each in made] == [(0, 1000), (1000, 2000), (2000, 3000)]


async def test_a_paused_strategys_missed_periods_can_be_merged_into_one(desk):
    await desk.import_ledger(ledger(*(f"A,S{ago},{months_ago(ago)},sale,10" for ago in (4, 3, 2, 1, 0))))
    strategy_id = await desk.add_strategy(startsOn=str(months_ago(3)), **QUIET)
    path = f"{API}/strategies/{strategy_id}"
    await desk.clerk.post(f"{path}/disable")
    assert (await desk.clerk.get(path))["enabled"] == 0
    assert {run["madeAt"] for run in await desk.clerk.get(f"{path}/runs")} == {None}
    (tried,) = (await desk.clerk.get(f"{path}/dry-run", merge=True))["items"]

    await desk.clerk.post(f"{path}/enable", {"merge": True})

    (cycle,) = await desk.run_now(strategy_id)
    (statement,) = await statements_of(desk, [cycle])
    assert cycle["period"] == LAST
    assert yuan_figures(statement) == yuan_figures(tried["figures"]) == {"opening": 10, "sales": 30, "closing": 40}


async def test_a_dry_run_follows_the_terms_foretells_the_sending_and_writes_nothing(desk):
    rows = [f"{code},S{code},{LAST}-05,sale,{yuan},," for code, yuan in (("A", 10), ("B", 20), ("C", 0))]
    rows += [f"A,P,{LAST}-06,sale,7,微仓铺货,", f"A,T,{LAST}-07,return,1,,", f"D,X,{LAST}-08,receipt_cancel,,,R9"]
    await desk.import_ledger(ledger(*rows, header="customer,document,date,type,amount,subtype,refers_to"))
    target = await desk.add_target("A", "north")
    strategy_id = await desk.add_strategy(documentTypes=["sale", "receipt"], saleSubtypes=["ORDINARY"])
    audited = (await desk.company.admin.get("/api/audit"))["total"]

    a, b, c, d = (await desk.clerk.get(f"{API}/strategies/{strategy_id}/dry-run"))["items"]

    assert (yuan_figures(a["figures"]), a["targetIds"]) == ({"sales": 10, "closing": 10}, [target["id"]])
    assert [each["unsent"] for each in (a, b, c)] == [None, "NO_TARGET", "NO_DEBT"]
    assert "R9" in d["failure"]
    assert await desk.cycles(strategy_id) == []
    assert (await desk.company.admin.get("/api/audit"))["total"] == audited


@pytest.mark.slow
async def test_an_edit_never_resends(company):
    desk, strategy_id = await prepare(company)
    (cycle,) = await desk.run_now(strategy_id)
    await company.until_completed(cycle["workflowId"])
    path, sent = f"{API}/strategies/{strategy_id}", await company.sandbox.messages(company.corp_id)
    terms = {"name": "改过的", "startsOn": str(months_ago(1)), "fileFormat": "XLSX", "sendWithoutDebt": True}

    await desk.clerk.put(path, terms | {"runDay": 28, "documentTypes": ["sale"]})
    await desk.clerk.put(path, terms | {"runAt": "00:00"})
    for action, body in (("disable", {}), ("enable", {}), ("unbind", {"everyone": True}), ("bind", {"everyone": True})):
        await desk.clerk.post(f"{path}/{action}", body)
    schedule = await desk.schedule(strategy_id)
    await schedule.trigger()

    async def ticked():
        return (await schedule.describe()).info.recent_actions

    tick = (await eventually(ticked, "a tick"))[-1].action.workflow_id
    assert await company.around.temporal.get_workflow_handle(tick).result() == []
    assert [each["id"] for each in await desk.run_now(strategy_id)] == [cycle["id"]]
    assert len(await company.sandbox.messages(company.corp_id)) == len(sent) > 0


async def test_bindings_are_recorded_and_a_cycle_takes_only_bound_customers_who_are_not_disabled(desk, services):
    await desk.import_ledger(ledger(*(f"{code},S{code},{LAST}-05,sale,10" for code in "ABC")))
    strategy_id = await desk.add_strategy(**QUIET)
    path = f"{API}/strategies/{strategy_id}"
    a, b, c = [(await desk.customer(code))["id"] for code in "ABC"]

    await desk.clerk.post(f"{path}/unbind", {"everyone": True})
    assert await desk.run_now(strategy_id) == []
    for _ in range(2):
        await desk.clerk.post(f"{path}/bind", {"customerIds": [a, c]})
    await desk.clerk.post(f"{API}/customers/{c}/disable")

    (cycle,) = await desk.run_now(strategy_id)
    assert (cycle["period"], cycle["customers"], list(await desk.results(cycle))) == (LAST, 1, ["A"])
    async with await as_system(services, desk.company) as tx:
        strategy = await tx.get(Strategy, UUID(strategy_id))
        of_a, of_b = [await bindings.history(tx, strategy, UUID(each)) for each in (a, b)]
    assert [[change.bound for change in changes] for changes in (of_a, of_b)] == [[True, False, True], [True, False]]
    assert of_a[0].at < of_a[1].at < of_a[2].at
    assert {change.actor_name for change in of_a} == {"对账员"}


async def test_terms_that_make_no_sense_are_refused_beside_their_field(desk):
    for field, terms in (
        ("documentTypes", {"documentTypes": []}),
        ("documentTypes", {"documentTypes": ["sale", "receipt_cancel"]}),
        ("saleSubtypes", {"saleSubtypes": []}),
        ("runAt", {"runAt": "09:00:30"}),
        ("runDay", {"runDay": 32}),
        ("startsOn", {"frequency": "DAILY", "startsOn": str(months_ago(4))}),
    ):
        body = {"name": "对账", "frequency": "MONTHLY", "startsOn": str(months_ago(1))} | terms
        answer = await desk.clerk.request("POST", f"{API}/strategies", json=body)
        assert [detail["field"] for detail in answer.json()["details"]] == [field]
    strategy_id = await desk.add_strategy()
    with pytest.raises(Refused, match="这个机构的客户"):
        await desk.clerk.post(f"{API}/strategies/{strategy_id}/bind", {"customerIds": [strategy_id]})


@pytest.mark.slow
async def test_a_clerk_sets_up_tries_pauses_and_resumes_a_daily_strategy_in_the_console(desk, open_page):
    start = datetime.now(ZONE).date() - timedelta(days=4)
    rows = [f"A,{MARKUP},S1,{start},sale,1200", f"B,乙,S2,{start},sale,5", f"C,丙,S3,{start},sale,6"]
    await desk.import_ledger(ledger(*rows, header="customer,customer_name,document,date,type,amount"))
    page = await open_page(desk.clerk)

    async def press(name, within=page):
        await within.get_by_role("button", name=name, exact=True).click()

    async def shows(text):
        await expect(page.get_by_text(text).first).to_be_visible()
        assert await page.locator("#planted").count() == 0
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    dialog = page.get_by_role("dialog")
    await page.goto("/console/statements/strategies")
    await press("新建日策略")
    await dialog.get_by_label("名称").fill(MARKUP)
    await dialog.get_by_label("起始账期").fill(str(start))
    await dialog.get_by_label("统计区间").select_option("TODAY")
    await dialog.get_by_role("textbox", name="出账时间").fill("18:00")
    await dialog.get_by_label("微仓铺货").uncheck()
    await press("新建", dialog)
    await shows(f"{start} 00:00 至 {start} 18:00")
    await shows("不含微仓铺货")

    for code in "AB":
        await page.get_by_label(code, exact=True).check()
    await press("绑定所选")
    await shows("已绑定 2 位，未绑定 1 位")
    await page.get_by_role("link", name="试算下一期").click()
    await shows("1,200.00")
    await page.get_by_role("link", name=MARKUP).first.click()

    await press("修改")
    await dialog.get_by_label("出账后自动发送").uncheck()
    await press("保存", dialog)
    await shows("不自动发送")
    await press("停用")
    await press("确定", dialog)
    await press("启用")
    await dialog.get_by_label("合并为一期").check()
    await press("启用", dialog)
    await expect(page.get_by_role("button", name="停用")).to_be_visible()

    (strategy,) = (await desk.clerk.get(f"{API}/strategies"))["items"]
    (cycle,) = await desk.cycles(strategy["id"])
    assert (cycle["customers"], strategy["saleSubtypes"]) == (2, ["ORDINARY", "CONSIGNMENT"])
    await page.goto("/console/statements/strategies")
    await shows(MARKUP)
    await expect(page.get_by_role("button", name="新建日策略")).to_have_count(0)
