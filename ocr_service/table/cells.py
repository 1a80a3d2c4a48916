"""Makes a row of its cells, some of which hold two things or take their unit from the heading."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ocr_service import values
from ocr_service.table.headings import FIGURES, Column
from ocr_service.text import Glyph, Span
from ocr_service.vocabulary import phrase

Row = dict[str, Span]

MYRIADS = Span((Glyph("万", 1.0, 0.0, None),))


def row_of(columns: Sequence[Column], cells: Mapping[int, Span]) -> Row:
    row = {columns[at].name: cell for at, cell in cells.items() if columns[at].name != "other"}
    headings = {column.name: column.heading for column in columns}
    if both := row.pop("name_and_spec", None):
        strength = re.search(rf"(?<=[一-鿿)/]){phrase('strength')}", both.text)
        at = strength.start() if strength else len(both)
        row |= {"name": both[: len(both.text[:at].rstrip("/"))], "spec": both[at:]}
    if (cell := row.get("quantity")) and (counted := re.fullmatch(r"([\d,.]+)\(?([一-鿿]{1,2}|kg)\)?", cell.text)):
        if "unit" not in row and "万" not in counted[2]:
            row["unit"] = cell.group(counted, 2)
        if row.get("unit", Span()).text == counted[2]:
            row["quantity"] = cell.group(counted, 1)
    if "unit" not in headings and (unit := re.search(r"\(([^万]{1,2})\)", headings.get("quantity", Span()).text)):
        row.setdefault("unit", headings["quantity"].group(unit, 1))
    if (cell := row.get("unit_price")) and (each := re.fullmatch(r"(.+)/(\D{1,2})", cell.text)):
        row["unit_price"] = cell.group(each, 1) if row.get("unit", Span()).text == each[2] else cell
    for name in FIGURES:
        if name in row and "万" in headings[name].text:
            row[name] = Span.join([row[name], MYRIADS])
    return {name: cell for name, cell in row.items() if cell and not re.fullmatch(phrase("ditto"), cell.text)}


def named_by_content(columns: Sequence[Column], rows: Sequence[Mapping[int, Span]]) -> list[Column]:
    """Where a heading was not understood, units are known by sight, and figures by multiplying out."""
    named, at = list(columns), {column.name: index for index, column in enumerate(columns)}

    def fits(name: str, index: int, row: Mapping[int, Span]) -> bool:
        if name == "unit":
            return re.fullmatch(phrase("unit"), row.get(index, Span()).text) is not None
        indices = (index if figure == name else at.get(figure, -1) for figure in FIGURES)
        one, other, amount = (values.number(row.get(each, Span()).text) for each in indices)
        return bool(one and other and amount and abs(one * other - amount) * 100 < 1)

    for name in {"unit", *FIGURES} - set(at):
        others = (index for index, column in enumerate(columns) if column.name == "other")
        fitting = [index for index in others if 2 * sum(fits(name, index, row) for row in rows) > len(rows)]
        if len(fitting) == 1:
            named[fitting[0]] = replace(columns[fitting[0]], name=name)
    return named
