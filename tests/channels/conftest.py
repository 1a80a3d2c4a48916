from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

import pytest

from activities import files
from domain.files.rules import Purpose
from domain.notifications.tables import Delivery
from sandbox.client import eventually
from sandbox.control import Fault
from tests.pages.samples import as_system


@dataclass
class Post:
    """A company with every channel set up, whose deliveries are written straight into the database."""

    company: Any
    services: Any

    async def queue(self, channel, address, attached=(), **content):
        async with await as_system(self.services, self.company) as tx:
            store, tenant_id = self.services.store, tx.actor.tenant_id
            stored = [await files.put(store, tenant_id, Purpose.STATEMENT, *file, trusted=True) for file in attached]
            await tx.create_all(stored)
            content = {"recipient": "王会计", "title": "对账单", "body": "请核对"} | content
            delivery = Delivery(reference=str(uuid4()), channel=channel, address=address, **content)
            delivery.file_ids = [file.id for file in stored]
            return str((await tx.create(delivery)).id)

    async def until(self, delivery_id, status):
        async def read():
            delivery = await self.company.admin.get(f"/api/deliveries/{delivery_id}")
            is_over = delivery["status"] in ("SENT", "SENT_TO_STAFF", "FAILED")
            return (is_over or delivery["status"] == status) and delivery

        delivery = await eventually(read, f"a delivery to be {status}", 180)
        assert delivery["status"] == status, delivery["failure"]
        return delivery

    async def row(self, delivery_id):
        async with await as_system(self.services, self.company) as tx:
            return await tx.get(Delivery, UUID(delivery_id))

    def fault(self, system, operation, account, **effect):
        return self.company.sandbox.fault(Fault(system=system, operation=operation, corp_id=account, **effect))


@pytest.fixture(scope="session")
def new_post(new_company, services):
    async def open_one(*, receipts=True, **timing):
        company = await new_company()
        await company.connect_wecom("lin")
        await company.connect_sms(receipts=receipts)
        await company.connect_smtp()
        await company.configure(notifications={"attempts": 3, "firstRetrySeconds": 0.1} | timing)
        return Post(company, services)

    return open_one


@pytest.fixture(scope="session")
async def post(new_post):
    """It asks the vendors only when told to."""
    return await new_post(lookUpSeconds=600)


@pytest.fixture(scope="session")
async def eager_post(new_post):
    """It gets no receipts, and asks often."""
    return await new_post(receipts=False, lookUpSeconds=0.3)
