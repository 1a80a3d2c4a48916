"""An invented month, on which to see a letterhead."""

from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from domain.core.money import line_fen
from domain.statements.rules.ageing import age
from domain.statements.rules.documents import Document, DocumentType, Goods, post
from domain.statements.rules.figures import draw_up
from domain.statements.rules.periods import Window
from domain.statements.rules.sheet import Mark, Sheet, Stationery


def _goods(item: str, quantity: str, price: str) -> Goods:
    return Goods(item, "配件", Decimal(quantity), Decimal(price), line_fen(Decimal(quantity), Decimal(price)))


# By number: the days from the month's start, the type, and the goods or the amount.
_DOCUMENTS: dict[str, tuple[int, DocumentType, list[Goods] | int]] = {
    "XS-0086": (-20, DocumentType.SALE, 860_000),
    "XS-0101": (2, DocumentType.SALE, [_goods("全合成机油 5W-30 4L", "24", "168"), _goods("机油滤清器", "40", "18.5")]),
    "SK-0032": (9, DocumentType.RECEIPT, 600_000),
    "XS-0117": (14, DocumentType.SALE, [_goods("前刹车片", "12", "135"), _goods("雨刮片 24 寸", "30", "22.8")]),
    "TH-0009": (21, DocumentType.RETURN, [_goods("雨刮片 24 寸", "4", "22.8")]),
}


def sample_sheet(issuer: str, stationery: Stationery, now: datetime, zone: ZoneInfo) -> Sheet:
    end = now.astimezone(zone).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    window = Window((end - timedelta(days=1)).replace(day=1), end)
    goods = {number: lines for number, (_, _, lines) in _DOCUMENTS.items() if isinstance(lines, list)}
    postings = post(
        Document(type, number, window.start + timedelta(days=day), _amount(content))
        for number, (day, type, content) in _DOCUMENTS.items()
    )
    drawn = draw_up(window, postings)
    return Sheet(
        issuer=issuer,
        number=f"DZ{end:%Y%m%d}-0000",
        issued_at=end,
        customer_code="K000",
        customer_name="示例汽车维修有限公司",
        window=window,
        zone=zone,
        figures=drawn.figures,
        entries=[(entry, goods.get(entry.number, ())) for entry in drawn.entries],
        ageing=age(postings, end, zone),
        stationery=stationery,
        mark=Mark.SAMPLE,
    )


def _amount(content: list[Goods] | int) -> int:
    return content if isinstance(content, int) else sum(each.amount for each in content)
