"""The customer's link: what it opens, what the customer can do there, and how one who does nothing is chased."""

import asyncio
import re
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from uuid import UUID

import pytest
from playwright.async_api import expect
from sqlalchemy import Text, cast, func, select

from domain.core.errors import Conflict
from domain.core.signing import Signer, new_link_key
from domain.statements import reminders, rounds
from domain.statements.tables import Reply, ReplyRound
from domain.tables import metadata
from sandbox.client import Client, Refused, eventually, secret_of
from sandbox.demo.statements import API, ZONE, Desk, months_ago
from tests.pages.samples import as_system
from tests.people.calls import AS_BROWSER
from tests.statements.samples import ledger, pages_of
from tests.support.browser import PHONE

MARKUP = "<b id=planted>{{7*7}}</b>"
MONTH = f"{months_ago(1):%Y-%m}"
HEADER = "customer,customer_name,document,date,type,item,quantity,price,amount"


def rows_of(code):
    return (
        f"{code},{code}汽修厂,,{months_ago(4)},opening,,,,800",
        f"{code},{code}汽修厂,{code}-S1,{MONTH}-05,sale,刹车片,10,120.5,",
        f"{code},{code}汽修厂,{code}-S1,{MONTH}-05,sale,机油{MARKUP},2.5,88,",
        f"{code},{code}汽修厂,{code}-R1,{MONTH}-20,receipt,,,,500",
    )


@dataclass
class Customer:
    """One customer, holding the link that was sent for them."""

    desk: Desk
    code: str
    statement: dict
    url: str

    @property
    def browser(self):
        return self.desk.company.anonymous

    async def page(self, rest=""):
        return await self.browser.request("GET", self.url + rest, headers=AS_BROWSER)

    async def confirm(self, name="王会计"):
        return await self.browser.post(f"{self.url}/confirm", {"name": name})

    async def dispute(self, **line):
        return await self.browser.post(f"{self.url}/disputes", {"name": "王会计", "lines": [{"reason": "不符"} | line]})

    async def on_record(self):
        (reply,) = (await self.desk.clerk.get(f"{API}/replies", q=self.statement["number"]))["items"]
        return await self.desk.clerk.get(f"{API}/replies/{reply['id']}")

    async def reply(self):
        return (await self.on_record())["reply"]

    async def links_received(self):
        return await links_sent(self.desk.company, self.code)


async def links_sent(company, code):
    messages = await company.sandbox.messages(company.corp_id, f"sales-{code}")
    return [url for message in messages for url in re.findall(r"http\S+/links/s/\w+", message.text or "")]


async def sent_statements(company, codes):
    desk = await Desk.open(company)
    await company.connect_wecom(*(f"sales-{code}" for code in codes))
    await desk.import_ledger(ledger(*(row for code in codes for row in rows_of(code)), header=HEADER))
    for code in codes:
        await desk.add_target(code, f"sales-{code}")
    (cycle,) = await desk.run_now(await desk.add_strategy(fileFormat="NONE"))
    await company.until_completed(cycle["workflowId"], seconds=180)
    results = await desk.results(cycle)
    return {
        code: Customer(desk, code, results[code]["statement"], (await links_sent(company, code))[0]) for code in codes
    }


@pytest.fixture(scope="module")
async def customers(new_company):
    """Each test takes its own."""
    return await sent_statements(await new_company(), "ABCDEFG")


def test_a_token_is_short_and_only_its_own_installation_accepts_it():
    signer, key = Signer("one"), new_link_key()
    token = secret_of(signer.complete(f"/links/s/{key}"))

    assert re.fullmatch("[a-z2-7]{24}", token)
    assert signer.link_key(token) == key
    assert Signer("another").link_key(token) is None
    for wrong in (key, token[:-1], f"{token}a", new_link_key() + token[len(key) :], f"{key}链接", ""):
        assert signer.link_key(wrong) is None
    assert signer.complete("/h5/tasks") == "/h5/tasks"


