"""A contract's fields as people see them, who may change which, and what an edit changed."""

from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from difflib import SequenceMatcher
from typing import Any

from domain.core.actor import Role
from domain.core.errors import Forbidden, Invalid
from domain.core.money import line_fen
from domain.core.validation import parse
from domain.core.values import Labelled, Shape
from domain.procurement.rules.contract import ContractType, Unmapped, checked
from domain.procurement.rules.terms import Mode, Unit
from domain.tasks.rules import Column, FormField, Option


def _choice(name: str, label: str, members: type[Labelled]) -> FormField:
    options = [Option(value=each, label=each.label) for each in members]
    return FormField(name=name, label=label, kind="choice", options=options)


COLUMNS = {
    column.name: column
    for column in (
        Column(name="name", label="品名"),
        Column(name="spec", label="规格"),
        Column(name="unit", label="单位"),
        Column(name="maker", label="生产厂家"),
        Column(name="goodsCode", label="货品编码"),
        Column(name="supplySource", label="M5 货源"),
        Column(name="quantity", label="数量", kind="number"),
        Column(name="unitPrice", label="单价", kind="number"),
        Column(name="amount", label="金额", kind="number"),
    )
}
FIELDS = {
    field.name: field
    for field in (
        FormField(name="contractNo", label="合同编号"),
        FormField(name="supplierName", label="供应商"),
        FormField(name="supplierCode", label="供应商编码"),
        _choice("contractType", "合同类型", ContractType),
        FormField(name="plannerName", label="计划员"),
        FormField(name="settlementText", label="结算方式"),
        FormField(name="settlementCode", label="结算方式编码"),
        FormField(name="paymentTermText", label="付款条件"),
        _choice("paymentMode", "承付模式", Mode),
        FormField(name="paymentN", label="承付参数", kind="number"),
        _choice("paymentUnit", "参数单位", Unit),
        FormField(name="paymentCode", label="承付编码"),
        FormField(name="validFrom", label="有效期自", kind="date"),
        FormField(name="validTo", label="有效期至", kind="date"),
        FormField(name="items", label="货品明细", kind="lines"),
        FormField(name="totalAmount", label="合计金额", kind="number"),
    )
}

_PURCHASING_ONLY = {"supplierCode", "goodsCode", "supplySource"}
# Fields and columns. A planner corrects all that is printed. Quality and ops change nothing.
EDITABLE = {
    Role.PLANNER: {*FIELDS, *COLUMNS} - _PURCHASING_ONLY,
    Role.PURCHASING: {*_PURCHASING_ONLY, "items", "quantity", "unitPrice"},
}
_PAYMENT = {"paymentTermText", "paymentMode", "paymentN", "paymentUnit", "paymentCode"}
# Fields that are settled together: a doubt about one is a reason to change another.
_TOPICS = [
    _PAYMENT,
    {"settlementText", "settlementCode"},
    {"goodsCode", "supplySource"},
    {"items", "totalAmount", *COLUMNS} - _PURCHASING_ONLY,
]
_NEED_NO_REASON = {"contractType", "plannerName", "validFrom", "validTo"}


class Edit(Shape):
    field: str
    label: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        return f"{self.label}：{self.before or '空'} → {self.after or '空'}"


def text_of(value: object) -> str | None:
    return None if value in (None, "") else str(value)


def cells_of(values: Mapping[str, Any]) -> dict[str, str | None]:
    """Every field and cell, by its path."""
    lines = enumerate(values.get("items") or ())
    cells = {f"items[{row}].{name}": text_of(value) for row, item in lines for name, value in item.items()}
    return {name: text_of(value) for name, value in values.items() if name != "items"} | cells


def answered(before: Mapping[str, Any], shown: Sequence[FormField], answer: Mapping[str, Any]) -> dict[str, Any]:
    """The fields with a person's answer to a form on top, once they are whole and their figures agree."""
    values, priced_only = dict(before), False
    for field in shown:
        if field.name not in FIELDS or field.locked or field.name not in answer:
            continue
        given = answer[field.name]
        if field.kind == "lines":
            priced_only = any(column.locked for column in field.columns)
            given = _lines(before.get("items") or [], field.columns, given)
        values[field.name] = None if given == "" else given
    if priced_only:
        values = _repriced(values)
    return checked(Unmapped, values, "fields").model_dump(mode="json", by_alias=True, exclude_unset=True)


