"""A claim takes the fund's debts over from their settlements, so that one transfer from the fund pays one charge."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from uuid import UUID

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.claims.queries import claimable, rows_of
from domain.care.claims.rules import CLAIM, ClaimState, LineState, NewClaim
from domain.care.claims.tables import Claim, ClaimLine
from domain.care.dates import month_after, month_before
from domain.care.insurance.rules.policies import require_head_office
from domain.care.insurance.tables import Cover, Policy
from domain.care.settlements import debts
from domain.care.settlements.locks import lock_settlements
from domain.care.settlements.rules.lifecycles import FundState
from domain.care.settlements.tables import Settlement, SettlementItem
from domain.core.actor import Role
from domain.core.errors import Conflict, Invalid, RuleBroken
from domain.core.money import grouped
from domain.core.queries import among, count
from domain.core.transaction import Tx
from domain.payments import charges
from domain.payments.rules.charges import Ask
from domain.payments.rules.parties import Parts
from domain.payments.tables.charges import Charge
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.rules import Choice, Fact, Form
from domain.tasks.tables import Task

OVERDUE = "care.claim"

_WAIT = Choice(action="extend", label="继续等待", outcome="到期仍未办理会再次提醒。")
_SUBMIT = Choice(action="submit", label="已报送", outcome="已记为报送，等待基金拨付。")


async def prepare(tx: Tx, new: NewClaim) -> Claim:
    """All that was approved for the month, and whatever earlier claims missed or must claim again."""
    CLAIM.decide(None, "create", tx.actor.roles)
    require_head_office(tx.actor)
    if not await tx.first(tx.select(Policy).filter_by(id=new.policy_id)):
        raise Invalid.field("policyId", "没有这项政策")
    policy = await tx.lock(Policy, new.policy_id)
    if new.month > await tx.today():
        raise Invalid.field("month", "这个月还没有开始")
    if earlier := await _claim_for(tx, policy, new.month):
        raise Conflict(f"这个月已有申报单 {earlier.number}。之后审核的服务会并入下个月，也可以作废它重新生成")
    due = _due(tx, policy, new.month)
    settlements = await lock_settlements(tx, await tx.all(due))
    await debts.fund_charges(tx, *settlements.values())
    items = await tx.all(due.where(among(SettlementItem.settlement_id, settlements)))
    if not items:
        raise Invalid.field("month", "到这个月底为止，没有已审核而未申报的长护险费用")
    claim = await _open(tx, policy, new.month, sum(item.insurance_fen for item in items))
    covers = await tx.all(tx.system.select(Cover).where(among(Cover.id, {item.cover_id for item in items})))
    numbers: dict[UUID | None, str] = {cover.id: cover.insured_number for cover in covers}
    in_order = sorted(items, key=lambda it: (settlements[it.settlement_id].patient_name, it.patient_id, it.place))
    for ordinal, item in enumerate(in_order, 1):
        item.fund = FundState.CLAIMED
        tx.session.add(
            ClaimLine(
                tenant_id=claim.tenant_id,
                claim_id=claim.id,
                ordinal=ordinal,
                item_id=item.id,
                insured_number=numbers[item.cover_id],
            )
        )
    for settlement_id, own in by_settlement(items).items():
        async with tx.system.act(Settlement, settlement_id, "claim", claim.number) as settlement:
            await debts.release_funds(tx, settlement, own, f"转入申报 {claim.number}")
    return claim


async def due_on(tx: Tx, day: date) -> list[NewClaim]:
    """Last month's claims that should exist by this day, and do not."""
    if day.day < (await tx.site()).settlements.claim_day:
        return []
    month = month_before(day)
    return [
        NewClaim(policy_id=policy.id, month=month)
        for policy in await tx.all(tx.select(Policy))
        if not await _claim_for(tx, policy, month) and await count(tx, _due(tx, policy, month)) > 0
    ]


async def submit(tx: Tx, claim_id: UUID) -> Claim:
    async with tx.act(Claim, claim_id, "submit") as claim:
        await withdraw_tasks(tx, claim, "已报送")
        await _wait(tx, claim)
    return claim


