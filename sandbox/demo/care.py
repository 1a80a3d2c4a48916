"""Home-care visits, driven through the public API as the dispatcher, the carer and the family would."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from io import BytesIO
from typing import Any

from PIL import Image, ImageDraw

from sandbox.client import Client, eventually, secret_of
from sandbox.company import Company
from sandbox.demo.story import Outcome, Say

# A home in Meizhou as a Chinese map gives it, and where a phone's GPS stands at its gate.
HOME = {"latitude": 24.2878, "longitude": 116.1271, "coordinateSystem": "GCJ02"}
GATE = {"latitude": 24.2906, "longitude": 116.1224}

ITEMS = [
    {"name": "助浴", "unitPriceFen": 8000, "standardMinutes": 40, "evidenceRequired": True},
    {"name": "测量血压", "unitPriceFen": 1500, "standardMinutes": 10},
    {"name": "整理床铺", "unitPriceFen": 2000, "standardMinutes": 10, "required": False},
]


@dataclass(frozen=True)
class Agency:
    dispatcher: Client
    carer: Client


@dataclass(frozen=True)
class Household:
    patient_id: str
    family: Client
    link: str


@dataclass(frozen=True)
class Visit:
    """One work order. Each step is taken by the person whose step it is."""

    agency: Agency
    household: Household
    id: str

    @property
    def workflow_id(self) -> str:
        return f"care-visit/{self.id}"

    async def read(self) -> Any:
        return await self.agency.dispatcher.get(f"/api/hss/work-orders/{self.id}")

    async def stage(self) -> str:
        """The order's state, and after it the acceptance's."""
        return str((await self.read())["stage"])

    async def as_dispatcher(self, action: str, body: object = None) -> Any:
        return await self.agency.dispatcher.post(f"/api/hss/admin/work-orders/{self.id}/{action}", body)

    async def as_carer(self, action: str, body: object = None) -> Any:
        return await self.agency.carer.post(f"/api/hss/delivery/work-orders/{self.id}/{action}", body)

    async def as_family(self, action: str, body: object = None) -> Any:
        return await self.household.family.post(f"/api/hss/work-orders/{self.id}/acceptance/{action}", body)

    async def take_photo(self) -> str:
        return await self.agency.carer.upload("photo", "现场.jpg", draw_photo())

    async def assign(self) -> Any:
        return await self.as_dispatcher("assign", {"staffId": self.agency.carer.id})

    async def accept(self) -> Any:
        return await self.as_carer("accept")

    async def check_in(self, **fix: Any) -> Any:
        arrival = {**GATE, "accuracy": 12, "photoFileId": await self.take_photo(), "patientConfirmed": True}
        return await self.as_carer("check-in", arrival | fix)

    async def start(self) -> Any:
        return await self.as_carer("start-service")

    async def record_items(self) -> None:
        for item in (await self.read())["items"]:
            if item["record"] is None or item["shortfall"]:
                photos = [await self.take_photo()] if item["evidenceRequired"] else []
                record = {"planItemId": item["id"], "status": "COMPLETED", "evidenceFileIds": photos}
                await self.as_carer("execution-records", record)

    async def serve(self) -> Any:
        await self.record_items()
        return await self.as_carer("finish", sign_off(serviceSummary="老人精神不错，血压平稳。"))

    async def until_family_is_asked(self) -> None:
        async def asked() -> bool:
            return await self.stage() != "ORDER_COMPLETED"

        await eventually(asked, f"{self.workflow_id} to open the acceptance")

    async def confirm(self) -> Any:
        return await self.as_family("confirm", {"comment": "很细心，谢谢。"})

    async def drive_to(self, wanted: str = "ACCEPTED") -> "Visit":
        """From wherever it stands on the main path. `ORDER_COMPLETED` is the last stage that needs no worker."""
        steps: dict[str, Callable[[], Awaitable[object]]] = {
            "ORDER_CREATED": self.assign,
            "ORDER_ASSIGNED": self.accept,
            "ORDER_ACCEPTED": self.check_in,
            "ORDER_CHECKED_IN": self.start,
            "ORDER_IN_SERVICE": self.serve,
            "ORDER_COMPLETED": self.until_family_is_asked,
            "ACCEPTANCE_PENDING": self.confirm,
        }
        stages = [*steps, "ACCEPTED"]
        for stage in stages[stages.index(await self.stage()) : stages.index(wanted)]:
            await steps[stage]()
        return self


async def hire_agency(company: Company, dispatcher: str = "陈晓岚", carer: str = "黄秀英", **carers: Any) -> Agency:
    """The logins, and the WeCom members, are `dispatcher` and `carer`. Further keywords go in the carer's profile."""
    await company.connect_wecom("dispatcher", "carer")
    return Agency(
        await company.hire("dispatcher", "DISPATCHER", name=dispatcher, wecomMember="dispatcher"),
        await company.hire("carer", "CARER", name=carer, wecomMember="carer", **carers),
    )


