"""Money: a customer pays a statement, a part goes back, and the day is reconciled with WeChat Pay's bill."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sandbox.client import Client, eventually
from sandbox.company import Company
from sandbox.demo.story import Outcome, Say, yuan
from sandbox.wechatpay.control import MerchantControl

API = "/api/payments"
_REFUNDED = 186_00


@dataclass(frozen=True)
class Finance:
    """Two people in finance, and their merchant at the stand-in."""

    company: Company
    cashier: Client
    manager: Client
    merchant: MerchantControl

    @classmethod
    async def open(cls, company: Company, **terms: Any) -> "Finance":
        cashier = await company.hire("finance", "FINANCE", name="出纳")
        manager = await company.hire("treasurer", "FINANCE", name="财务主管")
        return cls(company, cashier, manager, await company.connect_wechatpay(**terms))

    async def order(self, statement_link: str) -> Any:
        """What a customer does up to the QR code. Gives the payment that waits."""
        customer = self.company.anonymous
        offer = await customer.post(f"{statement_link}/pay")
        await customer.post(f"/links/pay/{offer['token']}/orders", {"amount": offer["amount"]})
        return (await self.cashier.get(f"{API}/payments", status="WAITING"))["items"][0]

    async def refund(self, payment: dict[str, Any], fen: int, reason: str) -> Any:
        """One asks and the other approves."""
        asked = await self.cashier.post(f"{API}/refunds", {"paymentId": payment["id"], "amount": fen, "reason": reason})
        await self.approve(asked["id"])
        return await self.until("refunds", asked, "REFUNDED")

    async def approve(self, case_id: str) -> None:
        await self.manager.submit(await eventually(lambda: self.manager.task_for(case_id), "an approval"), "approve")

    async def until(self, kind: str, record: dict[str, Any], status: str) -> Any:
        return await self.cashier.until(f"{API}/{kind}/{record['id']}", status)


async def run(finance: Finance, say: Say, statement_link: str, yesterday: datetime) -> Outcome:
    company = finance.company
    say("The customer who confirmed pays by QR code. The stand-in dates it yesterday, so that it is in a bill")
    payment = await finance.order(statement_link)
    await finance.merchant.pay(payment["outTradeNo"], at=yesterday)
    await finance.until("payments", payment, "PAID")

    say("Finance asks for a part refund, and a second person approves it")
    refund = await finance.refund(payment, _REFUNDED, "点火线圈一只待客户核实，先行退还")

    say("Reconciling yesterday with WeChat Pay's bill")
    day = await finance.cashier.post(f"{API}/reconciliations", {"day": str(yesterday.date())})
    await finance.until("reconciliations", day, "AGREED")

    workflows = [f"payment/{payment['id']}", f"refund/{refund['id']}", f"reconciliation/{day['id']}"]
    for workflow_id in workflows:
        await company.until_completed(workflow_id)
    return Outcome(
        workflows=workflows,
        result=f"A statement of {yuan(payment['amount'])} was paid by WeChat, {yuan(refund['amount'])} was refunded, "
        "and the day agrees with WeChat Pay's bill.",
        sign_ins={
            "finance": "finance: the payment and its refund, the journal, and yesterday's reconciliation",
            "treasurer": "finance: approves what the other asks for",
        },
        links={"Where to pay an order, in place of scanning its QR code": f"{company.around.sandbox_url}/wechatpay/"},
    )
