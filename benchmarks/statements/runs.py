"""Imports and cycles on a running stack, each in a company of its own."""

import asyncio
import time
from dataclasses import dataclass
from itertools import islice

from activities.services import Services
from benchmarks.meter import Used, metered
from benchmarks.stack import new_company, system_of
from benchmarks.statements.ledgers import code_of, ledger
from domain.statements.files import full_sheets
from domain.statements.printing import render
from domain.statements.tables import Statement
from sandbox.client import eventually
from sandbox.company import Surroundings
from sandbox.demo.statements import API, Desk, months_ago


@dataclass(frozen=True)
class Cycled:
    used: Used
    history_events: int
    history_bytes: int


@dataclass(frozen=True)
class Site:
    services: Services
    desk: Desk
    customers: int
    imported: Used

    @classmethod
    async def found(cls, services: Services, around: Surroundings, customers: int, seed: int) -> "Site":
        company = await new_company(services, around)
        desk, content = await Desk.open(company), ledger(customers, months_ago(1), seed)
        with metered() as used:
            await desk.import_ledger(content)
        return cls(services, desk, customers, used)

    async def give_everyone_a_target(self) -> None:
        codes = [code_of(customer) for customer in range(self.customers)]
        await self.desk.company.connect_wecom(*map(str.lower, codes))
        listed = [{"code": code, "targets": [{"address": code, "name": code}]} for code in codes]
        await self.desk.clerk.put(f"{API}/customers", {"customers": listed})

    async def cycle(self, *, send: bool) -> Cycled:
        """From the Schedule's tick to the end of the cycle's workflow."""
        strategy_id = await self.desk.add_strategy(autoSend=send)
        await self.desk.schedule(strategy_id)
        with metered() as used:
            [cycle] = await self.desk.trigger(strategy_id)
            company = self.desk.company
            await eventually(lambda: company.workflow_status(cycle["workflowId"]), "the cycle to start")
            handle = company.around.temporal.get_workflow_handle(cycle["workflowId"])
            await asyncio.wait_for(handle.result(), 3600)
        histories, query = [], f"WorkflowId = '{handle.id}'"
        async for run in company.around.temporal.list_workflows(query):
            described = await company.around.temporal.get_workflow_handle(run.id, run_id=run.run_id).describe()
            histories.append((described.history_length, described.raw_info.history_size_bytes))
        if send and len(await company.sandbox.messages(company.corp_id)) < 2 * self.customers:
            raise RuntimeError("Not every customer got a text and a file.")
        return Cycled(used, *max(histories))

    async def bare_cpu_seconds(self) -> float:
        """Render this site's PDFs again, in this process. Only the rendering is counted."""
        seconds = 0.0
        async with self.services.database.begin(await system_of(self.desk.company)) as tx:
            statements = await tx.all(tx.select(Statement))
            if sum(bool(statement.file_id) for statement in statements) != self.customers:
                raise RuntimeError("The cycle did not store a PDF for every customer.")
            remaining = iter(statements)
            while batch := list(islice(remaining, 100)):
                sheets = await full_sheets(tx, batch)
                began = time.process_time()
                for sheet in sheets.values():
                    render(sheet)
                seconds += time.process_time() - began
        return seconds
