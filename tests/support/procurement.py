"""A procurement office for tests: its people, its bot, and quick ways to a job in a given state."""

import io
from contextlib import suppress
from dataclasses import dataclass
from uuid import uuid4

from PIL import Image

from sandbox.bot import ReferenceBot
from sandbox.client import Client, Refused, eventually
from sandbox.company import Company
from sandbox.demo.procurement import CLEAR, MAPPING, mapping_for, review_of, set_mapping
from tests.support.bots import BotCalls


def blank_page():
    """A scan of its own on which OCR finds nothing, in a moment. So a planner is asked for every field."""
    picture = io.BytesIO()
    Image.new("L", (600, 800), 255).save(picture, "JPEG", comment=uuid4().hex)
    return picture.getvalue()


@dataclass
class Office(BotCalls):
    company: Company
    planner: Client
    ops: Client

    @classmethod
    async def open(cls, company, **planner_profile):
        await set_mapping(company)
        planner = await company.hire("planner", "PLANNER", **planner_profile)
        return cls(await company.bot(), company, planner, await company.hire("ops", "OPS"))

    async def upload(self, name="20260105_供应商_计划员_批次合同.jpg", content=None):
        file_id = await self.planner.upload("contract", name, content or blank_page())
        return (await self.planner.post("/api/jobs", {"fileId": file_id}))["id"]

    async def review_task(self, **upload):
        return await review_of(self.planner, await self.upload(**upload))

    async def confirm(self, task, **fields):
        typed = CLEAR.fields | {"contractNo": uuid4().hex[:12]} | fields
        return await self.planner.submit(task, "confirm", "照扫描件录入", **typed)

    async def job_for_bots(self, **fields):
        """Any new supplier or goods are mapped first."""
        rows = mapping_for(CLEAR.fields | fields)
        if any(row not in MAPPING[table] for table in rows for row in rows[table]):
            with suppress(Refused):  # an earlier job's were the same
                await set_mapping(self.company, rows)
        task = await self.review_task()
        await self.confirm(task, **fields)
        return task["caseId"]

    async def job(self, job_id):
        return await self.planner.get(f"/api/jobs/{job_id}")

    async def job_in(self, job_id, status):
        async def reached():
            job = await self.job(job_id)
            return job["status"] == status and job

        return await eventually(reached, f"the job to be {status}")

    def bot_at_work(self, **options):
        """`async with`: the reference bot works, in Chromium. It submits for approval only if the settings say so."""
        around = self.company.around
        return ReferenceBot(str(around.http.base_url), self.bot.token, around.sandbox_url, **options).at_work()

    async def finished(self, job_id):
        """The bot submits the contract, and the contract system approves it at once."""
        await self.company.configure(procurement={"botSubmitsForApproval": True})
        async with self.bot_at_work():
            await self.company.until_completed(f"contract/{job_id}", seconds=300)
        return await self.job(job_id)


async def task_about(person, case_id):
    return await eventually(lambda: person.task_for(case_id), "a task")


async def actions_on(company, record_id):
    entries = await company.admin.get("/api/audit", recordId=record_id, size=100, sort="id,asc")
    return [entry["action"] for entry in entries["items"]]


async def messages_of(person):
    return (await person.get("/api/notifications", sort="createdAt,asc"))["items"]
