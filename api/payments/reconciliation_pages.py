"""The console's reconciliation pages, and their exports."""

from datetime import date
from typing import Annotated
from uuid import UUID

from fastapi import Response
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words
from api.pages import Render, page_router
from api.payments.exports import export, exportable
from domain.core.money import to_yuan
from domain.core.queries import mentions, page_of
from domain.core.transaction import Tx
from domain.files.exports import Cell
from domain.payments import merchants
from domain.payments.reconciliation import columns, differences
from domain.payments.reconciliation.rules.columns import Column, built_in
from domain.payments.reconciliation.rules.comparing import DifferenceState, Side, Tally
from domain.payments.reconciliation.rules.days import DayState, latest_ready
from domain.payments.tables.reconciliations import Difference, Reconciliation

router = page_router("/console/payments/reconciliations")

Date = Annotated[date | None, BLANK_IS_NONE]
Status = Annotated[DayState | None, BLANK_IS_NONE]


@router.get("")
async def days(
    render: Render, tx: Read, paging: Paged, status: Status = None, since: Date = None, until: Date = None
) -> Response:
    return await render(
        "payments/reconciliations.html",
        page=await page_of(tx, _days(tx, status, since, until), paging, default="day,desc"),
        states={state: state.label for state in DayState},
        merchants={merchant.mchid: merchant.mchid for merchant in await merchants.every(tx)},
        latest=latest_ready(tx.now),
        runs_at=(await tx.site()).payments.reconcile_at,
    )


@router.get("/export")
async def export_days(tx: Read, status: Status = None, since: Date = None, until: Date = None) -> Response:
    found = await exportable(tx, _days(tx, status, since, until).order_by(col(Reconciliation.day)))
    figures = [kind + each for kind in ("收款", "退款") for each in ("笔数", "金额", "一致金额", "人工费", "材料费")]
    rows = [
        [
            day.day,
            day.mchid,
            day.state.label,
            *_figures(day.payments),
            *_figures(day.refunds),
            to_yuan(day.fees),
            day.recovered,
            day.open_differences,
        ]
        for day in found
    ]
    return await export(tx, "每日对账", ["日期", "商户号", "状态", *figures, "手续费", "自动补记", "待查明"], rows)


@router.get("/columns")
async def column_dictionary(render: Render, tx: Read) -> Response:
    tx.actor.require(*Reconciliation.readers)
    known = {column: built_in(column) for column in Column}
    return await render("payments/bill_columns.html", known=known, added=await columns.added(tx))


@router.get("/{reconciliation_id}")
async def one_day(
    reconciliation_id: UUID,
    render: Render,
    tx: Read,
    paging: Paged,
    words: Words = "",
    status: Annotated[DifferenceState | None, BLANK_IS_NONE] = None,
) -> Response:
    case = await tx.get(Reconciliation, reconciliation_id)
    query = differences.of(case, status).where(mentions(words, col(Difference.number)))
    page = await page_of(tx, query, paging, default="number,asc")
    states = {state: state.label for state in DifferenceState}
    return await render.case("payments/reconciliation.html", case, page=page, states=states)


@router.get("/{reconciliation_id}/export")
async def export_differences(reconciliation_id: UUID, tx: Read) -> Response:
    case = await tx.get(Reconciliation, reconciliation_id)
    sides = [side + each for side in ("账单", "本方") for each in ("金额", "时间", "状态", "微信订单号")]
    rows = [
        [
            each.kind.label,
            each.number,
            each.reason.label,
            *_side(each.theirs),
            *_side(each.ours),
            each.state.label,
            each.note,
            each.explained_by,
        ]
        for each in await exportable(tx, differences.of(case).order_by(col(Difference.kind), col(Difference.number)))
    ]
    return await export(tx, f"{case.day}对账差异", ["类型", "单号", "差异", *sides, "处理", "说明", "说明人"], rows)


def _days(tx: Tx, status: DayState | None, since: date | None, until: date | None) -> SelectOfScalar[Reconciliation]:
    tx.actor.require(*Reconciliation.readers)
    within = col(Reconciliation.day).between(since or date(2000, 1, 1), until or date(2999, 1, 1))
    return tx.select(Reconciliation).where(Reconciliation.in_state(status), within)


def _figures(tally: Tally | None) -> list[Cell]:
    if tally is None:
        return [None] * 5
    return [tally.rows, *map(to_yuan, (tally.amount, tally.agreed, tally.labour, tally.material))]


def _side(side: Side | None) -> list[Cell]:
    return [to_yuan(side.amount), side.at, side.status, side.transaction_id] if side else [None] * 4
