"""What the care tests look at."""

import pytest

from sandbox.client import Refused, eventually

SECOND = 1 / 60


async def refusal(attempt):
    with pytest.raises(Refused) as caught:
        await attempt
    return caught.value


async def moves(company, record_id):
    entries = await company.admin.get("/api/audit", recordId=record_id, sort="id,asc", size=100)
    return [entry["action"] for entry in entries["items"]]


async def titles(client):
    return [message["title"] for message in (await client.get("/api/notifications", size=100))["items"]]


async def task_about(client, visit):
    return await eventually(lambda: client.task_for(visit.id), "a task", 40)
