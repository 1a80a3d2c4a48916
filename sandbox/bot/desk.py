"""Finding, entering and reading one kind of document, without ever entering it twice."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from urllib.parse import quote

from sandbox.bot.browser import Browser, Page
from sandbox.bot.protocol import ErrorCode, Failure

Row = tuple[str, str, str, Decimal, Decimal, Decimal]

_REFUSALS: dict[str, ErrorCode] = {"质管": "QUALITY_DATA_MISSING", "审核": "NOT_APPROVED"}


@dataclass(frozen=True)
class Saved:
    """A document as its page shows it."""

    number: str
    status: str
    contract_no: str
    total_amount: Decimal
    fields: dict[str, str]
    lines: list[Row]


class Desk:
    def __init__(self, browser: Browser, system: str, kind: str) -> None:
        self._browser = browser
        self._system = f"/{system}"
        self._list = f"/{system}/{kind}"

    async def sign_in(self, username: str, password: str) -> None:
        await self._browser.open(f"{self._system}/sign-in")
        page = await self._browser.submit("sign-in", {"username": username, "password": password})
        if page.select_one("form#sign-in"):
            raise Failure("LOGIN_FAILED", _alert(page) or "登录没有成功")

    async def read(self, number: str) -> Saved:
        return _saved(await self._open(f"{self._list}/{quote(number, safe='')}"))

    async def find(self, reference: str) -> Saved | None:
        await self._open(self._list)
        page = _signed_in(await self._browser.submit("search", {"reference": reference}))
        # Misreading the results as "no match" would enter the document a second time.
        if [heading.get_text(strip=True) for heading in page.select("#results th")][:2] != ["单号", "外部参考号"]:
            raise Failure("PAGE_CHANGED", "页面上找不到查询结果")
        numbers = [row[0] for row in _rows(page, "results") if row[1:2] == [reference]]
        if len(numbers) > 1:
            raise Failure("SEVERAL_MATCHES", f"同一参考号下有多张单据：{'、'.join(numbers)}")
        return await self.read(numbers[0]) if numbers else None

    async def enter_once(self, reference: str, values: Mapping[str, str], lease_ends: float) -> Saved:
        if earlier := await self.find(reference):
            return earlier
        await self._open(f"{self._list}/new")
        if time.monotonic() >= lease_ends:
            # The node may be another bot's by now.
            raise Failure("PAGE_TIMEOUT", "提交前已超过本次执行的时限，没有提交")
        try:
            page = _signed_in(await self._browser.submit("entry", {**values, "reference": reference}))
            if not (page.select_one("form#entry") and _alert(page)):
                return _saved(page)
        except Failure as failure:
            return await self._find_out(reference, failure)
        refusal = _alert(page)
        raise Failure(next((code for word, code in _REFUSALS.items() if word in refusal), "DATA_REJECTED"), refusal)

    async def _find_out(self, reference: str, cause: Failure) -> Saved:
        """The form went in and no document came back. Finding none proves nothing while the request is in flight."""
        unknown = Failure("OUTCOME_UNKNOWN", f"已提交，但无法确认是否保存：{cause.message}")
        try:
            saved = await self.find(reference)
        except Failure as failure:
            raise (failure if failure.code == "SEVERAL_MATCHES" else unknown) from None
        if saved is None:
            raise unknown if cause.in_flight else cause
        return saved

    async def _open(self, path: str) -> Page:
        return _signed_in(await self._browser.open(path))


def _signed_in(page: Page) -> Page:
    if page.select_one("form#sign-in"):
        raise Failure("SYSTEM_UNAVAILABLE", "登录状态已失效")
    return page


def _alert(page: Page) -> str:
    alert = page.select_one("[role=alert]")
    return alert.get_text(strip=True) if alert else ""


def _rows(page: Page, table_id: str) -> list[list[str]]:
    return [[cell.get_text(strip=True) for cell in row.select("td")] for row in page.select(f"#{table_id} tbody tr")]


def _saved(page: Page) -> Saved:
    fields = {str(cell["data-field"]): cell.get_text(strip=True) for cell in page.select("#document [data-field]")}
    try:
        lines = [
            (name, spec, unit, _decimal(quantity), _decimal(price), _decimal(amount))
            for name, spec, unit, quantity, price, amount in _rows(page, "lines")
        ]
        total = _decimal(fields["total_amount"])
        return Saved(fields["number"], fields["status"], fields["contract_no"], total, fields, lines)
    except (KeyError, ValueError, InvalidOperation):
        raise Failure("PAGE_CHANGED", "无法识别单据页面") from None


def _decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))
