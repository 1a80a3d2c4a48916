"""Tells a file that is still being written from a whole one, where opening it would not."""

import io

from python_calamine import CalamineError, CalamineWorkbook

from domain.files.rules import PDF, Unopenable

_END_OF_JPEG = b"\xff\xd9"


def ensure_ending(content: bytes, content_type: str) -> None:
    """Windows gives a copy its full size first and fills it in afterwards, and viewers make do with what there is."""
    if content_type == PDF:
        _, marker, rest = content.rpartition(b"%%EOF")
        whole = bool(marker) and b" obj" not in rest
    elif content_type == "image/jpeg":
        whole = not content.endswith(bytes(512)) or content.rstrip(b"\0").endswith(_END_OF_JPEG)
    else:
        whole = True
    if not whole:
        raise Unopenable.damaged()


def open_workbook(content: bytes) -> None:
    """This runs in a worker process."""
    try:
        CalamineWorkbook.from_filelike(io.BytesIO(content)).close()
    except (CalamineError, OSError):
        raise Unopenable.damaged() from None
