"""What a file really is, whatever its name says."""

import re

import charset_normalizer
import filetype

from ocr_service.errors import UnreadableFile

PICTURES = ("JPEG", "PNG", "TIFF", "HEIF", "WEBP", "BMP")  # as Pillow names them

_PICTURE_ENDINGS = {"jpg", "png", "apng", "tif", "heic", "webp", "bmp"}
_NAMES = {
    "doc": ("a Word document", "Word 文档"),
    "docx": ("a Word document", "Word 文档"),
    "xls": ("an Excel workbook", "Excel 表格"),
    "xlsx": ("an Excel workbook", "Excel 表格"),
    "zip": ("a ZIP archive", "ZIP 压缩包"),
    "rar": ("a RAR archive", "RAR 压缩包"),
    "7z": ("a 7z archive", "7z 压缩包"),
    "ofd": ("an OFD document", "OFD 文档"),
    "html": ("a web page", "HTML 网页"),
    "txt": ("plain text", "TXT 文本"),
}


def is_pdf(content: bytes) -> bool:
    """A PDF may follow a few stray bytes, but one inside an archive does not count."""
    return b"%PDF-" in content[:1024] and filetype.guess_extension(content) in ("pdf", None)


def damaged(kind: str) -> UnreadableFile:
    return UnreadableFile(f"the {kind} is damaged or cut short", "文件已损坏或不完整，请重新扫描。")


def not_a_scan(content: bytes) -> UnreadableFile:
    """For a file that no decoder took."""
    ending = _true_ending(content)
    if ending in _PICTURE_ENDINGS:
        return damaged("image")
    if ending is None:
        return UnreadableFile(
            "the file is not a PDF or a picture: it is of an unknown kind, damaged or encrypted",
            "无法认出这个文件，它可能已经损坏，或被加密软件加密。请提交合同的 PDF 或照片。",
        )
    english, chinese = _NAMES.get(ending, (f"a .{ending} file", f".{ending} 文件"))
    return UnreadableFile(
        f"the file is really {english}; give the contract as a PDF, JPG, PNG, TIFF or HEIC",
        f"这个文件实际是 {chinese}，请提交合同的 PDF 或图片（JPG、PNG、TIFF、HEIC）。",
    )


def _true_ending(content: bytes) -> str | None:
    """`filetype` knows neither OFD, which is a ZIP archive, nor any kind of text."""
    ending: str | None = filetype.guess_extension(content)
    if ending == "zip" and b"OFD.xml" in content:
        return "ofd"
    if ending is None and not charset_normalizer.is_binary(content[: 2**20]):
        return "html" if re.search(rb"<(!doctype html|html|head|body)\b", content[:8192], re.IGNORECASE) else "txt"
    return ending
