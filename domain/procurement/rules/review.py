"""The fields of a review, and why each is asked about."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from domain.core.errors import Problem
from domain.procurement.rules.contract import ContractType, Draft
from domain.tasks.rules import Column, FormField, Option

_ITEM_COLUMNS = [
    Column(name="name", label="品名"),
    Column(name="spec", label="规格"),
    Column(name="unit", label="单位"),
    Column(name="quantity", label="数量", kind="number"),
    Column(name="unitPrice", label="单价", kind="number"),
    Column(name="amount", label="金额", kind="number"),
]
_FIELDS = [
    FormField(name="contractNo", label="合同编号"),
    FormField(name="supplierName", label="供应商"),
    FormField(
        name="contractType",
        label="合同类型",
        kind="choice",
        options=[Option(value=kind, label=kind.label) for kind in ContractType],
    ),
    FormField(name="plannerName", label="计划员"),
    FormField(name="settlementText", label="结算方式"),
    FormField(name="paymentTermText", label="付款条件"),
    FormField(name="validFrom", label="有效期自", kind="date"),
    FormField(name="validTo", label="有效期至", kind="date"),
    FormField(name="items", label="货品明细", kind="lines", columns=_ITEM_COLUMNS),
    FormField(name="totalAmount", label="合计金额", kind="number"),
]
_PATH = re.compile(r"(?P<field>\w+)(?:\[(?P<row>\d+)](?:\.(?P<column>\w+))?)?")


def review_fields(draft: Draft) -> list[FormField]:
    fields = {
        field.name: field.model_copy(update={"value": draft.values.get(field.name)}, deep=True) for field in _FIELDS
    }
    for path, reason in draft.doubts:
        place = _PATH.match(path)
        if not place or place["field"] not in fields:
            continue
        field = fields[place["field"]]
        line = f"第 {int(place['row']) + 1} 行" if place["row"] else ""
        field.doubts.append(reason if line in reason else f"{line}：{reason}")
        if place["column"]:
            field.doubtful_cells.append(f"{place['row']}.{place['column']}")
    return list(fields.values())


def review_reason(draft: Draft, fields: Sequence[FormField]) -> str:
    if draft.unread:
        return draft.unread
    # A doubt about the file as a whole, such as a missing page, belongs to no field.
    general = [doubt.message for doubt in draft.doubts if not _names_a_field(doubt)]
    doubtful = "、".join(field.label for field in fields if field.doubts)
    return " ".join([*general, f"系统不能确定{doubtful}，请对照扫描件核对。" if doubtful else "请对照扫描件核对。"])


def _names_a_field(doubt: Problem) -> bool:
    place = _PATH.match(doubt.field)
    return place is not None and any(field.name == place["field"] for field in _FIELDS)


def changes_between(shown: Sequence[FormField], confirmed: Mapping[str, Any]) -> list[str]:
    """What the person corrected, in words for the timeline. The audit trail has the whole values."""
    return [
        f"修改了{field.label}" if field.kind == "lines" else f"{field.label}：{field.value or '空'} → {now or '空'}"
        for field in shown
        if (now := confirmed[field.name]) != field.value
    ]
