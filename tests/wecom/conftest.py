"""An office whose people are all in WeCom."""

from dataclasses import dataclass

import pytest

from sandbox.client import Client, eventually
from sandbox.company import Company
from sandbox.control import Fault
from tests.support.procurement import Office


@dataclass
class Team:
    """Two planners, the members `lin` and `wu`."""

    company: Company
    office: Office
    lin: Client
    wu: Client

    async def cards(self, member, task):
        messages = await self.company.sandbox.messages(self.company.corp_id, member)
        return [message for message in messages if f"/h5/tasks/{task['id']}" in message.text]

    async def card(self, member, task, saying="待处理"):
        """The member's latest card about a task, once it has these words."""

        async def latest():
            return next((card for card in (await self.cards(member, task))[-1:] if saying in card.text), None)

        card = await eventually(latest, f"{member}'s card to say {saying}")
        await eventually(self._all_sent, "the sends to be recorded")
        return card

    async def post(self, callback, **changes):
        callback = callback.model_copy(update=changes)
        return await self.company.around.http.post(callback.url, params=callback.query, content=callback.body)

    async def tap(self, card, label):
        assert (await self.post(await self.company.sandbox.callback_of_tap(card, label))).status_code == 200

    def fault(self, operation, **effect):
        return self.company.sandbox.fault(
            Fault(system="wecom", operation=operation, corp_id=self.company.corp_id, **effect)
        )

    async def _all_sent(self):
        return not (await self.company.admin.get("/api/deliveries", status="SENDING"))["total"]


@pytest.fixture(scope="session")
def new_team(new_company):
    async def gather():
        company = await new_company()
        await company.connect_wecom("lin", "wu", "gao", "stranger")
        await company.configure(notifications={"attempts": 3, "firstRetrySeconds": 0.2})
        office = await Office.open(company, name="林晓", wecomMember="Lin")
        await company.admin.put(f"/api/users/{office.ops.id}/wecom-member", {"wecomMember": "gao"})
        return Team(company, office, office.planner, await company.hire("wu", "PLANNER", name="吴迪", wecomMember="wu"))

    return gather


@pytest.fixture(scope="session")
async def team(new_team):
    """Shared: a test leaves its people and settings as it found them, and no work for the bot."""
    return await new_team()


@pytest.fixture
async def own_team(new_team):
    return await new_team()
