"""Copies of the product that lack one safeguard, to show that the run can fail."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parents[2]


class Safeguard(StrEnum):
    COMMITS = "commits"
    KEYS = "keys"
    SEARCHES = "searches"


class Edit(NamedTuple):
    file: str
    old: str
    new: str


REMOVALS = {
    # A write is acknowledged before PostgreSQL has stored it.
    Safeguard.COMMITS: Edit(
        "domain/core/database.py", '"timeout": 10,', '"timeout": 10, "server_settings": {"synchronous_commit": "off"},'
    ),
    # Every try of a request has a key of its own.
    Safeguard.KEYS: Edit("api/dependencies.py", '"given:{key}"', '"given:{key}{request.state.origin.request_id}"'),
    # A bot's write that may have happened is repeated with no search.
    Safeguard.SEARCHES: Edit("domain/procurement/outcomes.py", "unknown = attempt.creates and", "unknown = False and"),
}


@contextmanager
def product_without(safeguard: Safeguard | None) -> Iterator[dict[str, str]]:
    """The environment in which the product's processes run from a temporary copy of the package that is edited."""
    if safeguard is None:
        yield {}
        return
    file, old, new = REMOVALS[safeguard]
    source, package = (CHECKOUT / file).read_text(encoding="utf-8"), Path(file).parts[0]
    if source.count(old) != 1:
        raise SystemExit(f"{file} has changed, so {__name__} no longer knows how to remove “{safeguard}”.")
    with tempfile.TemporaryDirectory(prefix="liuzhuan-without-") as copy:
        shutil.copytree(CHECKOUT / package, Path(copy, package), ignore=shutil.ignore_patterns("__pycache__"))
        Path(copy, file).write_text(source.replace(old, new), encoding="utf-8")
        yield {"PYTHONPATH": f"{copy}:{CHECKOUT}"}