async def test_a_link_opens_its_own_statement_and_nothing_else(customers, services):
    mine, other = customers["A"], customers["B"]
    token, theirs = secret_of(mine.url), other.statement["id"]

    page = await mine.page(f"?statementId={theirs}&statement_id={theirs}")
    file = await mine.page(f"/file?statementId={theirs}&statement_id={theirs}")

    for text in (page.text, "".join(pages_of(file.content)).replace(" ", "")):
        assert "A汽修厂" in text
        assert "1,725.00" in text
        assert "B汽修厂" not in text
        assert "B-S1" not in text
    spliced = secret_of(other.url)[:10] + token[10:]
    for rest in ("", "/file"):
        assert (await mine.browser.request("GET", f"/links/s/{spliced}{rest}")).status_code == 410
    assert (await Client(mine.browser.http, token).request("GET", f"{API}/replies")).status_code == 401
    assert "set-cookie" not in page.headers

    await mine.browser.post(f"{mine.url}/confirm?statement_id={theirs}", {"name": "王会计"})
    assert (await mine.reply())["status"] == "CONFIRMED"
    assert (await mine.reply())["downloadedAt"]

    await mine.desk.clerk.post(f"{API}/links", {"statementId": mine.statement["id"]})
    async with services.database.engine.connect() as connection:

        async def tables_with(text):
            rows = {name: cast(table.table_valued(), Text).contains(text) for name, table in metadata.tables.items()}
            counts = {name: select(func.count()).select_from(metadata.tables[name]).where(rows[name]) for name in rows}
            return {name for name, query in counts.items() if await connection.scalar(query)}

        assert "statement_links" in await tables_with(token[:10])
        assert await tables_with(token[10:]) == set()


async def test_a_preview_records_nothing_and_the_first_confirmation_stands(customers):
    customer = customers["B"]
    for rest in ("", "/open", "/confirm?name=robot"):
        await customer.page(rest)
    assert (await customer.reply())["status"] == "UNOPENED"

    await asyncio.gather(customer.confirm(), customer.confirm())
    first = await customer.reply()
    assert await customer.confirm("李经理") == {"status": "CONFIRMED"}

    assert await customer.reply() == first
    assert (first["confirmedBy"], first["version"]) == ("王会计", 2)
    with pytest.raises(Refused, match="已确认"):
        await customer.dispute()


async def test_a_revoked_or_expired_link_stays_dead_and_a_new_one_works(customers):
    customer = customers["C"]
    clerk, company, sharing = customer.desk.clerk, customer.desk.company, {"statementId": customer.statement["id"]}

    async def assert_dead(cause):
        for answer in (
            await customer.page(),
            await customer.page("/file"),
            await customer.browser.request("POST", f"{customer.url}/confirm", json={"name": "王会计"}),
        ):
            assert (answer.status_code, cause in answer.text, "1,725.00" in answer.text) == (410, True, False)

    link = await clerk.post(f"{API}/links", sharing)
    assert link["url"] == customer.url
    for path, body in (("links", sharing), (f"links/{link['id']}/revoke", None)):
        assert (await company.admin.request("POST", f"{API}/{path}", json=body)).status_code == 403
    await clerk.post(f"{API}/links/{link['id']}/revoke")
    await assert_dead("已被撤销")

    await company.configure(customerPage={"linkDays": 1e-9})
    customer.url = (await clerk.post(f"{API}/links", sharing))["url"]
    await company.configure(customerPage={"linkDays": 30})
    fresh = await clerk.post(f"{API}/links", sharing)
    await assert_dead("已过期")
    assert (await customer.browser.request("GET", fresh["url"])).status_code == 200


