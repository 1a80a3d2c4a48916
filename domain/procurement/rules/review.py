"""The form of a review: a role's fields, why some are asked about, and what helps to answer."""

import re
from collections.abc import Mapping, Sequence
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Problem
from domain.procurement.mapping.rules import codes
from domain.procurement.mapping.rules.lookup import Rules
from domain.procurement.rules.contract import Draft, Sighting
from domain.procurement.rules.edits import COLUMNS, EDITABLE, FIELDS, text_of
from domain.tasks.rules import Crop, FormField

KEEP = FormField(name="keep", label="以后的合同也这样对应", kind="tick")

_PATH = re.compile(r"(?P<field>\w+)(?:\[(?P<row>\d+)](?:\.(?P<column>\w+))?)?")
# What purchasing sees beside the codes that it gives.
_CONTEXT = {Role.PURCHASING: {"supplierName", "name", "spec", "unit"}}
_PLANNERS_MAPPED = ("settlementText", "settlementCode", "paymentTermText", "paymentMode", "paymentCode")
# How the OCR service ends what it says of missing pages.
_PAGES_MISSING = "请检查是否漏扫。"
_MOST_SUGGESTED_GAPS = 100


def reviewer_of(draft: Draft) -> Role:
    """The planner comes first, since a correction of the words may spare purchasing its question."""
    owners = {slot.owner for slot in codes.gaps(draft.values)}
    return Role.PURCHASING if owners == {Role.PURCHASING} and not (draft.doubts or draft.unread) else Role.PLANNER


def fields_for(role: Role, draft: Draft, scan_id: UUID, rules: Rules) -> list[FormField]:
    if role not in EDITABLE:
        return []
    fields = _plain_fields(role, draft)
    for path, reason in draft.doubts:
        _mark(fields, path, reason, _sighting(draft, path), scan_id)
    for count, slot in enumerate(codes.gaps(draft.values, role)):
        seen = _sighting(draft, slot.path_of(slot.printed_as), whole_line=True)
        field, cell = _mark(fields, slot.path, slot.why_empty(rules), seen, scan_id)
        if field and count < _MOST_SUGGESTED_GAPS and (suggestions := slot.suggestions(rules)):
            field.suggestions[cell] = suggestions
        if slot.path == "paymentMode":
            fields["paymentN"].doubts.append("多少天，或每月几号。先款后货、实销实结和压批不用填")
            fields["paymentUnit"].doubts.append("不选即按自然日")
    about_codes = role is Role.PURCHASING or draft.unread or any(fields[name].doubts for name in _PLANNERS_MAPPED)
    return [*fields.values(), *([KEEP] if about_codes else [])]


def _plain_fields(role: Role, draft: Draft) -> dict[str, FormField]:
    editable = EDITABLE[role]
    shown = editable | _CONTEXT.get(role, set())
    fields = {name: field.model_copy(deep=True) for name, field in FIELDS.items() if name in shown}
    for name, field in fields.items():
        field.locked = name not in editable
        if field.kind == "lines":
            names = [column for column in COLUMNS if column in shown]
            field.columns = [COLUMNS[each].model_copy(update={"locked": each not in editable}) for each in names]
            lines = draft.values.get(name) or ()
            field.value = [{each: text_of(line.get(each)) for each in names} for line in lines] or None
        else:
            field.value = text_of(draft.values.get(name))
            if original := _sighting(draft, name).text:
                field.originals[""] = original
    return fields


def _mark(
    fields: Mapping[str, FormField], path: str, reason: str, seen: Sighting, scan_id: UUID
) -> tuple[FormField | None, str]:
    place = _PATH.match(path)
    if not place or not (field := fields.get(place["field"])):
        return None, ""
    line = f"第 {int(place['row']) + 1} 行" if place["row"] else ""
    field.doubts.append(reason if line in reason else f"{line}：{reason}")
    cell = f"{place['row']}.{place['column']}" if place["column"] else ""
    if cell:
        field.doubtful_cells.append(cell)
    if seen.text:
        field.originals[cell] = seen.text
    if seen.page and seen.box:
        field.crops[cell] = Crop(file_id=scan_id, page=seen.page, box=seen.box)
    return field, cell


def _sighting(draft: Draft, path: str, *, whole_line: bool = False) -> Sighting:
    """A cell that was not found is shown with the rest of its line."""
    own = draft.sightings.get(path, Sighting())
    line, dot, _ = path.rpartition(".")
    if not dot or (own.box and not whole_line):
        return own
    beside = [seen for name in COLUMNS if (seen := draft.sightings.get(f"{line}.{name}")) and seen.box]
    if not beside:
        return own
    lefts, tops, rights, bottoms = zip(*(seen.box or () for seen in beside if seen.page == beside[0].page), strict=True)
    return Sighting(text=own.text, page=beside[0].page, box=(min(lefts), min(tops), max(rights), max(bottoms)))


def reasons(fields: Sequence[FormField]) -> dict[str, str]:
    """The labels of the fields and columns that a review asked about, each with one of its doubts."""
    told: dict[str, str] = {}
    for field in fields:
        if field.doubts and field.name not in ("paymentN", "paymentUnit"):
            columns = [COLUMNS[name].label for cell in field.doubtful_cells if (name := cell.split(".")[1]) in COLUMNS]
            told |= dict.fromkeys(columns or [field.label], field.doubts[0])
    return told


def why_asked(role: Role, draft: Draft, fields: Sequence[FormField]) -> str:
    if draft.unread:
        return draft.unread
    about_the_file = [doubt.message for doubt in draft.doubts if _is_about_the_file(doubt)]
    doubtful = "、".join(reasons(fields)) or "合同的内容"
    cause = f"映射表给不出{doubtful}，只有采购可以指定。" if role is Role.PURCHASING else f"系统不能确定{doubtful}。"
    return "".join([*about_the_file, cause])


def what_is_asked(role: Role, draft: Draft) -> str:
    if role is Role.PURCHASING:
        return "请填写标出的编码。相近的只是建议，请核对品名、规格和厂家后再选。"
    if any(doubt.message.endswith(_PAGES_MISSING) for doubt in draft.doubts):
        return "如果确实缺页，请重新扫描，以同一个文件名放入共享目录；如果不缺，请核对标出的内容后继续。"
    return "请对照扫描件填写合同的内容。" if draft.unread else "请对照扫描件，核对或补上标出的内容。"


def _is_about_the_file(doubt: Problem) -> bool:
    place = _PATH.match(doubt.field)
    return doubt.message.endswith(_PAGES_MISSING) or place is None or place["field"] not in FIELDS
