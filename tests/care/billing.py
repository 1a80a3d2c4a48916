"""An office that bills, and a quick way to a month of accepted visits."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from uuid import UUID

from activities.services import Services
from domain.care.dates import month_before
from domain.care.patients.tables import Patient
from domain.care.visits.making import Booking, PastVisit, record_past_visits
from domain.care.visits.rules.inputs import NewItem
from domain.care.visits.rules.lifecycles import AcceptanceState
from domain.care.visits.tables import Acceptance
from domain.core.actor import Actor
from domain.payments import journal
from domain.payments.rules.parties import Party, PartyKind
from sandbox.books import CHINA
from sandbox.client import Client, eventually
from sandbox.company import Company
from sandbox.demo.care.agency import Agency, register_household
from sandbox.demo.care.settlement import add_policy, insure, settle

TODAY = datetime.now(CHINA).date()
FIRST, LAST = MONTH = month_before(TODAY), TODAY.replace(day=1) - timedelta(1)
PERIOD = {"periodStart": str(FIRST), "periodEnd": str(LAST)}
BATH = NewItem(name="助浴", unit_price_fen=80_00)


@dataclass(frozen=True)
class Billing:
    services: Services
    company: Company
    finance: Client
    approver: Client
    desk: Client
    tenant_id: UUID

    @classmethod
    async def open(cls, services, company):
        people = [await company.hire(*each) for each in (("b1", "FINANCE"), ("b2", "FINANCE"), ("b3", "DISPATCHER"))]
        return cls(services, company, *people, UUID((await company.admin.get("/api/me"))["tenantId"]))

    def begin(self):
        return self.services.database.begin(Actor.system(self.tenant_id))

    async def insured(self, name="李桂兰", **terms):
        """A household and its policy, which is its own."""
        household = await register_household(Agency(self.desk, self.desk), name)
        policy_id = await add_policy(self.finance, f"{name}的政策", **terms)
        await insure(self.finance, household.patient_id, policy_id)
        return household, policy_id

    async def visits(self, household, count, first: date = FIRST, items=(BATH,), accepted=True) -> list[str]:
        """One a day. They are written behind the API, since nobody can serve in the past."""
        starts = [datetime.combine(first + timedelta(day), time(7), CHINA) for day in range(count)]
        async with self.begin() as tx:
            patient = await tx.get(Patient, UUID(household.patient_id))
            bookings = [Booking(start, start + timedelta(hours=1), items) for start in starts]
            orders = await record_past_visits(tx, [PastVisit(patient, each, None, "黄秀英") for each in bookings])
            for order in orders if accepted else ():
                acceptance = await tx.create(Acceptance(org_id=order.org_id, order_id=order.id, deadline=None))
                order.imported, acceptance.state = False, AcceptanceState.ACCEPTED
        return [str(order.id) for order in orders]

    async def approved(self, order_ids, period=MONTH):
        bill = await settle(self.finance, order_ids, period)
        await bill.act("approve")
        return bill

    async def owed_by(self, household, policy_id):
        """The family's and the fund's balances in the journal."""
        parties = Party(PartyKind.PAYER, UUID(household.patient_id), ""), Party(PartyKind.FUND, UUID(policy_id), "")
        async with self.begin() as tx:
            return [await journal.balance(tx, party=party) for party in parties]

    async def task(self, case_id):
        return await eventually(lambda: self.finance.task_for(case_id), "finance's task")

    async def tasks_titled(self, words):
        return [task for task in (await self.finance.get("/api/tasks/my"))["items"] if words in task["title"]]

    async def reverse(self, receipt):
        await self.finance.post(f"/api/payments/payments/{receipt['id']}/reversal", {"reason": "记错了"})
        await self.approver.submit(await self.approver.task_for(receipt["id"]), "approve")

    async def decide_refund(self, action):
        [refund] = (await self.approver.get("/api/payments/refunds", status="ASKED"))["items"]
        task = await eventually(lambda: self.approver.task_for(refund["id"]), "a refund's approval")
        await self.approver.submit(task, action, "已核对")
        return refund
