"""Insurance, a settlement from its visits to its archive, and the month's claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sandbox.client import Client
from sandbox.demo.care.plans import day
from sandbox.demo.care.visits import draw_photo

ADMIN = "/api/hss/admin"
POLICIES = "/api/hss/master/insurance-policies"
# The fund pays 70%, up to 1,000 yuan a month.
TERMS = {"percent": "70", "capFen": 1000_00, "capPeriod": "MONTH", "capOn": "PAYOUT", "grades": [3, 4, 5]}


@dataclass(frozen=True)
class Bill:
    """One settlement, in the hands of someone in finance."""

    finance: Client
    id: str

    @property
    def workflow_id(self) -> str:
        return f"settlement/{self.id}"

    async def read(self) -> Any:
        return await self.finance.get(f"/api/hss/settlements/{self.id}")

    async def act(self, action: str, **body: Any) -> Any:
        return await self.finance.post(f"{ADMIN}/settlements/{self.id}/{action}", body)

    async def until(self, status: str) -> Any:
        return await self.finance.until(f"/api/hss/settlements/{self.id}", status)

    async def order_by_wechat(self, family: Client) -> Any:
        """What a relative does up to the QR code. Gives the payment that waits."""
        token = (await family.post(f"/api/hss/settlements/{self.id}/pay"))["token"]
        await family.post(f"/links/pay/{token}/orders", {"amount": (await self.read())["outstandingFen"]})
        return (await self.finance.get("/api/payments/payments", status="WAITING"))["items"][0]

    async def pay_in_cash(self, fen: int | None = None) -> Any:
        bill = await self.read()
        return await record_receipt(self.finance, bill["chargeId"], fen or bill["outstandingFen"])

    async def editions(self) -> Any:
        """Newest first."""
        return (await self.finance.get(f"{ADMIN}/archive", q=(await self.read())["number"]))["items"]


async def add_policy(finance: Client, name: str = "示例市长护险", **terms: Any) -> str:
    policy = {"name": name, "fundName": "示例市医保中心", "startsOn": "2020-01-01", "terms": TERMS | terms}
    return str((await finance.post(POLICIES, policy))["id"])


async def insure(finance: Client, patient_id: str, policy_id: str, **cover: Any) -> Any:
    cover = {"policyId": policy_id, "insuredNumber": "CH0001", "grade": 3, "startsOn": "2020-01-01"} | cover
    return await finance.post(f"{ADMIN}/patients/{patient_id}/covers", cover)


async def settle(finance: Client, order_ids: Sequence[str], period: tuple[date, date] | None = None) -> Bill:
    """The period is by default the days around today."""
    first, last = period or (day(-1), day(1))
    body = {"workOrderIds": list(order_ids), "periodStart": str(first), "periodEnd": str(last)}
    return Bill(finance, (await finance.post("/api/hss/settlements/generate", body))["id"])


async def prepare_claim(finance: Client, policy_id: str, month: date | str) -> Any:
    """`month` is any day of it."""
    return await finance.post(f"{ADMIN}/claims", {"policyId": policy_id, "month": str(month)})


async def record_receipt(finance: Client, charge_id: str, fen: int, **receipt: Any) -> Any:
    voucher = await finance.upload("voucher", "凭证.jpg", draw_photo())
    receipt = {"method": "CASH", "amount": fen, "voucherId": voucher} | receipt
    return await finance.post(f"/api/payments/charges/{charge_id}/receipts", receipt)
