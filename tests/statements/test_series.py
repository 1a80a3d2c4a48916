"""Regenerating, deleting and checking statements, and drawing them by hand."""

import asyncio
from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from playwright.async_api import expect

from sandbox.client import Refused
from sandbox.demo.statements import API, Desk
from tests.statements.samples import ledger
from tests.statements.series import Series, day, learn

SIGNS = {"sale": 1, "return": -1, "receipt": -1, "refund": 1}
SUBTYPES = {"ORDINARY": "普通销售", "CONSIGNMENT": "普通铺货", "MICRO_WAREHOUSE": "微仓铺货"}


def balances(statements):
    return [(each["opening"] / 100, each["closing"] / 100) for each in statements]


def numbers(statement):
    return [entry["number"] for entry in statement["entries"]]


async def by_hand(desk, first, last, code="A"):
    asked = {"customerId": (await desk.customer(code))["id"], "firstDay": str(first), "lastDay": str(last)}
    return await desk.clerk.get(f"{API}/{(await desk.clerk.post(API, asked))['id']}")


async def test_regenerating_takes_in_a_late_document_and_holds_the_series_until_later_ones_follow(desk, services):
    series = await Series.begin(desk, services, *((f"S{n}", n, "sale", 10) for n in range(3)))
    first_cycle, _ = await series.run(), await series.run()
    old, second = await series.live()

    await series.act(old, "regenerate")
    same, _ = await series.live()
    assert [each["stale"] for each in await series.live()] == [False, False]

    await learn(desk, ("LATE", 0, "sale", 5))
    tries = await asyncio.gather(*(series.act(same, "regenerate") for _ in range(2)), return_exceptions=True)
    assert [each.status for each in tries if isinstance(each, Refused)] == [409]
    new, stale = await series.live()
    assert (numbers(new), new["checkStatus"], stale["id"], stale["stale"]) == (["LATE", "S0"], 0, second["id"], True)
    assert (await desk.results(first_cycle))["A"]["statement"]["id"] == new["id"]
    replaced = await desk.clerk.get(f"{API}/{old['id']}")
    assert (replaced["status"], replaced["replacedById"], numbers(replaced)) == ("REPLACED", same["id"], ["S0"])

    held = await series.run()
    assert "需要先重新生成" in (await desk.clerk.task_for(held["id"]))["form"]["facts"][0]["value"]
    await series.act(new, "regenerate-stale")
    await desk.clerk.post(f"{API}/cycles/{held['id']}/retry")
    assert (await series.settled(held["id"]))["status"] == "COMPLETED"
    assert await desk.clerk.task_for(held["id"]) is None
    assert balances(await series.live()) == [(0, 15), (15, 25), (25, 35)]


@pytest.mark.slow
async def test_a_deleted_statements_window_goes_to_the_next_one(desk, services):
    series = await Series.begin(desk, services, *((f"S{n}", n, "sale", 10) for n in range(4)))
    for _ in range(3):
        await series.run()
    first, second, third = await series.live()

    await series.act(second, "delete", reason="出错了")
    await series.act(third, "uncheck")
    with pytest.raises(Refused, match="先重新生成"):
        await series.act(third, "check")
    merged = await series.act(third, "regenerate")
    assert [numbers(each) for each in await series.live()] == [["S0"], ["S1", "S2"]]
    with pytest.raises(Refused, match="已并入"):
        await series.act(second, "regenerate")

    await series.act(merged, "delete", reason="还是不对")
    await series.act(second, "regenerate")
    await series.run()
    assert [numbers(each) for each in await series.live()] == [["S0"], ["S1"], ["S2", "S3"]]
    assert balances(await series.live()) == [(0, 10), (10, 20), (20, 40)]

    await desk.clerk.post(f"{API}/strategies/{series.strategy_id}/unbind", {"everyone": True})
    with pytest.raises(Refused, match="重新绑定"):
        await series.act(first, "regenerate")


