from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlmodel import col

from domain.core.transaction import Tx
from domain.core.values import Shape, Tone
from domain.statements.ledger import Account, accounts
from domain.statements.rules.periods import Frequency, Period
from domain.statements.tables import Customer, LedgerImport, Statement

CONSOLE = "/console/statements"


class Finding(Shape):
    code: str
    tone: Tone
    text: str
    # The next step: its label, and its page.
    step: tuple[str, str] | None = None


@dataclass(frozen=True)
class Inquiry:
    tx: Tx
    customer: Customer
    day: date
    zone: ZoneInfo
    account: Account
    # Those whose windows touch the day, replaced and deleted ones too. Oldest first.
    statements: Sequence[Statement]
    last_import_at: datetime | None

    @classmethod
    async def open(cls, tx: Tx, customer_id: UUID, day: date) -> "Inquiry":
        customer, zone = await tx.get(Customer, customer_id), (await tx.site()).calendar.zone
        whole_day = Period(Frequency.DAILY, day).window(zone)
        touching = col(Statement.starts_at) < whole_day.end, col(Statement.ends_at) > whole_day.start
        theirs = tx.select(Statement).filter_by(customer_id=customer.id).where(*touching)
        statements = await tx.all(theirs.order_by(col(Statement.created_at)))
        imports = tx.select(LedgerImport).filter_by(org_id=customer.org_id).order_by(col(LedgerImport.edition).desc())
        last = await tx.first(imports)
        account = (await accounts(tx, [customer.id]))[customer.id]
        return cls(tx, customer, day, zone, account, statements, last.created_at if last else None)

    @property
    def live(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.is_live]

    @property
    def last_import(self) -> str:
        return f"往来账最近一次导入在 {self.when(self.last_import_at)}" if self.last_import_at else "还没有导入过往来账"

    def when(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M}"


def opening(statement: Statement, label: str = "打开对账单") -> tuple[str, str]:
    return label, f"{CONSOLE}/{statement.id}"


IMPORTING = ("导入往来账", f"{CONSOLE}/imports")
NO_STATEMENT = Finding(code="NO_STATEMENT", tone="neutral", text="这一天没有有效的对账单，原因见前两问。")
