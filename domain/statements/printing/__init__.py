"""A statement as a file. Call this in a worker process: a compiler is slow to start and holds the GIL."""

from domain.core.errors import TooLarge
from domain.statements.printing import typeset, workbook
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sheet import MOST_LINES, Sheet

_RENDERERS = {FileFormat.PDF: typeset.pdf, FileFormat.PNG: typeset.picture, FileFormat.XLSX: workbook.written}


def render(sheet: Sheet, wanted: FileFormat = FileFormat.PDF) -> bytes:
    """The file that `sheet.file_name(wanted)` names. The same sheet gives the same bytes."""
    if not (fitting := sheet.fitting(wanted)):
        raise TooLarge(f"明细超过 {MOST_LINES:,} 行，无法生成文件。请按较短的区间手工生成，或改用日对账")
    return _RENDERERS[fitting](sheet)
