"""A WeChat order: placed while the payer waits, then followed by its workflow."""

from contextlib import suppress

from temporalio import activity

from activities.payments.merchants import client_for
from activities.services import Activities
from domain.core.workflows import Progress, Ref
from domain.payments import charges, orders, paying, recovery
from domain.payments.rules.paying import UNDECIDED, Paid, PaymentState
from domain.payments.tables.charges import Charge, Payment
from gateways.errors import Rejected, Unavailable
from gateways.wechatpay import Client, NewOrder, Order


def paid(said: Order) -> Paid:
    """For `paying.settle`, from a query or a callback that says `is_paid`."""
    if not (said.transaction_id and said.success_time and said.total is not None):
        raise Unavailable("WECHATPAY_INCOMPLETE", "微信支付的答复缺少订单号、时间或金额")
    return Paid(said.out_trade_no, said.mchid, said.transaction_id, said.total, said.success_time)


async def place(client: Client, charge: Charge, order: Payment) -> str:
    """The `prepay_id` or the `code_url`. Every try sends the same values, as WeChat Pay demands."""
    assert order.out_trade_no
    new = NewOrder(order.out_trade_no, order.amount, charge.description, order.expires_at, order.profit_sharing)
    return await (client.jsapi_order(new, order.openid) if order.openid else client.native_order(new))


async def recover_orders(doer: Activities, ref: Ref) -> bool:
    """After a restore, for a charge: book its open orders and those that it has forgotten. True if one was paid."""

    async def find(mchid: str | None, number: str) -> Order | None:
        return await (await client_for(doer.services, ref.tenant_id, mchid)).find_order(number)

    async with doer.begin(ref) as tx:
        known = await charges.payments_of(tx, ref.record_id)
    was_paid = False
    for order in known:
        if order.state in UNDECIDED and (said := await find(order.mchid, str(order.out_trade_no))) and said.is_paid:
            was_paid = True
            async with doer.begin(ref) as tx:
                await paying.settle(tx, paid(said))
    while True:
        async with doer.begin(ref) as tx:
            following = await recovery.next_trade(tx, ref.record_id)
        if following is None or (said := await find(*following)) is None:
            return was_paid
        was_paid |= said.is_paid
        async with doer.begin(ref) as tx:
            payment = paid(said) if said.is_paid else None
            await recovery.adopt_order(tx, ref.record_id, said.out_trade_no, said.openid, payment)


class PaymentActivities(Activities):
    @activity.defn
    async def read_payment(self, ref: Ref) -> Progress:
        return await self.read(ref, orders.progress)

    @activity.defn
    async def ask_whether_it_is_paid(self, ref: Ref) -> None:
        await self._follow(ref)

    @activity.defn
    async def close_the_order(self, ref: Ref) -> None:
        await self._follow(ref)

    @activity.defn
    async def return_what_was_paid_over(self, ref: Ref) -> None:
        await self.act(ref, orders.return_excess)

    async def _follow(self, ref: Ref) -> None:
        """The query has the last word, since an order can be paid in the moment of closing it."""
        async with self.begin(ref) as tx:
            order = await tx.get(Payment, ref.record_id)
        if order.state not in UNDECIDED:
            return
        assert order.out_trade_no
        client = await client_for(self.services, ref.tenant_id, order.mchid)
        closing = order.state is PaymentState.CLOSING
        if closing:
            with suppress(Rejected):
                await client.close_order(order.out_trade_no)
        said = await client.find_order(order.out_trade_no)
        async with self.begin(ref) as tx:
            if said and said.is_paid:
                await paying.settle(tx, paid(said))
                await orders.end_unbooked(tx, order.id, "give_up")
            elif said.is_closed if said else closing:
                await orders.end_unbooked(tx, order.id, "close")
            elif closing:
                raise Unavailable("WECHATPAY_NOT_CLOSED", "微信支付还没有关闭这笔订单")
            else:
                await orders.still_unpaid(tx, order.id, order.version)
