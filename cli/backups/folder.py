"""A backup on disk, and the proof that it is whole."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, StringConstraints, ValidationError

from cli.servers.messages import StackError
from config.settings import OPERATOR_FILE
from domain import migrations

MANIFEST, DUMP, KEY, INDEX, FILES = "manifest.json", "database.dump", "secret-key", "files.jsonl", "files"
# As `sha256sum` writes it. The stored files need no lines in it, since each is named after its hash.
SUMS = "SHA256SUMS"
SUMMED = (MANIFEST, DUMP, KEY, INDEX, OPERATOR_FILE)


class Manifest(BaseModel):
    format: Literal[1] = 1
    taken_at: AwareDatetime
    revision: str
    files: int
    # Those whose bytes the store had lost or changed.
    lost_files: list[UUID]


class Entry(BaseModel, frozen=True):
    """One object of the store."""

    key: str
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
    content_type: str

    def path_in(self, folder: Path) -> Path:
        return folder / FILES / self.sha256[:2] / self.sha256


@dataclass(frozen=True)
class Backup:
    folder: Path
    manifest: Manifest

    @classmethod
    def checked(cls, folder: Path) -> Self:
        """Reads every byte."""
        try:
            _check_sums(folder)
            backup = cls(folder, Manifest.model_validate_json((folder / MANIFEST).read_bytes()))
            if not migrations.is_known(backup.manifest.revision):
                raise _too_new(folder)
            for entry in backup.entries():
                if _hash_of(entry.path_in(folder)) != entry.sha256:
                    raise _damaged(entry.path_in(folder), "does not match its name")
        except FileNotFoundError as error:
            raise _damaged(Path(error.filename), "is missing") from None
        except OSError as error:
            raise StackError(f"Cannot read {error.filename or folder}: {error.strerror}.") from None
        except ValidationError:
            raise _too_new(folder) from None
        return backup

    def entries(self) -> Iterator[Entry]:
        with (self.folder / INDEX).open("rb") as lines:
            yield from map(Entry.model_validate_json, lines)


def sum_line(folder: Path, name: str) -> str:
    return f"{_hash_of(folder / name)}  {name}"


def _check_sums(folder: Path) -> None:
    if not (folder / SUMS).exists():
        raise StackError(f"{folder} is not a backup's folder, or not a finished one: it has no {SUMS}.")
    lines = (folder / SUMS).read_text("utf-8-sig", errors="replace")
    sums = {name: sha256 for sha256, name in re.findall(r"([0-9a-f]{64}) [ *](\S+)", lines)}
    for name in SUMMED:
        if name not in sums:
            raise _damaged(folder / SUMS, f"has no line for {name}")
        if _hash_of(folder / name) != sums[name]:
            hint = " (settings for the new place belong in the new home)" if name == OPERATOR_FILE else ""
            raise _damaged(folder / name, f"has been edited or changed in copying{hint}")


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged(path: Path, how: str) -> StackError:
    return StackError(f"The backup is damaged: {path} {how}. Copy it again, or use an earlier backup.")


def _too_new(folder: Path) -> StackError:
    return StackError(f"{folder} was made by a later version of Liuzhuan. Restore it with that version.")
