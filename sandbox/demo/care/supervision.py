"""Spot checks, violations, corrections and complaints."""

from dataclasses import dataclass
from typing import Any

from sandbox.client import Client
from sandbox.demo.care.plans import day

ROOT = "/api/hss/supervision"
FINDING = {"topic": "QUALITY", "severity": "MAJOR", "note": "助浴后没有擦干地面。"}


@dataclass(frozen=True)
class Matter:
    """`kind` is its name in addresses, such as `spot-checks`."""

    kind: str
    id: str

    @property
    def path(self) -> str:
        return f"{ROOT}/{self.kind}/{self.id}"

    @property
    def workflow_id(self) -> str:
        return f"supervision/{self.id}"

    async def act(self, who: Client, action: str, note: str | None = "已核实。", **more: Any) -> Any:
        return await who.post(f"{self.path}/{action}", {"note": note} | more)


async def begin(who: Client, kind: str, **body: Any) -> Matter:
    return Matter(kind, (await who.post(f"{ROOT}/{kind}", body))["id"])


async def complain(who: Client, patient_id: str, **more: Any) -> Matter:
    body = {"patientId": patient_id, "topic": "ATTITUDE", "note": "说话不耐烦。"} | more
    return await begin(who, "complaints", **body)


async def spot_check(supervisor: Client, order_id: str) -> Matter:
    return await begin(supervisor, "spot-checks", orderId=order_id, method="PHONE")


async def record_violation(supervisor: Client, staff_id: str, **more: Any) -> Matter:
    return await begin(supervisor, "violations", staffId=staff_id, **FINDING | more)


async def demand_correction(supervisor: Client, violation: Matter) -> Matter:
    await violation.act(supervisor, "confirm", "重新学习助浴规程。", dueOn=next_week())
    newest = (await supervisor.get(f"{ROOT}/corrections"))["items"]
    return Matter("corrections", next(each["id"] for each in newest if each["violationId"] == violation.id))


def next_week() -> str:
    return str(day(7))
