"""What a file's name says: `日期_供应商_计划员_类型`, as people really type it."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from domain.core.values import Labelled


class FileKind(Labelled):
    """The first two have the codes of `ContractType`."""

    BATCH = "BATCH", "批次合同"
    ANNUAL = "ANNUAL", "年度协议"
    ATTACHMENT = "ATTACHMENT", "附件"
    IMPORT_TEMPLATE = "IMPORT_TEMPLATE", "导入模板"


CONTRACTS = (FileKind.BATCH, FileKind.ANNUAL)
EXAMPLE = "20260625_国药控股_张三_批次合同.pdf"

_ENDING = re.compile(r"(?:\s*\.(?:pdf|jpe?g|png|tiff?|webp|hei[cf]|xls[xm]?))+$", re.IGNORECASE)
# What Windows, macOS and browsers add to a copy.
_COPY_MARK = re.compile(r"^副本\s*|(?:[\s_-]*(?:\(\d{1,3}\)|副本(?: \d+)?|的?拷贝|copy))+$", re.IGNORECASE)
_DAYS = (
    re.compile(r"(20\d\d)\s*[-._年 ]\s*(\d\d?)\s*[-._月 ]\s*(\d\d?)(?!\d)\s*[日号]?"),
    re.compile(r"((?:20)?\d\d)(\d\d)(\d\d)(?!\d)"),
)
_GAP = r"[\s_\-—–+]"
_SERIAL = r"[0-9A-Za-z][0-9A-Za-z_\- ]{0,40}?"
# The whole tail must be accounted for: `批次合同_作废` or `批次合同_第2页` is for a person to judge.
_KIND = re.compile(
    rf"""(?:^|{_GAP})
    (?:(?:(?P<BATCH>批次(?:采购)?(?:合同|协议))|(?P<ANNUAL>年度(?:采购)?(?:协议|合同)))
       (?:{_GAP}*\(?(?P<serial>{_SERIAL})\)?)?(?:{_GAP}*\(?(?:扫描件|盖章版)\)?)?)?
    (?:{_GAP}*\(?(?:(?P<ATTACHMENT>(?:合同)?附件|补充(?:页|协议|材料))
                   |(?P<IMPORT_TEMPLATE>(?:返利(?:中心)?)?(?:细单(?:导入)?|导入)模[板版]))
       {_GAP}*[0-9一二三四五六七八九十]{{0,4}}\)?)?$""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Named:
    day: date
    supplier: str
    planner: str
    kind: FileKind
    # The contract's own type and serial. An attachment or a template need not give them.
    contract: FileKind | None = None
    serial: str | None = None

    @property
    def family(self) -> str:
        """The same for a contract and for the files that belong to it."""
        return f"{self.day:%Y%m%d}_{fold(self.supplier)}_{fold(self.planner)}"

    def belongs_to(self, contract: "Named") -> bool:
        same_type = self.contract in (None, contract.kind)
        return self.family == contract.family and same_type and self.serial in (None, contract.serial)


@dataclass(frozen=True)
class Parts:
    """As much of a name as can be told."""

    day: date | None
    supplier: str | None
    planner: str | None
    kind: FileKind | None
    contract: FileKind | None
    serial: str | None


def parse(name: str) -> Named | None:
    told = parts_of(name)
    if told.day and told.supplier and told.planner and told.kind:
        return Named(told.day, told.supplier, told.planner, told.kind, told.contract, told.serial)
    return None


def parts_of(name: str) -> Parts:
    stem = _COPY_MARK.sub("", _ENDING.sub("", unicodedata.normalize("NFKC", name).strip()).strip()).strip(" _-")
    day, rest = _split_day(stem)
    tail = _KIND.search(rest)
    kinds = [kind for kind in FileKind if tail and tail[kind]]
    people = _split_people(rest[: tail.start()] if tail and kinds else rest)
    supplier, planner = people if len(people) == 2 and (day or kinds) else (None, None)
    serial = tail and tail["serial"] and fold(tail["serial"]).strip("_-")
    return Parts(
        day,
        supplier,
        planner,
        kind=kinds[-1] if kinds else None,
        contract=next((kind for kind in kinds if kind in CONTRACTS), None),
        serial=(serial.lstrip("0") or "0") if serial else None,
    )


def spell(day: date, supplier: str, planner: str, kind: FileKind, like: str) -> str:
    """A name that `parse` reads back, with the ending of the name that it replaces."""
    ending = _ENDING.search(unicodedata.normalize("NFKC", like).strip())
    people = (" ".join(re.sub(r"[_＿/\\]", " ", each).split()) for each in (supplier, planner))
    return "_".join((f"{day:%Y%m%d}", *people, kind.label)) + (f".{ending[0].rpartition('.')[2]}" if ending else "")


def fold(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).upper().split())


def _split_day(stem: str) -> tuple[date | None, str]:
    for spelling in _DAYS:
        if found := spelling.match(stem):
            year, month, day = map(int, found.groups())
            with suppress(ValueError):
                return date(2000 + year % 100, month, day), stem[found.end() :]
            return None, stem[found.end() :]
    return None, stem


def _split_people(middle: str) -> list[str]:
    """Spaces and dashes part the two only where no underscore does: a supplier's name may hold them."""
    middle = middle.strip(" _-—–+")
    parts = middle.split("_") if "_" in middle else re.split(_GAP, middle)
    return [part.strip() for part in parts if part.strip()]
