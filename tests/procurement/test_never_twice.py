"""A bot dies at each of the five writes, and the systems end up with one document for each.

The systems make a document for every form that they are sent, and these bots do not look before they write. So only the
platform stands between a death and a second order.
"""

import asyncio
from contextlib import AsyncExitStack
from uuid import uuid4

import pytest

from sandbox.bot import ReferenceBot
from sandbox.bot.nodes import NODES
from sandbox.client import eventually
from tests.support.procurement import task_about

pytestmark = pytest.mark.slow

WRITES = [node for node in NODES if node != "REBATE_CHECK"]


class Mortal(ReferenceBot):
    """Freezes just before the call that `freezes_at` names, until `thawed` is set."""

    searches_first = False
    freezes_at = None

    def calls_for(self, assignment):
        calls = super().calls_for(assignment)
        if name := self.freezes_at:
            call, self.freezes_at = getattr(calls, name), None

            async def frozen(*arguments):
                self.frozen.set_result(assignment)
                await self.thawed.wait()
                return await call(*arguments)

            setattr(calls, name, frozen)
        return calls

    async def next_errand(self):
        done = await eventually(lambda: self.work_once(5), "a node to be offered", 300)
        return done.node_code, done.purpose


class Scene:
    def __init__(self, office, contract_no, job_id, victim, other):
        self.office, self.contract_no, self.job_id, self.victim, self.other = office, contract_no, job_id, victim, other

    async def freeze(self, node, call):
        """The victim works the node up to that call, and is silent until its lease has run out."""
        if node == "M5_ORDER":
            assert await self.other.next_errand() == ("REBATE_CHECK", "EXECUTE")
        victim, company = self.victim, self.office.company
        victim.freezes_at, victim.frozen, victim.thawed = call, asyncio.Future(), asyncio.Event()
        working = asyncio.create_task(victim.next_errand())
        await asyncio.wait([working, victim.frozen], return_when=asyncio.FIRST_COMPLETED)
        work = victim.frozen.result().wire()
        assert (work["nodeCode"], work["purpose"]) == (node, "EXECUTE")
        # Only its last lease is short, so that nothing here depends on the machine's speed.
        await company.configure(procurement={"botLeaseMinutes": 0.001})
        assert (await self.office.report(work, "heartbeat")).status_code == 200
        await company.configure(procurement={"botLeaseMinutes": 15})
        await self.office.job_in(self.job_id, "VERIFYING")
        return working

    async def kill(self, node, call):
        working = await self.freeze(node, call)
        working.cancel()
        await asyncio.wait([working])
        await self.victim.browser.close_tab()

    async def held(self, node):
        found = await self.office.company.sandbox.documents(kind=NODES[node].kind, contract_no=self.contract_no)
        return [document.number for document in found]

    async def ends_with_one_of_each(self):
        job = await self.office.job_in(self.job_id, "COMPLETED")
        assert {node: await self.held(node) for node in WRITES} == {node: [job["documents"][node]] for node in WRITES}
        return job


@pytest.fixture
async def scene(office, company, chromium):
    await company.configure(procurement={"botSubmitsForApproval": True})
    contract_no, around = uuid4().hex[:12], company.around
    async with AsyncExitStack() as running:
        bots = [
            await running.enter_async_context(
                Mortal(str(around.http.base_url), each.token, around.sandbox_url, chromium=chromium)
            )
            for each in (office.bot, await company.bot("二号"))
        ]
        yield Scene(office, contract_no, await office.job_for_bots(contractNo=contract_no), *bots)


async def test_a_bot_that_dies_before_a_write_is_replaced_only_once_it_is_known_to_have_stopped(scene, office):
    for node in WRITES:
        await scene.kill(node, "heartbeat")  # with the form filled in

        assert await scene.other.next_errand() == (node, "VERIFY")
        await task_about(office.ops, scene.job_id)
        assert await scene.other.work_once() is None
        assert await scene.held(node) == []

        assert await scene.victim.next_errand() == (node, "VERIFY")
        assert await scene.other.next_errand() == (node, "EXECUTE")

    await scene.ends_with_one_of_each()


async def test_the_document_of_a_bot_that_dies_after_a_write_is_found_and_adopted(scene):
    for node in WRITES:
        await scene.kill(node, "evidence")
        assert len(await scene.held(node)) == 1

        assert await scene.other.next_errand() == (node, "VERIFY")

    await scene.ends_with_one_of_each()


async def test_a_late_report_keeps_its_number_but_only_a_search_moves_the_job(scene, office):
    for node in WRITES:
        working = await scene.freeze(node, "report")
        scene.victim.thawed.set()
        await working
        assert node not in (await office.job(scene.job_id))["documents"]

        assert await scene.other.next_errand() == (node, "VERIFY")

    job = await scene.ends_with_one_of_each()
    late = {each["node"]: each["documentNo"] for each in job["attempts"] if each["status"] == "EXPIRED"}
    assert late == {node: job["documents"][node] for node in WRITES}


async def test_a_bot_that_wakes_after_it_was_replaced_does_not_save_its_form(scene, office):
    working = await scene.freeze("CONTRACT_ENTRY", "heartbeat")
    await scene.other.next_errand()
    task = await task_about(office.ops, scene.job_id)
    await office.ops.submit(task, "stopped", "机器人的电脑已经关机")
    while not await scene.held("CONTRACT_ENTRY"):
        await scene.other.next_errand()

    scene.victim.thawed.set()
    await working

    assert len(await scene.held("CONTRACT_ENTRY")) == 1
