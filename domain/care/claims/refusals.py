"""Lines that leave a claim: refused by the fund, or refunded by the agency."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col, select

from domain.care.claims.claiming import by_settlement, hand_back
from domain.care.claims.queries import rows_of
from domain.care.claims.rules import LineState, RefusedLines
from domain.care.claims.tables import Claim, ClaimLine
from domain.care.settlements import caps, debts, reviewing
from domain.care.settlements.locks import lock_patients, lock_settlements
from domain.care.settlements.rules.lifecycles import FundState, ItemState, SettlementState
from domain.care.settlements.tables import Settlement, SettlementItem
from domain.core.errors import Conflict, Invalid
from domain.core.money import grouped
from domain.core.queries import among
from domain.core.transaction import Tx


async def refuse(tx: Tx, claim_id: UUID, refused: RefusedLines) -> Claim:
    """Unless it is to be claimed again, a refused line stops using the cap."""
    wanted = set(refused.line_ids)
    items = [row.item for row in await rows_of(tx, await tx.get(Claim, claim_id)) if row.line.id in wanted]
    patient_ids = {item.patient_id for item in items}
    await lock_patients(tx, patient_ids)
    await lock_settlements(tx, items)
    fen = sum(item.insurance_fen for item in items)
    note = f"{len(items)} 条，{grouped(fen)} 元，{refused.outcome.label}：{refused.reason}"
    async with tx.act(Claim, claim_id, "refuse", note) as claim:
        rows = [row for row in await rows_of(tx, claim) if row.line.id in wanted]
        if len(rows) != len(wanted):
            raise Invalid.field("lineIds", "有明细不在这张申报单里")
        for line, item, _ in rows:
            if line.state is not LineState.CLAIMED or item.state is not ItemState.BILLED:
                state = item.state if line.state is LineState.CLAIMED else line.state
                raise Conflict(f"第 {line.ordinal} 条当前为“{state.label}”，不能登记拒付")
        for row in rows:
            row.line.state, row.line.reason = refused.outcome, refused.reason
        reason = f"申报 {claim.number} 拒付：{refused.reason}"
        if refused.outcome is LineState.AGAIN:
            await hand_back(tx, items, reason)
        elif refused.outcome is LineState.PASSED_ON:
            await _pass_on(tx, items, reason)
        else:
            for item in items:
                item.fund = FundState.WRITTEN_OFF
        await debts.give_up(tx, claim, claim.charge_id, fen, reason, write_off=refused.outcome is LineState.WRITTEN_OFF)
    await caps.share_out(tx, patient_ids)
    return claim


async def withdraw(tx: Tx, items: Sequence[SettlementItem], reason: str) -> None:
    """For claimed items of a locked settlement."""
    owed = {item.id: item.insurance_fen for item in items}
    query = select(ClaimLine).filter_by(state=LineState.CLAIMED).where(among(ClaimLine.item_id, owed))
    lines = await tx.all(query.order_by(col(ClaimLine.claim_id)))
    for claim_id in dict.fromkeys(line.claim_id for line in lines):
        own = [line for line in lines if line.claim_id == claim_id]
        async with tx.system.act(Claim, claim_id, "withdraw", reason) as claim:
            for line in own:
                line.state, line.reason = LineState.WITHDRAWN, reason
            await debts.give_up(tx, claim, claim.charge_id, sum(owed[line.item_id] for line in own), reason)


async def _pass_on(tx: Tx, items: Sequence[SettlementItem], reason: str) -> None:
    for settlement_id, own in by_settlement(items).items():
        fen = sum(item.insurance_fen for item in own)
        async with tx.system.act(Settlement, settlement_id, "pass_on", f"{grouped(fen)} 元。{reason}") as settlement:
            for item in own:
                item.fund = FundState.PASSED_ON
            await debts.charge_family(tx, settlement, fen, reason)
            # One that was cleared is reopened by its workflow, which asks the family then.
            if settlement.state is SettlementState.APPROVED:
                body = f"长护险没有支付其中的 {grouped(fen)} 元，已转入账单 {settlement.number}。"
                await reviewing.tell_family(tx, settlement, "账单金额有变化", body)
