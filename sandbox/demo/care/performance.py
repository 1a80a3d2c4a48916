"""Performance pay."""

from datetime import date
from typing import Any

from sandbox.client import Client, eventually
from sandbox.demo.care.plans import day
from sandbox.demo.story import Say, yuan

ROOT = "/api/hss/performance"
TERMS = {
    "visitFen": 10_00,
    "hourFen": 0,
    "leastVisits": 3,
    "completionTiers": [{"least": 95, "fen": 100_00}],
    "leastRatings": 2,
    "ratingTiers": [{"least": "4.5", "fen": 60_00}],
    "complaintFen": 30_00,
    "minorFen": 10_00,
    "majorFen": 20_00,
    "graveFen": 200_00,
    "capPercent": 20,
}


async def publish(who: Client, month: date, **terms: Any) -> Any:
    return await who.post(f"{ROOT}/rules", {"firstMonth": str(month), "terms": TERMS | terms, "note": "绩效办法"})


async def worked_out(who: Client, payslip_id: str) -> Any:
    async def ready() -> Any:
        payslip = await who.get(f"{ROOT}/payslips/{payslip_id}")
        return payslip["status"] != "COMPUTING" and payslip

    return await eventually(ready, "a payslip")


async def settle_early(admin: Client, staff_id: str, say: Say = lambda _: None) -> Any:
    """The running month of a carer who has completed a visit in it. It is left for finance to approve."""
    today = day()
    await publish(admin, today)
    opened = await admin.post(f"{ROOT}/runs", {"month": str(today), "staffId": staff_id})
    payslip = await worked_out(admin, opened["payslipIds"][0])
    say(f"The carer's payslip of {yuan(payslip['totalFen'])} awaits approval: /console/care/performance, /h5/payslips")
    return payslip
