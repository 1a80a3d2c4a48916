"""Reconciliation by day, and the column dictionary."""

from datetime import date
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, UploadFile
from pydantic import Field

from api.dependencies import BLANK_IS_NONE, Paged, Read, Write
from api.envelope import Envelope, Listing, listing, ok
from api.files.routes import receive
from api.tasks.kind import Kind as TaskKind
from domain.core.errors import Invalid
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Input, Name, Note, Shape
from domain.files.rules import Purpose
from domain.payments.reconciliation import columns, differences, opening, outcomes
from domain.payments.reconciliation.reader import read_apart
from domain.payments.reconciliation.rules.bills import Kind
from domain.payments.reconciliation.rules.columns import Column
from domain.payments.reconciliation.rules.comparing import DifferenceState, Reason, Side, Tally
from domain.payments.reconciliation.rules.days import DayState
from domain.payments.reconciliation.rules.faults import BadBill
from domain.payments.tables.reconciliations import Reconciliation
from domain.tasks.tables import Task

router = APIRouter(prefix="/api/payments", tags=["payments: reconciliation"])


class Day(Shape):
    id: UUID
    mchid: str
    day: date
    status: DayState
    workflow_id: str
    failure: str | None
    file_id: UUID | None
    uploaded: bool
    payments: Tally | None
    refunds: Tally | None
    fees: int
    open_differences: int
    recovered: int


class BothSides(Shape):
    id: UUID
    kind: Kind
    number: str
    state: DifferenceState
    reason: Reason
    theirs: Side | None
    ours: Side | None
    record_id: UUID | None
    note: str | None
    explained_by: str | None


class Run(Input):
    day: date
    mchid: Name | None = Field(default=None, description="The active merchant unless given.")


class Explanation(Input):
    note: Annotated[Note, Field(min_length=1)]
    difference_ids: list[UUID] = Field(min_length=1, max_length=1000)


class AddedNames(Input):
    names: dict[Column, Annotated[list[Name], Field(max_length=20)] | None]


@router.post("/reconciliations")
async def reconcile_a_day(run: Run, write: Write) -> Envelope[Day]:
    """Fetch the day's bill and compare it, for the first time or again."""
    return await write(Day, opening.run, run.day, run.mchid)


@router.post("/reconciliations/uploads")
async def reconcile_an_uploaded_bill(
    file: UploadFile, write: Write, day: Annotated[date | None, BLANK_IS_NONE, Form()] = None
) -> Envelope[Day]:
    """The bill names its own merchant and day. Give `day` to have that checked."""
    stored = await receive(write, Purpose.BILL, file)
    async with write.services.database.begin(write.actor, write.origin) as tx:
        names = await columns.added(tx)
    await file.seek(0)
    try:
        bill = await read_apart(await file.read(), names)
    except BadBill as bad:
        raise Invalid.field("file", bad.fault.chinese) from None
    return await write(Day, opening.upload, stored, bill, day)


@router.get("/reconciliations")
async def list_reconciliations(tx: Read, paging: Paged, status: DayState | None = None) -> Envelope[Listing[Day]]:
    tx.actor.require(*Reconciliation.readers)
    query = tx.select(Reconciliation).where(Reconciliation.in_state(status))
    return listing(await page_of(tx, query, paging, default="day,desc"), Day.model_validate)


@router.get("/reconciliations/{reconciliation_id}")
async def get_reconciliation(reconciliation_id: UUID, tx: Read) -> Envelope[Day]:
    return ok(Day.model_validate(await tx.get(Reconciliation, reconciliation_id)))


@router.get("/reconciliations/{reconciliation_id}/differences")
async def list_differences(
    reconciliation_id: UUID, tx: Read, paging: Paged, status: DifferenceState | None = None
) -> Envelope[Listing[BothSides]]:
    query = differences.of(await tx.get(Reconciliation, reconciliation_id), status)
    return listing(await page_of(tx, query, paging, default="number,asc"), BothSides.model_validate)


@router.post("/reconciliations/{reconciliation_id}/explanations")
async def explain_differences(reconciliation_id: UUID, given: Explanation, write: Write) -> Envelope[Day]:
    """Record what was found. This changes no amount."""
    return await write(Day, outcomes.explain, reconciliation_id, given.note, given.difference_ids)


@router.put("/bill-columns")
async def replace_added_column_names(given: AddedNames, write: Write) -> Envelope[AddedNames]:
    """Further headings for each column of a bill, besides the built-in ones."""
    return await write(AddedNames, columns.replace, {column: names or [] for column, names in given.names.items()})


async def _apply(tx: Tx, task: Task, note: str | None) -> None:
    if task.action == "retry":
        await opening.retry(tx, await tx.get(Reconciliation, task.case_id))
    else:
        await outcomes.explain(tx, task.case_id, note or "")


TASK_KINDS = {outcomes.TASK: TaskKind(Reconciliation, _apply, outcomes.PAGE)}
