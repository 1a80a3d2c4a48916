"""A company in which `verify` finds nothing has each rule broken behind the product's back, and each is reported."""

import asyncio
import inspect
import json
import re
import subprocess
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID, uuid4

import pytest
from sqlalchemy import text
from sqlmodel import col, select

from domain.care.claims.tables import ClaimLine
from domain.care.settlements.rules.lifecycles import ItemState
from domain.care.settlements.tables import Settlement, SettlementItem
from domain.care.visits.tables import WorkOrder
from domain.core.tables import OutboxRow
from domain.core.workflows import WORKFLOW_TYPES, Owner, schedules_of
from domain.files.tables import StoredFile
from domain.payments import journal
from domain.statements.tables import Statement
from domain.tasks.tables import Task
from gateways.temporal import FAILING_STEP, TASK_QUEUE
from sandbox.client import eventually
from sandbox.demo import statements
from sandbox.demo.care import settlement
from sandbox.demo.care.agency import hire_agency, register_household
from sandbox.demo.care.visits import make_order
from tests.repair.shop import Shop
from tests.support.command import COMMAND
from tests.support.payments import Till
from tests.support.procurement import blank_page, task_about
from workers import registry
from workers.verify import PATIENCE, Rule, executions, verify
from workers.verify.scope import Scope
from workers.verify.waits import READS

AN_HOUR_AGO = datetime.now(UTC) - timedelta(hours=1)


def test_each_case_is_read_as_its_own_workflow_reads_it():
    follows = {
        workflow.__name__: re.findall(r"self\.follow\(ref, \w+\.(\w+)\)", inspect.getsource(workflow))
        for workflow in registry.WORKFLOWS
    }
    cases = set(WORKFLOW_TYPES.values()) - {schedules_of(uuid4()).workflow_type}

    assert {name: follows[name] for name in cases} == {name: [read] for name, read in READS.items()}


def test_the_runbook_says_what_to_do_about_each_rule_and_each_alert():
    checkout = Path(__file__).parents[2]
    alerts = re.findall(r"alert: (\w+)", (checkout / "deploy/alerts.yml").read_text(encoding="utf-8"))
    runbook = (checkout / "docs/runbook.md").read_text(encoding="utf-8")

    assert alerts
    assert [name for name in (*Rule, *alerts) if f"| `{name}`" not in runbook] == []


@dataclass
class Site:
    """The company, and ways into its servers that the product does not offer."""

    till: Till
    held: AsyncExitStack

    def __post_init__(self):
        self.company, self.services = self.till.company, self.till.services
        self.temporal = self.company.around.temporal

    async def findings(self, **options):
        return [each async for each in verify(self.services, self.temporal, tenant_id=self.till.tenant_id, **options)]

    async def sql(self, statement, **values):
        """With triggers and foreign keys off."""
        async with self.services.database.engine.begin() as connection:
            await connection.execute(text("SET LOCAL session_replication_role = replica"))
            assert (await connection.execute(text(statement), values)).rowcount

    async def rows(self, table, *order, **where):
        async with self.till.begin() as tx:
            return await tx.all(select(table).filter_by(tenant_id=self.till.tenant_id, **where).order_by(*order))

    async def copy(self, row, **changes):
        twin = type(row)(**{name: getattr(row, name) for name in type(row).model_fields} | {"id": uuid4()} | changes)
        async with self.till.begin() as tx:
            tx.session.add(twin)
        return twin

    async def order(self):
        """A visit whose workflow waits for a carer to be assigned."""
        visit = await make_order(self.agency, self.household, timedelta(days=3))
        await self.until_asleep(visit, has_timer=True)
        return visit

    async def until_asleep(self, visit, has_timer):
        async def asleep():
            found = await executions.look_up(Scope(self.services, self.temporal, None, PATIENCE), visit.workflow_id)
            return found.asleep and found.has_timer == has_timer

        await eventually(asleep, "the workflow to sleep")

    async def set_deadline(self, visit, deadline):
        await self.sql("UPDATE hss_work_orders SET deadline = :at WHERE id = :id", at=deadline, id=visit.id)

    async def wake(self, visit):
        async with self.till.begin() as tx:
            tx.wake(Owner(visit.workflow_id, UUID(visit.id)), "resumed")

    async def terminate(self, visit):
        await self.temporal.get_workflow_handle(visit.workflow_id).terminate()

    async def replace_workflow(self, visit, workflow_type, queue):
        await self.terminate(visit)
        handle = await self.temporal.start_workflow(workflow_type, id=visit.workflow_id, task_queue=queue)
        self.held.push_async_callback(handle.terminate)
        return handle

    async def hold_a_wake(self, visit, since):
        """The relay passes over a row that is locked."""
        session = await self.held.enter_async_context(self.services.database.session())
        owed = {"workflow_id": visit.workflow_id, "record_id": UUID(visit.id), "signal": "resumed", "request_id": "-"}

        async def locked():
            session.add(row := OutboxRow(tenant_id=self.till.tenant_id, created_at=since, **owed))
            await session.commit()
            return (await session.exec(select(OutboxRow.id).filter_by(id=row.id).with_for_update())).first()

        await eventually(locked)


