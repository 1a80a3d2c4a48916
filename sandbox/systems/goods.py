"""Goods that a system will not take until a person has seen to their master data."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from sandbox.books import Books
from sandbox.records import Line, SystemName
from sandbox.systems.site import Site

Typed = Annotated[str, Form()]


def set_barred(books: Books, system: SystemName, goods: str, contract_no: str, barred: bool) -> None:
    if barred:
        books.put("barred_goods", system=system, goods=goods, contract_no=contract_no)
    else:
        statement = "delete from barred_goods where system = ? and goods = ? and contract_no = ?"
        books.sql(statement, system, goods, contract_no)


def is_barred(books: Books, system: SystemName, line: Line, contract_no: str) -> bool:
    return any(
        books.rule_for("barred_goods", contract_no, system=system, goods=goods) for goods in (line.code, line.name)
    )


class GoodsSite(Site):
    def _add_own_pages(self, router: APIRouter) -> None:
        @router.get("/goods")
        async def barred() -> Response:
            return self._page("goods.html", barred=self._books.find("barred_goods", system=self._system.name))

        @router.post("/goods")
        async def change(goods: Typed = "", contract_no: Typed = "", bar: Annotated[bool, Form()] = False) -> Response:
            if goods.strip():
                set_barred(self._books, self._system.name, goods.strip(), contract_no, bar)
            return self._go_to("goods")