def _lines(before: list[dict[str, Any]], columns: Sequence[Column], given: object) -> object:
    if not isinstance(given, list) or not all(isinstance(line, dict) for line in given):
        return given
    if any(line.keys() - {column.name for column in columns} for line in given):
        raise Forbidden("提交的内容含有这条待办不允许修改的字段")
    editable = {column.name for column in columns if not column.locked}
    lines = [{name: None if cell == "" else cell for name, cell in line.items() if name in editable} for line in given]
    if len(editable) == len(columns):
        return lines
    if len(lines) != len(before):
        raise Forbidden("这条待办不能增加或删除货品")
    return [old | new for old, new in zip(before, lines, strict=True)]


def _repriced(values: dict[str, Any]) -> dict[str, Any]:
    """For one who agrees prices and quantities, the amounts follow."""
    fen = [line_fen(item.quantity, item.unit_price) for item in parse(Unmapped, values, "fields").items]
    *amounts, total = (Decimal(each).scaleb(-2) for each in (*fen, sum(fen)))
    items = [item | {"amount": amount} for item, amount in zip(values["items"], amounts, strict=True)]
    return values | {"items": items, "totalAmount": total}


def edits_between(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Edit]:
    edits = []
    for name, field in FIELDS.items():
        if field.kind == "lines":
            edits += _line_edits(before.get(name) or [], after[name])
        elif not _same(old := text_of(before.get(name)), new := text_of(after.get(name)), field.kind):
            labels: dict[str | None, str] = {option.value: option.label for option in field.options}
            edits.append(Edit(field=name, label=field.label, before=labels.get(old, old), after=labels.get(new, new)))
    return edits


def _line_edits(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> list[Edit]:
    if len(before) == len(after):
        return [
            Edit(field=name, label=f"第 {row} 行{column.label}", before=old, after=new)
            for row, lines in enumerate(zip(before, after, strict=True), 1)
            for name, column in COLUMNS.items()
            for old, new in [[text_of(line.get(name)) for line in lines]]
            if not _same(old, new, column.kind)
        ]
    was, now = ([" ".join(filter(None, map(line.get, COLUMNS))) for line in lines] for lines in (before, after))
    edits = []
    for change, start, end, new_start, new_end in SequenceMatcher(a=was, b=now, autojunk=False).get_opcodes():
        if change != "equal":
            edits += [
                Edit(field="items", label=f"原第 {at + 1} 行", before=was[at], after=None) for at in range(start, end)
            ]
            edits += [
                Edit(field="items", label=f"第 {at + 1} 行", before=None, after=now[at])
                for at in range(new_start, new_end)
            ]
    return edits


def _same(old: str | None, new: str | None, kind: str) -> bool:
    try:
        return old == new or (kind == "number" and Decimal(old or "") == Decimal(new or ""))
    except InvalidOperation:
        return False


def offered(shown: Sequence[FormField]) -> set[str]:
    """The fields and columns that a form lets a person change."""
    columns = {column.name for field in shown for column in field.columns if not column.locked}
    return columns | {field.name for field in shown if not field.locked}


def require_reason(edits: Sequence[Edit], shown: Sequence[FormField], note: str | None) -> None:
    """Filling a blank or settling a doubt has its reason in the task. Overruling any other value needs the person's."""
    asked = {
        name
        for field in shown
        if field.doubts
        for name in [cell.partition(".")[2] for cell in field.doubtful_cells] or [field.name]
    }
    needing = offered(shown).difference(asked, _NEED_NO_REASON, *(topic for topic in _TOPICS if topic & asked))
    if not note and (unasked := [edit.label for edit in edits if edit.before and edit.field in needing]):
        raise Invalid.field("note", f"修改了{unasked[0]}，请填写原因")