async def work_on_every_line(site):
    company, finance = site.company, site.till.finance

    async def care():
        site.agency = await hire_agency(company)
        site.household = await register_household(site.agency)
        site.served = await (await make_order(site.agency, site.household)).drive_to("ACCEPTED")
        policy_id = await settlement.add_policy(finance, percent=100)
        await settlement.insure(finance, site.household.patient_id, policy_id)
        bill = await settlement.settle(finance, [site.served.id])
        await bill.act("approve")
        await settlement.prepare_claim(finance, policy_id, (await bill.until("ARCHIVED"))["items"][0]["servedOn"])

    async def accounts():
        desk, codes = await statements.Desk.open(company), ("K1", "K2", "K3", "K4", "K5")
        sales = [f"{code},{code}-{ago},{statements.months_ago(ago)},销售,100" for code in codes for ago in (1, 2)]
        await desk.import_ledger("\n".join(["客户编码,单据编号,日期,单据类型,金额", *sales]))
        await desk.run_now(await desk.add_strategy(startsOn=str(statements.months_ago(2))))

        async def drawn_up():
            found = await site.rows(Statement, col(Statement.customer_code), col(Statement.ends_at))
            return len(found) == 2 * len(codes) and found

        site.statements = await eventually(drawn_up)
        # This leaves the next one stale, which is no fault.
        await desk.clerk.post(f"{statements.API}/{site.statements[-2].id}/delete", {"reason": "重出"})

    async def money():
        site.payments = [await site.till.record(await site.till.charge(), 100_00) for _ in range(2)]
        entry = {"debit": "CASH", "credit": "SUNDRY", "amount": 1, "reason": "期初"}
        asked = [await finance.post("/api/payments/corrections", entry) for _ in range(2)]
        site.tasks = [await task_about(site.till.approver, each["id"]) for each in asked]
        await site.till.approver.post(f"/api/tasks/{site.tasks[0]['id']}/claim")

    await asyncio.gather(care(), accounts(), money())
    repair = await (await Shop.open(site.services, company)).order_in("DEPARTED")
    site.call = await repair.worker.post("/api/repair/sos", {"orderId": repair.id, "pressId": str(uuid4())})


@pytest.fixture(scope="module")
async def site(new_company, services):
    """`verify` runs over and over while the company works."""
    async with AsyncExitStack() as held:
        site = Site(await Till.open(services, await new_company()), held)
        working, site.alarms = asyncio.create_task(work_on_every_line(site)), []
        while not (await asyncio.wait([working], timeout=1))[0]:
            site.alarms += await site.findings()
        await working
        site.alarms += await site.findings()
        yield site


@pytest.mark.slow
async def test_nothing_is_found_while_a_company_works(site):
    assert site.alarms == []


@pytest.mark.slow
async def test_what_is_mended_before_the_second_look_is_not_reported(site):
    mended, lost = await asyncio.gather(site.order(), site.order())
    await asyncio.gather(site.terminate(mended), site.terminate(lost))
    checked = Counter()

    async def cases_were_seen():
        return checked["files"]

    finding = asyncio.create_task(site.findings(rules=[Rule.RUNNING, Rule.FILES], checked=checked))
    await eventually(cases_were_seen)
    await site.wake(mended)

    assert [each.subject for each in await finding] == [lost.workflow_id]
    await site.wake(lost)


