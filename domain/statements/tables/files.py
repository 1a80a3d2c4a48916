from dataclasses import fields
from uuid import UUID

from sqlmodel import Field, SQLModel

from domain.core.columns import code, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.letterhead import KEEPERS, LETTERHEAD
from domain.statements.rules.sheet import Mark, Stationery


class Letterhead(Record, table=True):
    __tablename__ = "statement_letterheads"
    __table_args__ = (
        unique(
            "uq_statement_letterheads_in_use",
            "org_id",
            message="抬头刚被别人修改，请刷新后重试",
            where="state = 'ACTIVE'",
        ),
    )
    lifecycle = LETTERHEAD
    readers = KEEPERS
    unaudited = frozenset({"logo"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    name: str
    address: str
    phone: str
    account_name: str
    bank: str
    account_number: str
    footer: str
    logo: bytes | None = None

    @property
    def stationery(self) -> Stationery:
        return Stationery(**{part.name: getattr(self, part.name) for part in fields(Stationery)})


class StatementFile(SQLModel, table=True):
    """The file that was made when this format was asked for, while the statement bore this mark."""

    __tablename__ = "statement_files"

    statement_id: UUID = Field(foreign_key="statements.id", primary_key=True)
    format: FileFormat = Field(sa_type=code(FileFormat), primary_key=True)
    mark: Mark = Field(sa_type=code(Mark), primary_key=True)
    file_id: UUID = Field(foreign_key="files.id")
