"""Watches each tenant's intake folder. It polls, because network shares send no events."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

import structlog

from activities import files
from activities.services import Services
from domain.core.actor import Actor, Origin
from domain.core.errors import Refusal
from domain.core.idempotency import once
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.files.rules import Purpose, ensure_size, plain_name
from domain.files.tables import StoredFile
from domain.people.tenants import all_tenants
from domain.procurement import intake

log = structlog.get_logger()

# A file is moved under one of these once its outcome is committed. None is ever deleted.
TAKEN, TURNED_AWAY = "已入池", "未入池"
_UNFINISHED = (".tmp", ".part", ".crdownload")
_TURNS_BEFORE_OPS_HEAR = 3
_DEVICE = "intake folder"
_LITTER = ("thumbs.db", "desktop.ini")


class Sighting(NamedTuple):
    path: Path
    size: int
    modified: int
    # Moves and copies keep the time above. This one tells a file that was dropped in again from one not yet shelved.
    placed: int


class Shelf(Shape):
    """Where a file goes, within its tenant's folder."""

    folder: str


class IntakeWatcher:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._settle = services.settings.intake_settle_seconds
        self._unchanged_since: dict[Sighting, float] = {}
        self._setbacks: dict[Sighting, int] = {}

    async def run(self) -> None:
        while True:
            try:
                await self.look()
            except Exception:
                log.exception("the intake folders could not be read")
            await asyncio.sleep(min(self._settle / 2, 2))

    async def look(self) -> None:
        async with self._services.database.session() as session:
            tenants = await all_tenants(session)
        seen = await asyncio.to_thread(self._survey, tenants)
        now = time.monotonic()
        self._unchanged_since = {file: self._unchanged_since.get(file, now) for file in seen}
        self._setbacks = {file: turns for file, turns in self._setbacks.items() if file in seen}
        for file, tenant in seen.items():
            if now - self._unchanged_since[file] < self._settle:
                continue
            if tenant is None:
                # It may be any tenant's, so its name is told to none.
                await self._set_back(tenants[0], file, "有文件不在任何单位的文件夹里。请把它移到所属单位的文件夹。")
                continue
            try:
                await self._take(tenant, file)
            except Exception:
                log.exception("a file could not be taken in yet", tenant_id=str(tenant.id))
                trouble = f"“{plain_name(file.path.name)}”一直无法读取或移动。请检查权限和文件存储，系统会继续尝试。"
                await self._set_back(tenant, file, trouble)

    def _survey(self, tenants: list[Tenant]) -> dict[Sighting, Tenant | None]:
        if not tenants:
            return {}
        for tenant in tenants:
            # A folder that cannot be made must not stop the other tenants'.
            with suppress(OSError):
                self._folder(tenant).mkdir(parents=True, exist_ok=True)
        root, by_code = self._services.settings.intake_folder, {tenant.code: tenant for tenant in tenants}
        # With one tenant there is no doubt whose a file is, wherever in the intake folder it lies.
        only = tenants[0] if len(tenants) == 1 else None
        return {file: by_code.get(file.path.relative_to(root).parts[0], only) for file in _files_in(root)}

    async def _set_back(self, tenant: Tenant, file: Sighting, trouble: str) -> None:
        """The file stays where it is and gets another turn. If it keeps coming back, ops hear, once."""
        self._unchanged_since[file] = time.monotonic()
        turns = self._setbacks.get(file, 0) + 1
        if turns == _TURNS_BEFORE_OPS_HEAR:
            key = f"stuck/{self._key(file)}"
            async with self._services.database.begin(Actor.system(tenant.id), Origin(device=_DEVICE)) as tx:
                await once(tx, key, key, Shape, lambda: intake.report_stuck(tx, key, trouble))
        self._setbacks[file] = turns

    def _key(self, file: Sighting) -> str:
        return self._services.signer.digest(repr(file).encode(errors="replace"))

    async def _take(self, tenant: Tenant, file: Sighting) -> None:
        # The key makes a crash between the commit and the move harmless, and lets several workers watch one folder.
        key = self._key(file)
        actor, origin = Actor.system(tenant.id), Origin(device=_DEVICE)
        try:
            ensure_size(Purpose.CONTRACT, file.size)
            content = await asyncio.to_thread(file.path.read_bytes)
            if await asyncio.to_thread(_sight, file.path) != file:
                return
            scan = await files.put(self._services.store, tenant.id, Purpose.CONTRACT, file.path.name, content)
            async with self._services.database.begin(actor, origin) as tx:
                shelf = await once(tx, key, key, Shelf, lambda: _make_job(tx, scan))
        except Refusal as refusal:
            reason = refusal.message
            async with self._services.database.begin(actor, origin) as tx:
                shelf = await once(tx, key, key, Shelf, lambda: _turn_away(tx, key, file.path.name, reason))
        await asyncio.to_thread(_shelve, file, self._folder(tenant) / shelf.folder)

    def _folder(self, tenant: Tenant) -> Path:
        return self._services.settings.intake_folder / tenant.code


async def _make_job(tx: Tx, scan: StoredFile) -> Shelf:
    job = await intake.take_in(tx, await tx.create(scan))
    return Shelf(folder=f"{TAKEN}/{job.number}")


async def _turn_away(tx: Tx, key: str, name: str, reason: str) -> Shelf:
    today = tx.now.astimezone((await tx.site()).calendar.zone)
    shelf = Shelf(folder=f"{TURNED_AWAY}/{today:%Y%m%d}-{key[:8]}")
    await intake.turn_away(tx, f"intake/{key}", plain_name(name), reason, shelf.folder)
    return shelf


def _files_in(folder: Path) -> Iterator[Sighting]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in (TAKEN, TURNED_AWAY) and not name.startswith(".")]
        for name in sorted(names):
            passing = name.startswith((".", "~$")) or name.lower().endswith(_UNFINISHED) or name.lower() in _LITTER
            if not passing and (file := _sight(Path(parent, name))):
                yield file


def _sight(path: Path) -> Sighting | None:
    """None for a file that has gone, and for a link, which could lead out of the folder."""
    with suppress(OSError):
        status = path.lstat()
        if S_ISREG(status.st_mode):
            return Sighting(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


def _shelve(file: Sighting, shelf: Path) -> None:
    """A file that has changed since it was read stays, and is looked at afresh."""
    if _sight(file.path) == file:
        shelf.mkdir(parents=True, exist_ok=True)
        file.path.rename(shelf / file.path.name)