@pytest.mark.slow
async def test_a_workflow_that_no_worker_takes_is_stuck_once_patience_is_over(site):
    visit = await site.order()
    async with AsyncExitStack() as held:
        await Site(site.till, held).replace_workflow(visit, "CareVisit", "nobody-polls")

        assert await site.findings(rules=[Rule.STUCK]) == []
        found = await site.findings(rules=[Rule.STUCK], patience=timedelta())
    await site.wake(visit)

    assert ["no worker" in each.problem for each in found if each.subject == visit.workflow_id] == [True]


async def break_workflows(site):
    terminated, on_its_way, undelivered, failing = await asyncio.gather(*(site.order() for _ in range(4)))
    await site.terminate(terminated)
    yield "running", terminated.workflow_id, "ended as TERMINATED"

    [order] = await site.rows(WorkOrder, id=UUID(terminated.id))
    yield "running", (await site.copy(order, number="COPY")).owner.workflow_id, "no such workflow"

    # An open task keeps a case open. This one's case is gone, which its read does not expect.
    [task] = await site.rows(Task, id=UUID(site.tasks[1]["id"]))
    gone = uuid4()
    stray = await site.copy(task, case_id=gone, workflow_id=f"care-case/{gone}", barred_id=None)
    site.held.push_async_callback(site.sql, "DELETE FROM tasks WHERE id = :id", id=stray.id)
    yield "stuck", stray.workflow_id, "cannot be read: AssertionError"

    await site.hold_a_wake(on_its_way, datetime.now(UTC) + PATIENCE)
    await site.terminate(on_its_way)
    await site.hold_a_wake(undelivered, AN_HOUR_AGO)
    yield "running", undelivered.workflow_id, "has not left the outbox"

    handle = await site.replace_workflow(failing, "NoSuchWorkflow", TASK_QUEUE)

    async def task_failed():
        return (await handle.describe()).raw_description.pending_workflow_task.attempt > 1

    await eventually(task_failed)
    yield "stuck", failing.workflow_id, "workflow task keeps failing"


async def break_deadlines(site):
    endless, overslept, timerless = await asyncio.gather(*(site.order() for _ in range(3)))
    await site.set_deadline(endless, None)
    yield "deadline", endless.workflow_id, "neither a deadline nor a task"

    await site.set_deadline(overslept, AN_HOUR_AGO)
    yield "deadline", overslept.workflow_id, "slept through"

    await site.set_deadline(timerless, None)
    await site.wake(timerless)
    await site.until_asleep(timerless, has_timer=False)
    await site.set_deadline(timerless, AN_HOUR_AGO + timedelta(days=1))
    yield "deadline", timerless.workflow_id, "no timer"

    await site.sql("UPDATE sos_alerts SET deadline = NULL WHERE id = :id", id=site.call["id"])
    yield "deadline", f"sos_alerts/{site.call['id']}", "no deadline"


async def break_owners(site):
    await site.sql("UPDATE users SET state = 'DISABLED' WHERE id = :id", id=site.till.approver.id)
    claimed, unclaimed = site.tasks
    yield "owner", f"tasks/{claimed['id']}", "no longer active"
    yield "owner", f"tasks/{unclaimed['id']}", "nobody but the person who asked"


async def break_files(site):
    """The scan's workflow cannot read it either."""
    planner, store, scan = await site.company.hire("planner", "PLANNER"), site.services.store, blank_page()
    scan_id = await planner.upload("contract", "20260105_供应商_计划员_批次合同.jpg", scan)
    [changed] = await site.rows(StoredFile, id=UUID(scan_id))
    await store.put(changed.object_key, scan[:-1] + b"\0", "image/jpeg")
    yield "files", f"files/{scan_id}", "does not match its hash"

    job = await planner.post("/api/jobs", {"fileId": scan_id})
    handle = site.temporal.get_workflow_handle(f"contract/{job['id']}")
    site.held.push_async_callback(handle.terminate)

    async def step_failed():
        started = await site.company.workflow_status(handle.id)
        return started and (await handle.describe()).typed_search_attributes.get(FAILING_STEP)

    await eventually(step_failed)
    yield "stuck", handle.id, "read_the_scan keeps failing"

    lost = await site.copy(changed, object_key="nowhere")
    yield "files", f"files/{lost.id}", "is not in the store"
    await site.copy(changed, object_key="nowhere", state="PURGED")


