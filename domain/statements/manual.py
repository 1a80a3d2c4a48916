"""Statements for a range that the clerk chooses. They start as drafts, count every document, and are in no series."""

from datetime import datetime, time, timedelta
from uuid import UUID

from pydantic import Field

from domain.core.actor import Role
from domain.core.errors import Invalid, RuleBroken
from domain.core.transaction import Tx
from domain.core.values import Day, Input
from domain.statements.drawing import draw_after
from domain.statements.rules.periods import Window
from domain.statements.rules.selection import Selection
from domain.statements.snapshots import freeze
from domain.statements.tables import Customer, Statement


class Range(Input):
    customer_id: UUID
    first_day: Day
    last_day: Day = Field(description="Included. Today at the latest.")


async def draw_range(tx: Tx, asked: Range) -> Statement:
    tx.actor.require(Role.CLERK)
    customer, zone = await tx.get(Customer, asked.customer_id), (await tx.site()).calendar.zone
    if asked.last_day < asked.first_day:
        raise Invalid.field("lastDay", "结束日期不能早于开始日期")
    if asked.last_day > await tx.today():
        raise Invalid.field("lastDay", "结束日期不能晚于今天")
    window = Window(*(datetime.combine(day, time(), zone) for day in (asked.first_day, asked.last_day + timedelta(1))))
    (drawing,) = (await draw_after(tx, Selection(), window, [customer.id], {})).values()
    if isinstance(drawing, str):
        raise RuleBroken(drawing)
    if not (drawing.figures.opening or drawing.entries):
        raise RuleBroken(f"{customer.name}在这段时间没有往来，也没有余额。请核对日期，或先导入往来账")
    (statement,) = await freeze(tx, [drawing], "draft")
    return statement
