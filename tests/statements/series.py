"""A daily series in the past, whose periods a test lets fall due one at a time."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from uuid import UUID

from domain.statements.cycles.opening import open_due_cycles
from sandbox.client import eventually
from sandbox.demo.statements import API, ZONE, Desk
from tests.pages.samples import as_system
from tests.statements.samples import ledger

HEADER = "customer,document,date,type,amount,subtype"
FIRST_DAY = datetime.now(ZONE).date() - timedelta(days=30)
TERMS = {"name": "日对账", "startsOn": str(FIRST_DAY), "runAt": "00:00", "autoSend": False, "fileFormat": "NONE"}


def day(number):
    return FIRST_DAY + timedelta(days=number)


async def learn(desk, *rows):
    """Each row is a document of customer A: its number, day, type, amount and perhaps subtype."""
    lines = (",".join(map(str, ("A", number, day(when), *rest, "")[:6])) for number, when, *rest in rows)
    await desk.import_ledger(ledger(*lines, header=HEADER), acceptCorrections="true")


@dataclass
class Series:
    desk: Desk
    services: object
    strategy_id: str
    days: int = 0

    @classmethod
    async def begin(cls, desk, services, *rows):
        await learn(desk, *rows)
        return cls(desk, services, await desk.add_strategy(frequency="DAILY", **TERMS))

    async def run(self):
        """The next day's cycle, once it has completed or waits for the clerk."""
        self.days += 1
        async with await as_system(self.services, self.desk.company) as tx:
            (cycle,) = await open_due_cycles(tx, UUID(self.strategy_id), datetime.combine(day(self.days), time(), ZONE))
        return await self.settled(cycle.id)

    async def settled(self, cycle_id):
        async def at_rest():
            cycle = await self.desk.clerk.get(f"{API}/cycles/{cycle_id}")
            return cycle["status"] in ("COMPLETED", "WITH_CLERK") and cycle

        return await eventually(at_rest, "the cycle to come to rest")

    async def select(self, **selection):
        await self.desk.clerk.put(f"{API}/strategies/{self.strategy_id}", TERMS | selection)

    async def live(self):
        """In order, with their entries."""
        found = await self.desk.clerk.get(API, kind="DAILY", sort="endsAt,asc", size=100)
        return [await self.desk.clerk.get(f"{API}/{each['id']}") for each in found["items"]]

    async def act(self, statement, action, **body):
        return await self.desk.clerk.post(f"{API}/{statement['id']}/{action}", body or None)