async def void(tx: Tx, claim_id: UUID, reason: str) -> Claim:
    """Its lines go back to their settlements, to be claimed again."""
    await lock_settlements(tx, [row.item for row in await rows_of(tx, await tx.get(Claim, claim_id))])
    async with tx.act(Claim, claim_id, "void", reason) as claim:
        if paid := (await tx.system.lock(Charge, claim.charge_id)).paid.total:
            raise RuleBroken(f"基金已拨付 {grouped(paid)} 元，不能作废。未拨付的明细请登记拒付")
        rows = [row for row in await rows_of(tx, claim) if row.line.state is LineState.CLAIMED]
        for row in rows:
            row.line.state = LineState.WITHDRAWN
        await hand_back(tx, [row.item for row in rows], f"申报 {claim.number} 作废")
        await charges.cancel(tx, claim.charge_id, f"申报作废：{reason}")
        claim.deadline = None
        await withdraw_tasks(tx, claim, "已作废")
    return claim


async def hand_back(tx: Tx, items: Sequence[SettlementItem], reason: str) -> None:
    for settlement_id, own in by_settlement(items).items():
        async with tx.system.act(Settlement, settlement_id, "unclaim", reason) as settlement:
            for item in own:
                item.fund = FundState.UNCLAIMED
            await debts.charge_funds(tx, settlement, own, reason)


async def follow_money(tx: Tx, claim_id: UUID) -> None:
    claim = await tx.lock(Claim, claim_id)
    is_owed = (await tx.lock(Charge, claim.charge_id)).outstanding.total > 0
    async with tx.act(Claim, claim_id, "reopen" if is_owed else "clear"):
        claim.deadline = None
        await (_wait(tx, claim) if is_owed else withdraw_tasks(tx, claim, "已结清"))


async def ask_finance(tx: Tx, claim_id: UUID) -> None:
    async with tx.act(Claim, claim_id, "expire") as claim:
        if claim.deadline is None or claim.deadline > tx.now:
            raise Conflict("申报单没有超时")
        claim.deadline = None
        owed = (await charges.standing(tx, claim.charge_id)).outstanding.total
        facts = [Fact(label="经办机构", value=claim.fund_name), Fact(label="待拨付", value=f"{grouped(owed)} 元")]
        if claim.state is ClaimState.PREPARED:
            heading, reason, choices = "长护险待报送", "请在申报单页面下载申报表，报送给经办机构。", [_SUBMIT, _WAIT]
        else:
            heading, reason, choices = "长护险未拨付", "请联系经办机构，并在申报单页面登记拨付或拒付。", [_WAIT]
        title, form = f"{heading}：{claim.month:%Y-%m} {claim.policy_name}", Form(facts=facts, choices=choices)
        await open_task(tx, claim, Request(OVERDUE, Role.FINANCE, title, reason, form))


async def answer(tx: Tx, task: Task, note: str | None) -> None:
    async with tx.act(Claim, task.case_id, str(task.action), note) as claim:
        await _wait(tx, claim)


def by_settlement(items: Iterable[SettlementItem]) -> dict[UUID, list[SettlementItem]]:
    groups = defaultdict(list)
    for item in items:
        groups[item.settlement_id].append(item)
    return groups


def _due(tx: Tx, policy: Policy, month: date) -> SelectOfScalar[SettlementItem]:
    served = col(SettlementItem.served_on) < month_after(month)
    return claimable(tx.system).where(col(SettlementItem.policy_id) == policy.id, served)


async def _claim_for(tx: Tx, policy: Policy, month: date) -> Claim | None:
    claims = tx.system.select(Claim).filter_by(policy_id=policy.id, month=month)
    return await tx.first(claims.where(col(Claim.state) != ClaimState.VOID))


async def _open(tx: Tx, policy: Policy, month: date, fen: int) -> Claim:
    [number] = await tx.numbers("SB")
    claim = Claim(
        org_id=tx.actor.tenant_id,
        policy_id=policy.id,
        month=month,
        claimed_fen=fen,
        deadline=None,
        number=number,
        policy_name=policy.name,
        fund_name=policy.fund_name,
    )
    await tx.create(claim, note=f"{grouped(fen)} 元")
    await _wait(tx, claim)
    # Nobody knows yet of one that a Schedule made.
    if tx.actor.has(Role.SYSTEM):
        claim.deadline = tx.now
    asked = Ask(
        reference=f"insurance-claim/{claim.id}",
        payer=policy.fund,
        parts=Parts(labour=fen),
        description=f"长护险申报 {month:%Y-%m}",
        line="care",
        line_number=number,
        line_page=f"/console/care/settlements/claims/{claim.id}",
        owner=claim.owner,
    )
    claim.charge_id = (await charges.ask(tx, asked, claim.org_id)).id
    return claim


async def _wait(tx: Tx, claim: Claim) -> None:
    timing = (await tx.site()).settlements
    minutes = timing.review_minutes if claim.state is ClaimState.PREPARED else timing.fund_minutes
    claim.deadline = tx.now + timedelta(minutes=minutes)
