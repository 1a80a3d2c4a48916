"""Finding, reading and saving one kind of document."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from urllib.parse import quote

from sandbox.bot.browser import Browser, Page
from sandbox.bot.protocol import ErrorCode, FailedRow, Failure

# Code, quantity, price and amount: what every template has.
Row = tuple[str, Decimal, Decimal, Decimal]

_REFUSALS: dict[str, ErrorCode] = {
    "质管基础数据": "QUALITY_DATA_MISSING",
    "尚未审核": "NOT_APPROVED",
    "导入模板": "TEMPLATE_REJECTED",
}


@dataclass(frozen=True)
class Saved:
    """A document as its page shows it."""

    number: str
    status: str
    contract_no: str
    total_amount: Decimal
    fields: dict[str, str]
    lines: list[Row]
    refused: list[FailedRow]


@dataclass
class Seat:
    """What one attempt has to work with, and whether it may have written anything."""

    browser: Browser
    account: tuple[str, str]
    still_ours: Callable[[], Awaitable[bool]]
    download: Callable[[str], Awaitable[bytes]]
    searches_first: bool = True
    submitted: bool = False


class Desk:
    def __init__(self, seat: Seat, system: str, kind: str) -> None:
        self._seat = seat
        self._browser = seat.browser
        self._list = f"/{system}/{kind}"

    async def read(self, number: str) -> Saved:
        return _saved(await self._open(self._path(number)))

    async def search(self, reference: str) -> list[str]:
        """The numbers of the documents that carry exactly this reference."""
        if not (await self._open(self._list)).select_one("form#search [name=reference]"):
            raise Failure("CANNOT_SEARCH", "页面上没有按参考号查询的输入框")
        await self._browser.fill("search", {"reference": reference})
        page = _signed_in(await self._browser.submit("search"))
        # Misreading the results as "no match" would have the document entered a second time.
        if [heading.get_text(strip=True) for heading in page.select("#results th")][:2] != ["单号", "外部参考号"]:
            raise Failure("PAGE_CHANGED", "页面上找不到查询结果")
        return [row[0] for row in _rows(page, "results") if row[1:2] == [reference]]

    async def find(self, reference: str) -> Saved | None:
        numbers = await self.search(reference)
        if len(numbers) > 1:
            raise Failure("SEVERAL_MATCHES", f"同一参考号下有多张单据：{'、'.join(numbers)}")
        return await self.read(numbers[0]) if numbers else None

    async def enter(self, values: Mapping[str, str | bytes]) -> Saved:
        return await self._save(f"{self._list}/new", values)

    async def amend(self, number: str, values: Mapping[str, str | bytes]) -> Saved:
        return await self._save(f"{self._path(number)}/edit", values)

    async def submit_for_approval(self) -> Saved:
        """For the document that is open."""
        return _saved(await self._write("submit"))

    async def _save(self, path: str, values: Mapping[str, str | bytes]) -> Saved:
        await self._open(path)
        await self._browser.fill("entry", values)
        page = await self._write("entry")
        if page.select_one("form#entry") and (refusal := _alert(page)):
            self._seat.submitted = False
            code = next((code for words, code in _REFUSALS.items() if words in refusal), None)
            raise Failure(code or "DATA_REJECTED", refusal)
        return _saved(page)

    async def _write(self, form_id: str) -> Page:
        if not await self._seat.still_ours():
            raise Failure("PAGE_TIMEOUT", "提交前发现本次执行已经失效，没有提交")
        self._seat.submitted = True
        return _signed_in(await self._browser.submit(form_id))

    async def _open(self, path: str) -> Page:
        page = await self._browser.open(path)
        if page.select_one("form#sign-in"):
            await self._sign_in()
            page = _signed_in(await self._browser.open(path))
        return page

    async def _sign_in(self) -> None:
        await self._browser.fill("sign-in", dict(zip(("username", "password"), self._seat.account, strict=True)))
        try:
            page = await self._browser.submit("sign-in")
        except Failure as failure:
            raise Failure("LOGIN_FAILED", f"登录没有成功：{failure.message}") from None
        if page.select_one("form#sign-in"):
            refusal = _alert(page)
            raise Failure("WRONG_PASSWORD" if "密码错误" in refusal else "LOGIN_FAILED", refusal or "登录没有成功")

    def _path(self, number: str) -> str:
        return f"{self._list}/{quote(number, safe='')}"


def _signed_in(page: Page) -> Page:
    if page.select_one("form#sign-in"):
        raise Failure("LOGIN_FAILED", "登录状态已失效")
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
            (code, _decimal(quantity), _decimal(price), _decimal(amount))
            for code, _name, _spec, _unit, quantity, price, amount, _source in _rows(page, "lines")
        ]
        refused = [FailedRow(row=int(row), reason=reason) for row, reason in _rows(page, "refused")]
        total = _decimal(fields["total_amount"])
        return Saved(fields["number"], fields["status"], fields["contract_no"], total, fields, lines, refused)
    except (KeyError, ValueError, InvalidOperation):
        raise Failure("PAGE_CHANGED", "无法识别单据页面") from None


def _decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))