async def register_household(
    agency: Agency,
    name: str = "李桂兰",
    phone: str = "13800000001",
    address: str = "梅江区示例街道榕树里 3 栋 201",
    relative: str = "李文静",
    relative_phone: str = "13800000002",
    **particulars: Any,
) -> Household:
    desk = agency.dispatcher
    patient = {"name": name, "phone": phone, "address": address, "position": HOME} | particulars
    patient_id = (await desk.post("/api/hss/admin/patients", patient))["id"]
    kin = {"name": relative, "relation": "女儿", "phone": relative_phone}
    link = (await desk.post(f"/api/hss/admin/patients/{patient_id}/relatives", kin))["link"]
    return Household(patient_id, await Client(desk.http).signed_in("enter", {"token": secret_of(link)}), link)


async def make_order(
    agency: Agency,
    household: Household,
    starts_in: timedelta = timedelta(),
    lasts: timedelta = timedelta(hours=1),
    **fields: Any,
) -> Visit:
    start = datetime.now(UTC) + starts_in
    window = {"startsAt": start.isoformat(), "endsAt": (start + lasts).isoformat()}
    order = {"patientId": household.patient_id, "items": ITEMS} | window | fields
    return Visit(agency, household, (await agency.dispatcher.post("/api/hss/admin/work-orders", order))["id"])


def sign_off(**fields: Any) -> dict[str, Any]:
    return {"signOffLatitude": GATE["latitude"], "signOffLongitude": GATE["longitude"]} | fields


def draw_photo() -> bytes:
    """A made bed under a window."""
    picture = Image.new("RGB", (800, 600), "#efe6d8")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 470, 800, 600), "#b98e62")
    pen.rectangle((430, 70, 690, 270), "#bfe0f5", "white", 12)
    pen.line((560, 70, 560, 270), "white", 8)
    pen.rounded_rectangle((110, 270, 150, 520), 12, "#7a5436")
    pen.rounded_rectangle((140, 380, 680, 490), 18, "white")
    pen.rounded_rectangle((160, 335, 290, 390), 24, "#fdf3c9")
    pen.rounded_rectangle((300, 362, 684, 494), 22, "#6fa3a0")
    content = BytesIO()
    picture.save(content, "JPEG")
    return content.getvalue()


async def run(company: Company, say: Say) -> Outcome:
    agency = await hire_agency(company)
    household = await register_household(agency, notes="听力较弱，请敲门后稍等。")
    say("Registered a client and invited her daughter")

    done = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
    distance = (await done.check_in())["distance"]
    say(f"The carer accepted the order and checked in {distance:.0f} m from the address")
    await done.drive_to("ACCEPTED")
    await company.until_completed(done.workflow_id)
    say("She recorded each item, and the family accepted the visit")

    for_family = await (await make_order(agency, household)).drive_to("ACCEPTANCE_PENDING")
    for_carer = await (await make_order(agency, household, timedelta(days=1))).drive_to("ORDER_ASSIGNED")
    return Outcome(
        workflows=[visit.workflow_id for visit in (done, for_family, for_carer)],
        result=f"Visit {(await done.read())['number']} was served and accepted by the family.",
        sign_ins={"dispatcher": "the dispatch desk", "carer": "a carer, with an order to accept"},
        links={"The family, with a visit to accept": household.link},
    )
