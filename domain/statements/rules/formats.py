from datetime import timedelta

from domain.core.values import Labelled
from domain.statements.rules.periods import Window

# A picture can be read in a chat without opening it, which suits a statement of a few lines.
_LONGEST_PICTURED = timedelta(days=3)


class FileFormat(Labelled):
    PDF = "PDF", "PDF"
    PNG = "PNG", "图片"
    XLSX = "XLSX", "Excel"
    AUTO = "AUTO", f"按账期长短：{_LONGEST_PICTURED.days} 天以内用图片，更长用 PDF"
    NONE = "NONE", "不生成文件"

    def for_window(self, window: Window) -> "FileFormat":
        """The format of one statement, which is never `AUTO`."""
        if self is not FileFormat.AUTO:
            return self
        return FileFormat.PNG if window.end - window.start <= _LONGEST_PICTURED else FileFormat.PDF