async def test_an_old_link_says_what_became_of_its_statement(customers):
    customer = customers["D"]
    clerk, statement = customer.desk.clerk, f"{API}/{customer.statement['id']}"

    async def assert_withdrawn(words):
        page = (await customer.page()).text
        assert (words in page, "1,725.00" in page) == (True, False)
        assert (await customer.page("/file")).status_code == 409
        for act in (customer.confirm, customer.dispute):
            with pytest.raises(Refused, match="已被撤回或替换"):
                await act()

    await clerk.post(f"{statement}/uncheck")
    await assert_withdrawn("正在重新核对")
    await clerk.post(f"{statement}/check")
    assert "1,725.00" in (await customer.page()).text

    successor = await clerk.get(f"{API}/{(await clerk.post(f'{statement}/regenerate'))['id']}")
    await assert_withdrawn(f"已重新出具为 {successor['number']}")

    with pytest.raises(Refused, match="只有已核对"):
        await clerk.post(f"{API}/links", {"statementId": successor["id"]})
    await clerk.post(f"{API}/{successor['id']}/check")
    customer.url = (await clerk.post(f"{API}/links", {"statementId": successor["id"]}))["url"]
    await clerk.post(f"{API}/{successor['id']}/delete", {"reason": "出错了"})
    await assert_withdrawn("已作废")


async def test_disputes_are_bounded_and_a_confirmation_withdraws_them(customers):
    customer = customers["E"]
    clerk, reply = customer.desk.clerk, await customer.reply()
    for line in ({"entry": 2}, {"entry": 1, "goods": 5}, {"entry": -1}, {"goods": 0}, {"reason": " "}):
        with pytest.raises(Refused) as refused:
            await customer.dispute(**line)
        assert refused.value.status == 400
    assert await customer.reply() == reply

    for _ in range(5):
        await customer.dispute(entry=0)
    with pytest.raises(Refused, match="已有 5 条异议"):
        await customer.dispute()
    await clerk.submit(await clerk.task_for(reply["id"]), "uphold", "下期更正")
    assert (await customer.reply())["status"] == "DISPUTED"

    await clerk.post(f"{API}/replies/{reply['id']}/vouch", {"name": "王会计", "note": "电话确认"})

    found = await customer.on_record()
    assert (found["reply"]["status"], found["reply"]["vouchedBy"]) == ("CONFIRMED", "对账员")
    assert [dispute["status"] for dispute in found["disputes"]] == ["UPHELD", *["DROPPED"] * 4]
    assert await clerk.task_for(reply["id"]) is None
    await customer.desk.company.until_completed(f"statement-reply/{reply['id']}")


@pytest.mark.slow
async def test_a_customer_disputes_lines_on_a_phone_reads_the_answer_and_confirms(customers, open_page):
    customer = customers["F"]
    clerk = customer.desk.clerk
    console = await open_page(clerk)
    await console.goto(customer.url)
    phone = await open_page(customer.browser, PHONE)
    async with phone.expect_response("**/open"):
        await phone.goto(customer.url)
    reply = await customer.reply()
    assert (reply["status"], reply["opens"]) == ("OPENED", 1)
    await expect(phone.locator("main")).to_contain_text("壹仟柒佰贰拾伍元整")
    await expect(phone.locator("section", has_text="账龄")).to_contain_text(re.compile(r"30 天内\s*1,425.00"))

    await phone.get_by_text("商品明细（2）").click()
    await expect(phone.locator("main")).to_contain_text("10 × 120.50")
    assert await phone.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    await phone.get_by_role("button", name=re.compile("机油")).click()
    await phone.locator("#dispute textarea").fill(f"只收到 2 桶{MARKUP}")
    await phone.get_by_role("button", name="去明细里选").click()
    await expect(phone.locator("#objections")).to_have_text("1 项异议待提交")
    await phone.get_by_role("button", name=re.compile("F-R1")).click()
    await phone.locator("#dispute textarea").last.fill("付的是 600")
    await phone.locator("#dispute [name=name]").fill("王会计")
    await phone.get_by_role("button", name="提交异议").click()
    await expect(phone.locator("main")).to_contain_text("等待答复")

    task = await clerk.task_for(reply["id"])
    assert [fact["value"] for fact in task["form"]["facts"][-2:]] == [
        f"{MONTH}-05 销售 F-S1，机油{MARKUP} 220.00 元：只收到 2 桶{MARKUP}",
        f"{MONTH}-20 收款 F-R1，-500.00 元：付的是 600",
    ]
    await clerk.submit(task, "explain", "签收单为 2.5 桶；另 100 元下月到账")

    async def told():
        company = customer.desk.company
        return any("异议已答复" in each.text for each in await company.sandbox.messages(company.corp_id, "sales-F"))

    await eventually(told, "word of the answer")
    await phone.reload()
    await expect(phone.locator("main")).to_contain_text("签收单为 2.5 桶")
    await phone.get_by_role("button", name="确认无误").click()
    await phone.get_by_role("button", name="确认", exact=True).click()
    await expect(phone.locator("main")).to_contain_text("已确认无误")
    assert await phone.locator("#planted").count() == 0

    for address, words in (
        (f"replies/rounds/{reply['roundId']}", "G汽修厂"),
        (f"replies?status=CONFIRMED&q=F汽修&cycleId={customer.statement['cycleId']}", "王会计"),
        (f"replies/{reply['id']}", customer.url),
        (customer.statement["id"], "付的是 600"),
    ):
        await console.goto(f"/console/statements/{address}")
        await expect(console.locator("main")).to_contain_text(words)
        assert await console.locator("#planted").count() == 0
    as_admin = await customer.desk.company.admin.request("GET", f"/console/statements/replies/{reply['id']}")
    assert (as_admin.status_code, secret_of(customer.url) in as_admin.text) == (200, False)