async def test_a_manual_statement_is_a_draft_and_a_sale_is_checked_while_any_statement_with_it_is(desk, services):
    series = await Series.begin(desk, services, ("S0", 0, "sale", 10), ("S1", 1, "sale", 20))
    tries = await asyncio.gather(*(by_hand(desk, day(0), day(1)) for _ in range(2)), return_exceptions=True)
    (manual,) = (each for each in tries if not isinstance(each, Refused))
    await series.run()
    (daily,) = await series.live()
    sales = f"{API}/customers/{manual['customerId']}/sales"

    async def checked():
        return [sale["checked"] for sale in await desk.clerk.get(sales, number=["S0", "S1"])]

    states = [(each["checkStatus"], each["sentStatus"], each["receiveStatus"]) for each in (manual, daily)]
    assert (states, balances([manual, daily])) == ([(0, 0, 0), (1, 0, 0)], [(0, 30), (0, 10)])
    assert await checked() == [True, False]
    both = await desk.clerk.post(f"{API}/check", {"statementIds": [manual["id"], daily["id"]]})
    assert (both, await checked()) == ({"changed": [manual["id"]], "skipped": [daily["id"]]}, [True, True])
    assert len((await desk.clerk.post(f"{sales}/uncheck", {"numbers": ["S0"]}))["changed"]) == 2
    assert await checked() == [False, False]
    await desk.clerk.post(f"{sales}/check", {"numbers": ["S1"]})
    assert await checked() == [True, True]
    assert [each["id"] for each in (await desk.clerk.get(API, document="S1", day=str(day(1))))["items"]] == [
        manual["id"]
    ]
    await series.act(manual, "delete", reason="不要了")
    assert await checked() == [False, False]

    for first, last, cause in ((1, 0, "不能早于"), (0, 40, "不能晚于今天"), (-9, -8, "没有往来")):
        with pytest.raises(Refused, match=cause):
            await by_hand(desk, day(first), day(last))
    branch = await desk.company.admin.post("/api/organisations", {"name": "分站"})
    outsider = await desk.company.hire("branch", "CLERK", orgId=branch["id"], scope="ORG")
    for caller, status in ((desk.company.admin, 403), (outsider, 404)):
        for action in ("check", "regenerate"):
            assert (await caller.request("POST", f"{API}/{daily['id']}/{action}")).status_code == status


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
async def test_a_series_adds_up_and_counts_each_document_once_whatever_the_clerk_does(desk, services, seed):
    random, known, subtypes, types = Random(seed), {}, list(SUBTYPES), list(SIGNS)
    # The first statement lists nothing, so every document must appear on a later one.
    series = await Series.begin(desk, services, ("O", -1, "opening", 100))
    await series.run()

    async def learn_something():
        kinds = random.sample([(kind, n) for kind in SIGNS for n in range(4)], 4)
        rows = [
            (f"{kind}{n}", random.randint(1, 8), kind, random.randint(0, 99), random.choice(list(SUBTYPES.values())))
            for kind, n in kinds
        ]
        known.update({number: rest for number, *rest in rows})
        await learn(desk, *rows)

    for _ in range(8):
        await learn_something()
        if random.random() < 0.5:
            subtypes, types = random.sample(list(SUBTYPES), random.randint(1, 3)), random.sample(list(SIGNS), 3)
            await series.select(documentTypes=types, saleSubtypes=subtypes)
        first, *later = await series.live()
        for statement in random.sample(later, min(len(later), 2)):
            if any(each["stale"] for each in await series.live() if each["endsAt"] < statement["endsAt"]):
                await series.act(statement, "delete", reason="随机")
            else:
                await series.act(statement, random.choice(["regenerate", "regenerate", "delete"]), reason="随机")
        if any(each["stale"] for each in await series.live()):
            await series.act(first, "regenerate-stale")
        assert (await series.run())["status"] == "COMPLETED"

        statements, listed = await series.live(), Counter()
        for earlier, each in pairwise(statements):
            assert (each["startsAt"], each["opening"]) == (earlier["endsAt"], earlier["closing"])
            moved = each["sales"] - each["returns"] - each["received"] + each["refunds"] + each["adjustments"]
            assert each["closing"] - each["opening"] == moved == sum(entry["change"] for entry in each["entries"])
            listed.update({entry["number"]: entry["change"] for entry in each["entries"]})
        labels = [SUBTYPES[each] for each in subtypes]
        assert listed == Counter(
            {
                number: SIGNS[kind] * amount * 100
                for number, (when, kind, amount, subtype) in known.items()
                if when < series.days and kind in types and (kind != "sale" or subtype in labels)
            }
        )


@pytest.mark.slow
async def test_a_clerk_draws_checks_regenerates_and_deletes_in_the_console(company, services, open_page):
    desk, markup = await Desk.open(company), "<b id=planted>甲</b>"
    header = "customer,customer_name,document,date,type,item,amount"
    await desk.import_ledger(ledger(f"A,{markup},S0,{day(0)},sale,{markup},10", header=header))
    series = await Series.begin(desk, services, ("S1", 1, "sale", 20))
    cycle, _ = await series.run(), await series.run()
    page = await open_page(desk.clerk)

    async def press(name, confirm=False):
        await page.get_by_role("button", name=name, exact=True).first.click()
        if confirm:
            await page.get_by_role("dialog").get_by_role("button", name="确定").click()

    async def shows(text):
        await expect(page.get_by_text(text).first).to_be_visible()
        assert await page.locator("#planted").count() == 0

    await page.goto(f"/console/statements/cycles/{cycle['id']}")
    await shows(markup[:9])
    await page.get_by_role("link", name="DZ").click()
    await learn(desk, ("LATE", 0, "sale", 5))
    await press("重新生成", confirm=True)
    await shows("有 1 张对账单需要重新生成")
    await press("按顺序重新生成", confirm=True)
    await press("全选本页")
    await press("核对")
    await expect(page.get_by_role("cell", name="已核对")).to_have_count(2)

    await page.get_by_role("link", name="手工生成").click()
    await page.get_by_label("开始日期").fill(str(day(-9)))
    await page.get_by_label("结束日期").fill(str(day(-8)))
    await press("生成草稿")
    await shows("没有往来，也没有余额")
    await page.get_by_label("结束日期").fill(str(day(1)))
    await press("生成草稿")
    await shows("叁拾伍元整")
    await press("核对无误")
    await shows("发送记录")
    await press("取消核对 S1", confirm=True)
    await shows("草稿不会发给客户")
    await press("删除")
    await page.get_by_label("原因").fill("区间选错了")
    await page.get_by_role("dialog").get_by_role("button", name="删除").click()
    await shows("已删除，仅供查阅")
    assert [each["checkStatus"] for each in await series.live()] == [1, 0]
