"""Three scans arrive in the intake folder. One reaches M5 alone, one with help, and the third waits for the visitor."""

import asyncio
import json
import zlib
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from sandbox.client import Client, eventually
from sandbox.company import Company
from sandbox.demo.story import Outcome, Say

_DATA = files("sandbox.demo") / "data"
_CATALOGUE = json.loads((_DATA / "contracts.json").read_text(encoding="utf-8"))
NUMBER_FORMATS: list[str] = _CATALOGUE["number_formats"]


@dataclass(frozen=True)
class Scan:
    name: str
    content: bytes
    # What is printed on it, as the planner's form names the fields.
    fields: dict[str, Any]


def _scan(entry: dict[str, Any]) -> Scan:
    values = {to_camel(name): value for name, value in entry["values"].items()}
    validity = values.pop("contractValidity")
    items = [{to_camel(name): value for name, value in item.items()} for item in values["items"]]
    fields = values | {"validFrom": validity["start"], "validTo": validity["end"], "items": items}
    return Scan(entry["intake_name"], (_DATA / entry["file"]).read_bytes(), fields)


CLEAR, ODD_NUMBER, SMUDGED = map(_scan, _CATALOGUE["contracts"])


def code_for(prefix: str, *words: str | None) -> str:
    """An invented code that is the same for the same words."""
    return f"{prefix}{zlib.crc32(repr(words).encode()) % 10**6:06d}"


def mapping_for(*contracts: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """The rows that give these contracts' suppliers and goods a code."""
    suppliers = [contract["supplierName"] for contract in contracts]
    goods = [(item["name"], item.get("spec")) for contract in contracts for item in contract["items"]]
    return {
        "suppliers": [{"name": name, "code": code_for("GYS", name)} for name in suppliers],
        "goods": [
            {"name": name, "spec": spec, "code": code_for("HP", name, spec), "supplySource": "厂家直供"}
            for name, spec in goods
        ],
    }


MAPPING = mapping_for(CLEAR.fields, ODD_NUMBER.fields, SMUDGED.fields) | {
    "settlements": [
        {"text": text, "code": code} for text, code in (("电汇", "DH"), ("银行转账", "DH"), ("银行承兑汇票", "YC"))
    ],
    "payments": [{"text": "现款现货", "mode": "PREPAY"}],
    "numbers": [{"pattern": pattern, "note": "本单位的采购合同"} for pattern in NUMBER_FORMATS],
}


async def set_mapping(company: Company, rows: dict[str, list[dict[str, Any]]] = MAPPING) -> None:
    await company.admin.post("/api/mapping/versions", {"rows": rows, "note": "初始配置"})


async def drop(company: Company, reader: Client, scan: Scan) -> dict[str, Any]:
    """Put a scan in the intake folder, and wait for its job."""
    company.intake_folder.mkdir(parents=True, exist_ok=True)
    (company.intake_folder / scan.name).write_bytes(scan.content)

    async def its_job() -> dict[str, Any] | None:
        return next(iter((await reader.get("/api/jobs", q=scan.name))["items"]), None)

    return await eventually(its_job, f"{scan.name} to become a job")


async def review_of(planner: Client, job_id: str) -> dict[str, Any] | None:
    """Wait until the scan has been read: the planner's task, or None if it needed nobody."""

    async def read() -> bool:
        job = await planner.get(f"/api/jobs/{job_id}")
        return bool(job["contract"] or job["status"] == "WAITING_USER")

    await eventually(read, "the scan to be read", seconds=300)
    return await planner.task_for(job_id)


async def run(company: Company, say: Say) -> Outcome:
    await set_mapping(company)
    await company.configure(procurement={"botSubmitsForApproval": True})
    await company.connect_wecom("linxiao", "gaoyuan", "hejing", "xuming")
    planner = await company.hire("planner", "PLANNER", name="林晓", wecomMember="linxiao")
    await company.hire("ops", "OPS", name="高远", wecomMember="gaoyuan")
    await company.hire("purchasing", "PURCHASING", name="许明", wecomMember="xuming")
    quality = await company.hire("quality", "QUALITY", name="何静", wecomMember="hejing")
    new_in_m5 = partial(
        company.sandbox.set_quality_data,
        ODD_NUMBER.fields["items"][0]["name"],
        contract_no=ODD_NUMBER.fields["contractNo"],
    )
    await new_in_m5(maintained=False)
    say("Three scanned contracts are dropped in the intake folder.")
    jobs = await asyncio.gather(*(drop(company, planner, scan) for scan in (CLEAR, ODD_NUMBER, SMUDGED)))

    async def carry(job: dict[str, Any], scan: Scan) -> str:
        if task := await review_of(planner, job["id"]):
            asked = [to_snake(field["name"]) for field in task["form"]["fields"] if field["doubts"]]
            unread = (await planner.get(f"/api/jobs/{job['id']}"))["reading"] is None
            why = (
                "could not be read, so the planner types its fields"
                if unread
                else f"goes to the planner for its {asked[0]}"
            )
            say(f"{job['number']} {why}.")
            await planner.submit(task, "confirm", **scan.fields)
        else:
            say(f"{job['number']} was read, and every field is proven.")
        if scan is ODD_NUMBER:
            refused = await eventually(lambda: quality.task_for(job["id"]), "M5 to refuse the order", seconds=300)
            say(f"{job['number']}: M5 lacks an item's quality data. Quality control enters it, and answers the task.")
            await new_in_m5(maintained=True)
            await quality.submit(refused, "confirm")
        await company.until_completed(f"contract/{job['id']}", seconds=300)
        order = (await planner.get(f"/api/jobs/{job['id']}"))["documents"]["M5_ORDER"]
        say(f"{job['number']}: the bot made M5 order {order}.")
        return str(order)

    orders = await asyncio.gather(carry(jobs[0], CLEAR), carry(jobs[1], ODD_NUMBER))
    waiting = await review_of(planner, jobs[2]["id"])
    return Outcome(
        workflows=[f"contract/{job['id']}" for job in jobs],
        result=f"Two scanned contracts became M5 orders {' and '.join(orders)}.",
        sign_ins={
            "planner": "a contract waits to be checked" if waiting else "the contracts",
            "purchasing": "the mapping tables, the rebate template and the summary",
            "ops": "the bots, deliveries, and whatever a bot cannot do",
        },
    )