async def test_a_days_sends_share_a_round_and_do_not_delay_word_of_an_answer(company, services):
    await company.configure(calendar={"alwaysOpen": False})
    monday_night = datetime(2026, 3, 9, 20, tzinfo=ZONE)

    async with await as_system(services, company) as tx:
        answered, first, second = (Reply(org_id=tx.actor.org_id) for _ in range(3))
        await rounds.enrol(replace(tx, now=monday_night), [answered], remind_now=True)
        await rounds.enrol(replace(tx, now=monday_night), [first])
        await rounds.enrol(replace(tx, now=monday_night + timedelta(hours=1)), [second])
        due = [(await tx.get(ReplyRound, reply.round_id)).deadline.astimezone(ZONE) for reply in (answered, first)]

    assert first.round_id == second.round_id
    assert [(moment.day, moment.time()) for moment in due] == [(10, time(8, 30)), (13, time(8, 30))]


@pytest.mark.slow
async def test_the_silent_are_reminded_once_and_then_reach_the_clerk_in_one_task(company, services):
    await company.configure(customerPage={"followUpMinutes": 0.01})
    customers = await sent_statements(company, "ABCD")
    confirmed, disputing, revoked, silent = customers.values()
    clerk = silent.desk.clerk
    await confirmed.confirm()
    await disputing.dispute()
    await clerk.post(f"{API}/links/{(await revoked.on_record())['links'][0]['id']}/revoke")
    (round_id,) = {(await customer.reply())["roundId"] for customer in customers.values()}

    async def reminded(times):
        async def arrived():
            return len(await silent.links_received()) > times

        await eventually(arrived, "a reminder")
        return await eventually(lambda: clerk.task_for(round_id), "the clerk's task")

    async with await as_system(services, company) as tx:
        with pytest.raises(Conflict, match="还没有到期"):
            await reminders.remind_batch(tx, UUID(round_id))
        waiting = await tx.lock(ReplyRound, UUID(round_id))
        assert waiting.deadline - waiting.created_at >= timedelta(days=3)
        waiting.deadline = tx.now
        tx.wake(waiting.owner, "resumed")

    task = await reminded(1)
    assert {fact["label"] for fact in task["form"]["facts"]} == {"C汽修厂", "D汽修厂"}
    await clerk.submit(task, "remind_again")
    await reminded(2)
    assert [len(await customer.links_received()) for customer in customers.values()] == [1, 1, 1, 3]
    assert set(await silent.links_received()) == {silent.url}

    await silent.confirm()
    await clerk.post(f"{API}/replies/{(await revoked.reply())['id']}/vouch", {"name": "老板", "note": "电话"})
    await company.until_completed(f"statement-round/{round_id}")
    assert await clerk.task_for(round_id) is None
    history = await company.around.temporal.get_workflow_handle(f"statement-round/{round_id}").fetch_history()
    assert not any(secret_of(silent.url)[:10].encode() in event.SerializeToString() for event in history.events)
