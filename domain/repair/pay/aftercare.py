"""After an order is complete: the customer's rating, and claims under its warranty."""

from datetime import datetime, time
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Conflict, Invalid
from domain.core.money import grouped
from domain.core.transaction import Tx
from domain.core.validation import parse
from domain.files.actions import own_upload
from domain.files.rules import Purpose
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.repair.customers.telling import News, tell
from domain.repair.orders.booking import place
from domain.repair.orders.moves import moving, tell_worker
from domain.repair.orders.tables import ORDER_PAGE, RepairOrder
from domain.repair.pay.queries import against_claim, against_rating, claims_of, standing
from domain.repair.pay.rules import NewClaim, Rating, ReworkVisit
from domain.repair.pay.tables import WarrantyClaim
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Choice, Fact, Form, FormField, Option, Picture
from domain.tasks.tables import Task

WARRANTY = "repair.warranty"

_HOURS = [Option(value=str(hour), label=f"{hour}:00") for hour in range(24)]
_CHOICES = [
    Choice(
        action="accept",
        label="安排免费返修",
        outcome="返修单已生成，请在调度台派单。",
        takes_fields=True,
        own_fields=["day", "hour"],
    ),
    Choice(action="refuse", label="不予保修", outcome="客户会看到您填写的原因。", needs_note=True),
]
# What a rework order takes over. It has no price, and no agent.
_SAME = {
    *("org_id", "customer_id", "contact_name", "contact_phone", "address", "position", "region_code"),
    *("service_id", "service_name", "pricing", "warranty_days", "required_skills"),
}


async def rate(tx: Tx, order_id: UUID, rating: Rating) -> RepairOrder:
    async with moving(tx, order_id, "rate", f"{rating.stars} 星") as order:
        if refusal := await against_rating(tx, order):
            raise Conflict(refusal)
        order.stars, order.rating_comment = rating.stars, rating.comment or None
        if rating.stars <= (await tx.site()).repair_pay.poor_stars:
            title = f"维修订单 {order.number} 收到 {rating.stars} 星评价"
            body = f"师傅是{order.worker_name}，请回访客户。"
            message = Message(f"{order.id}/rated", title, body, ORDER_PAGE.format(order.id))
            await notify_role(tx, Role.SUPERVISOR, message, order)
    return order


async def claim(tx: Tx, order_id: UUID, given: NewClaim) -> WarrantyClaim:
    async with moving(tx, order_id, "claim_warranty") as order:
        if refusal := await against_claim(tx, order):
            raise Conflict(refusal)
        photos = [
            await own_upload(tx, each, Purpose.REPAIR, "photoIds") for each in dict.fromkeys(given.photo_ids or [])
        ]
        new = WarrantyClaim(
            org_id=order.org_id,
            order_id=order.id,
            ordinal=len(await claims_of(tx, order)) + 1,
            problem=given.problem,
            photo_ids=[photo.id for photo in photos],
        )
        await tx.system.create(new)
        await open_task(tx, order, await _question(tx, order, new))
    return new


async def answer(tx: Tx, task: Task, note: str | None) -> None:
    order = await tx.lock(RepairOrder, task.case_id)
    latest = (await claims_of(tx, order))[-1]
    if task.action == "refuse":
        async with tx.act(WarrantyClaim, latest.id, "refuse", note):
            latest.refusal = note
            await tell(tx, order, News.WARRANTY_REFUSED, note)
        return
    visit = parse(ReworkVisit, task.answer, "fields")
    async with tx.act(WarrantyClaim, latest.id, "accept", note):
        rework = await place(tx, await _rework(tx, order, latest, visit), f"订单 {order.number} 的保修")
        latest.rework_id = rework.id
        await tell(tx, rework, News.WARRANTY_ACCEPTED, f"{visit.day} {visit.hour}:00 上门")
        await tell_worker(tx, order, "保修返工", f"订单 {order.number} 在保修期内需要返修。")


async def _rework(tx: Tx, order: RepairOrder, claimed: WarrantyClaim, visit: ReworkVisit) -> RepairOrder:
    site = await tx.site()
    starts_at = datetime.combine(visit.day, time(visit.hour), site.calendar.zone)
    if starts_at < tx.now:
        raise Invalid.field("fields.day", "这个时间已经过去了")
    if (starts_at - tx.now).days >= site.repair.book_ahead_days:
        raise Invalid.field("fields.day", f"最多可以预约 {site.repair.book_ahead_days} 天内的时间")
    return RepairOrder(
        **{name: getattr(order, name) for name in _SAME},
        rework_of_id=order.id,
        problem=claimed.problem,
        problem_photo_ids=claimed.photo_ids,
        starts_at=starts_at,
        ends_at=starts_at + (order.ends_at - order.starts_at),
        fixed_labour_fen=0,
        fixed_material_fen=0,
        call_out_fen=0,
    )


async def _question(tx: Tx, order: RepairOrder, claimed: WarrantyClaim) -> Request:
    money = await standing(tx, order)
    form = Form(
        asks="请联系客户。属于保修范围的，约好上门时间。",
        facts=[
            Fact(label="问题", value=claimed.problem),
            Fact(label="客户", value=f"{order.contact_name} {order.contact_phone}"),
            Fact(label="原来的师傅", value=order.worker_name or ""),
            Fact(label="保修至", value=str(money.warranty_until)),
            Fact(label="客户实付", value=f"{grouped((money.paid - money.refunded).total)} 元"),
        ],
        pictures=[
            *(Picture(file_id=each, label="客户的照片") for each in claimed.photo_ids),
            *(Picture(file_id=each, label="完工时") for each in order.after_photo_ids),
        ],
        fields=[
            FormField(name="day", label="上门日期", kind="date"),
            FormField(name="hour", label="上门时间", kind="choice", options=_HOURS),
        ],
        choices=_CHOICES,
    )
    title = f"保修申请：{order.service_name} {order.number}"
    return Request(WARRANTY, Role.DISPATCHER, title, "客户在保修期内报告了问题。", form, barred_id=order.worker_id)
