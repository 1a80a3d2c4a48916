"""The intake folder on disk."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from domain.procurement.intake.receiving import TAKEN, TURNED_AWAY

_UNFINISHED = (".tmp", ".part", ".crdownload")
_LITTER = ("thumbs.db", "desktop.ini")


class Sighting(NamedTuple):
    path: Path
    size: int
    modified: int
    # Moves and copies keep the time above. This one tells a file that was dropped in again from one not yet shelved.
    placed: int


def files_in(folder: Path) -> Iterator[Sighting]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in (TAKEN, TURNED_AWAY) and not name.startswith(".")]
        for name in sorted(names):
            passing = name.startswith((".", "~$")) or name.lower().endswith(_UNFINISHED) or name.lower() in _LITTER
            if not passing and (file := sight(Path(parent, name))):
                yield file


def sight(path: Path) -> Sighting | None:
    """None for a file that has gone, and for a link, which could lead out of the folder."""
    with suppress(OSError):
        status = path.lstat()
        if S_ISREG(status.st_mode):
            return Sighting(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


def read(file: Sighting) -> bytes | None:
    """None if it changed meanwhile."""
    content = file.path.read_bytes()
    return content if sight(file.path) == file else None


def shelve(file: Sighting, shelf: Path) -> None:
    """A file that has changed since it was read stays, and is looked at afresh."""
    if sight(file.path) == file and file.path.parent != shelf:
        shelf.mkdir(parents=True, exist_ok=True)
        file.path.rename(shelf / file.path.name)