async def break_the_journal(site):
    uneven, unbooked = [await site.till.do(journal.find, f"payment/{each.id}") for each in site.payments]
    await site.sql("UPDATE journal_lines SET fen = fen - 1 WHERE entry_id = :id AND fen < 0", id=uneven.id)
    yield "journal", f"journal_entries/{uneven.id}", "debits less credits are -"

    await site.sql("DELETE FROM journal_lines WHERE entry_id = :id", id=unbooked.id)
    yield "journal", f"journal_entries/{unbooked.id}", "has 0 of its"
    yield "journal", f"payments/{unbooked.about_id}", "moved 10000 fen, but the journal has 0"


async def break_statements(site):
    changes = {
        "opening = opening + 1, closing = closing + 1": "opens at 10001 fen",
        "starts_at = starts_at + interval '1 day'": "does not start where",
        "sales = sales + 1": "its figures come to 20001",
        "sales = sales + 1, closing = closing + 1": "its documents come to 20000",
    }
    for statement, (change, problem) in zip(site.statements[1::2], changes.items(), strict=False):
        await site.sql(f"UPDATE statements SET {change} WHERE id = :id", id=statement.id)
        yield "statements", f"statements/{statement.id}", problem


async def break_bills(site):
    """In ways that the unique indexes do not stop."""
    [bill], [line, *_] = await site.rows(Settlement), await site.rows(ClaimLine)
    [item] = await site.rows(SettlementItem, id=line.item_id)
    second = await site.copy(bill, number="COPY")
    await site.copy(item, settlement_id=second.id, ordinal=99)
    yield "billing", f"hss_work_orders/{site.served.id}", f"billed more than once, in COPY and {bill.number}"
    yield "billing", f"hss_settlements/{second.id}", f"its items come to {item.amount_fen}"

    await site.copy(line, item_id=(await site.copy(item, state=ItemState.RELEASED)).id)
    yield "billing", f"hss_work_orders/{site.served.id}", "claimed from a fund more than once"


async def break_schedules(site):
    jobs = ("housekeeping", "audit-archive", "settlement-run")
    gone, paused, resumed = (f"{job}/{site.till.tenant_id}" for job in jobs)
    await site.company.admin.post(f"/api/schedules/{resumed}/pause", {"reason": "检修"})

    async def is_paused():
        return (await site.temporal.get_schedule_handle(resumed).describe()).schedule.state.paused

    await eventually(is_paused)
    await site.company.until_completed(schedules_of(site.till.tenant_id).workflow_id)
    await site.temporal.get_schedule_handle(resumed).unpause()
    yield "schedule", resumed, "paused in the console"
    await site.temporal.get_schedule_handle(gone).delete()
    yield "schedule", gone, "no such Schedule"
    await site.temporal.get_schedule_handle(paused).pause()
    yield "schedule", paused, "paused in Temporal"


async def command(stack, *options):
    run = [*COMMAND, "verify", "--home", str(stack.settings.home), *options]
    done = await asyncio.to_thread(subprocess.run, run, capture_output=True, text=True)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr


@pytest.mark.slow
async def test_the_command_reports_each_broken_rule_and_nothing_else(site, stack):
    breaks = (break_workflows, break_deadlines, break_owners, break_files, break_the_journal, break_statements)
    planted = [damage for each in (*breaks, break_bills, break_schedules) async for damage in each(site)]
    assert {rule for rule, _, _ in planted} == set(Rule)

    code, lines, said = await command(stack, "--tenant", site.company.code)

    assert code == 1, said
    *found, summary = lines
    for rule, subject, words in planted:
        about_it = [each for each in found if (each["rule"], each["subject"]) == (rule, subject)]
        [reported] = [each for each in about_it if words in each["problem"]] or pytest.fail(f"{words}: {found}")
        found.remove(reported)
    assert found == []
    assert (summary["findings"], summary["by_rule"]) == (len(planted), Counter(rule for rule, _, _ in planted))


@pytest.mark.slow
async def test_the_exit_code_tells_nothing_found_from_not_looked(company, stack):
    (code, [summary], _), (refused, lines, said) = await asyncio.gather(
        command(stack, "--tenant", company.code, "--rule", "journal"), command(stack, "--rule", "jornal")
    )

    assert (code, summary) == (0, {"findings": 0, "by_rule": {"journal": 0}, "checked": {"tenants": 1}})
    assert (refused, lines, "journal, statements" in said) == (2, [], True)
