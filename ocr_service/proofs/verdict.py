"""A value with the text it came from and, unless it is proved, the reason to check it."""

from dataclasses import dataclass, field

from ocr_service.text import Span

FIELD_TITLES = {
    "supplier_name": "供应商名称",
    "planner_name": "计划员",
    "contract_no": "合同编号",
    "settlement_text": "结算方式",
    "payment_term_text": "付款期限",
    "contract_validity": "合同有效期",
    "total_amount": "合计金额",
}


@dataclass(frozen=True)
class Verdict:
    value: str | None = None
    span: Span = field(default_factory=Span)
    doubt: str | None = None
    corroborated: bool = False  # by something other than this text: arithmetic, the capitals or the file name


def not_read(title: str, span: Span | None = None) -> Verdict:
    return Verdict(None, span or Span(), f"没有识别出{title}，请对照原件填写。")


def disagreement(title: str, first: Span, second: Span) -> str:
    if not first or not second:
        return f"{title}看不清楚，请对照原件核对。"
    return f"{title}两次识别的结果不同（“{first.printed}”和“{second.printed}”），请对照原件核对。"
