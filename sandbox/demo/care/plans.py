"""The catalogue, and one plan from its draft to its visits."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from sandbox.books import CHINA
from sandbox.client import Client, eventually
from sandbox.company import Company
from sandbox.demo.care.agency import Household

ADMIN = "/api/hss/admin/service-plans"
EVERY_DAY = range(1, 8)


def day(offset: int = 0) -> date:
    """Counted from today in China."""
    return datetime.now(CHINA).date() + timedelta(days=offset)


@dataclass(frozen=True)
class Studio:
    planner: Client
    # The ids of the example items, by code. `DAILY_CARE` costs ¥80.
    items: dict[str, str]

    def slot(self, *codes: str, weekdays: Iterable[int] = EVERY_DAY, **changes: Any) -> dict[str, Any]:
        item_ids = [self.items[code] for code in codes or ["DAILY_CARE"]]
        return {"weekdays": list(weekdays), "startsAt": "09:00", "endsAt": "10:00", "itemIds": item_ids} | changes

    def terms(self, first: int = 1, last: int = 90, **changes: Any) -> dict[str, Any]:
        """The days are counted from today. By default: Monday, Wednesday and Friday."""
        usual = {"startsOn": str(day(first)), "endsOn": str(day(last)), "slots": [self.slot(weekdays=(1, 3, 5))]}
        return usual | changes


@dataclass(frozen=True)
class Plan:
    studio: Studio
    household: Household
    id: str
    course_id: str

    @property
    def workflow_id(self) -> str:
        return f"care-case/{self.course_id}"

    async def read(self) -> Any:
        return await self.studio.planner.get(f"{ADMIN}/{self.id}")

    async def as_planner(self, action: str, body: object = None) -> Any:
        return await self.studio.planner.post(f"{ADMIN}/{self.id}/{action}", body)

    async def as_family(self, action: str, body: object = None) -> Any:
        return await self.household.family.post(f"/api/hss/service-plans/{self.id}/{action}", body)

    async def sign(self) -> "Plan":
        """Submitted first, if it is a draft."""
        if (await self.read())["status"] == "PLAN_DRAFT":
            await self.as_planner("submit-sign")
        shown = await self.household.family.get(f"/api/hss/service-plans/{self.id}/for-sign")
        await self.as_family("sign", {"revision": shown["revision"]})
        return self

    async def change(self, **terms: Any) -> "Plan":
        """The next version's draft."""
        body = {"replacesId": self.id, "changeReason": "身体状况有变化"} | self.studio.terms(**terms)
        return await _made(self.studio, self.household, ADMIN, body)

    async def until_visits_are_made(self, seconds: float = 90) -> None:
        """By the workflow, as far as the look-ahead reaches."""

        async def none_is_missing() -> bool:
            return not (await self.as_planner("generate-schedule", {"dryRun": True}))["visits"]

        await eventually(none_is_missing, "the coming visits", seconds)


async def open_studio(company: Company, planner: str = "何静怡") -> Studio:
    """Loads the example catalogue. The login is `care-planner`."""
    await company.admin.post("/api/hss/master/service-items/starter")
    items = (await company.admin.get("/api/hss/master/service-items", size=100))["items"]
    hired = await company.hire("care-planner", "CARE_PLANNER", name=planner)
    return Studio(hired, {item["code"]: item["id"] for item in items})


async def draft_plan(studio: Studio, household: Household, application_id: str, **terms: Any) -> Plan:
    return await _made(studio, household, ADMIN, studio.terms(**terms) | {"applicationId": application_id})


async def adopt_plan(studio: Studio, household: Household, **terms: Any) -> Plan:
    """One call to a running plan."""
    return await _made(studio, household, f"{ADMIN}/adopt", studio.terms(**terms) | {"patientId": household.patient_id})


async def _made(studio: Studio, household: Household, path: str, body: object) -> Plan:
    answer = await studio.planner.post(path, body)
    return Plan(studio, household, answer["id"], answer["courseId"])
