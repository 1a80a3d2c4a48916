"""What every benchmark prints: progress on standard error, then tables, and the figures as a last line of JSON."""

import json
import os
import platform
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def outside_data() -> Path:
    folder = Path(os.environ.get("LIUZHUAN_OUTSIDE_DATA", "../shared"))
    if not folder.is_dir():
        sys.exit(f"This benchmark needs the outside data, and {folder} is not a folder. Set LIUZHUAN_OUTSIDE_DATA.")
    return folder


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    printed = Table(*headings, box=box.MARKDOWN)
    for row in rows:
        printed.add_row(*map(str, row))
    Console(width=120, markup=False).print(printed)


def finish(figures: Mapping[str, object]) -> None:
    print(json.dumps({**figures, "cores": os.cpu_count(), "machine": platform.machine()}, ensure_ascii=False))
