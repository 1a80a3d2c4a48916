"""Generated contracts, and the marking of a reading against their true values."""

import json
import subprocess
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from ocr_service.reading import Reading

# What the generator's site would enter as its contract-number rules.
NUMBER_FORMATS = [r"CG\d{12}", r"HT-\d{4}-\d{5}", r"CZ/PO\d{4}-\d{4}", r"YP\d{4}OI\d{4}"]
_WORDS = ("supplier_name", "planner_name", "contract_no", "settlement_text", "payment_term_text")
_FIGURES = ("quantity", "unit_price", "amount", "total_amount")


@dataclass(frozen=True)
class Contract:
    path: Path
    truth: dict[str, Any]

    @property
    def pages(self) -> int:
        return int(self.truth["pages"])


@dataclass(frozen=True)
class Marked:
    field: str
    true: object
    read: object
    flagged: bool

    @property
    def kind(self) -> str:
        return self.field.rpartition(".")[2]

    @property
    def right(self) -> bool:
        return self._meaning(self.true) == self._meaning(self.read)

    def _meaning(self, value: object) -> object:
        if not isinstance(value, str):
            return value
        return Decimal(value) if self.kind in _FIGURES else unicodedata.normalize("NFKC", value)


def generate(tool: Path, folder: Path, seed: int, count: int, damage: str) -> list[Contract]:
    options = ["--seed", str(seed), "--count", str(count), "--damage", damage]
    made = subprocess.run([sys.executable, tool, folder, *options], check=True, stdout=subprocess.PIPE, text=True)
    return [load(Path(line)) for line in made.stdout.splitlines()]


def load(path: Path) -> Contract:
    return Contract(path, json.loads(path.with_suffix(".truth.json").read_text("utf-8")))


def mark(contract: Contract, reading: Reading) -> Iterator[Marked]:
    """A cell counts as flagged by its own name only, unless rows are missing or extra: then `items` covers them."""
    truth, read = contract.truth, reading.model_dump()
    flagged = {doubt.field for doubt in reading.needs_review}
    for field in (*_WORDS, "total_amount"):
        yield Marked(field, truth[field], read[field], field in flagged)
    period = {end: truth["contract_validity"][end] for end in ("start", "end")}
    yield Marked("contract_validity", period, read["contract_validity"], "contract_validity" in flagged)
    yield Marked("items", len(truth["items"]), len(reading.items), "items" in flagged)
    out_of_step = len(truth["items"]) != len(reading.items) and "items" in flagged
    for index, row in enumerate(truth["items"]):
        cells = read["items"][index] if index < len(reading.items) else {}
        for column, value in row.items():
            field = f"items[{index}].{column}"
            yield Marked(field, value, cells.get(column), out_of_step or field in flagged)
