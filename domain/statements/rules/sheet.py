"""All that a statement's file shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from domain.statements.rules.documents import Goods
from domain.statements.rules.figures import Entry, Figures
from domain.statements.rules.periods import Window


@dataclass(frozen=True)
class Sheet:
    issuer: str
    number: str
    issued_at: datetime
    customer_code: str
    customer_name: str
    window: Window
    zone: ZoneInfo
    figures: Figures
    entries: list[tuple[Entry, Sequence[Goods]]]

    @property
    def file_name(self) -> str:
        """Safe on any system, and within 255 bytes."""
        whose = re.sub(r"[^\w()（）-]+", "_", self.customer_name)[:40]
        return f"对账单-{whose}-{self.number}.pdf"
