"""A statement as a file. Call this in a worker process: a compiler is slow to start and holds the GIL."""

from domain.statements.printing import typeset, workbook
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sheet import Sheet

_RENDERERS = {FileFormat.PDF: typeset.pdf, FileFormat.PNG: typeset.picture, FileFormat.XLSX: workbook.written}
FORMATS = tuple(_RENDERERS)


def render(sheet: Sheet, wanted: FileFormat = FileFormat.PDF) -> bytes:
    """The file that `sheet.file_name(wanted)` names. The same sheet gives the same bytes."""
    return _RENDERERS[sheet.fitting(wanted)](sheet)
