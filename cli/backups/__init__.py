"""`liuzhuan backup`, `restore`, `reconcile` and `release`."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from cli.operate import with_services
from cli.options import HomeOption, PortOption
from cli.servers.messages import StackError, say
from cli.servers.signals import until_signalled
from config.settings import Settings, load_settings

if TYPE_CHECKING:
    from activities.services import Services
    from cli.backups.folder import Manifest
    from domain.core.tables import Tenant


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder for the backup.")], home: HomeOption = None
) -> None:
    """Save the database, the files and the secrets of a running installation."""
    from cli.backups.saving import save

    manifest = with_services(load_settings(home), lambda services: save(services, folder.absolute()))
    _print_summary(folder, manifest)
    if manifest.lost_files:
        raise StackError("The backup is usable, but lacks the files that the store has lost. See `liuzhuan verify`.")


def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `liuzhuan backup` made.")],
    home: HomeOption = None,
    port: PortOption = None,
    check: Annotated[bool, typer.Option("--check", help="Only check that the backup is whole.")] = False,
) -> None:
    """Restore a backup into an empty home. Outside writes are then held until `liuzhuan release`."""
    from cli.backups import folder as folders
    from cli.backups.restoring import restore_into

    whole = folders.Backup.checked(folder.absolute())
    if check:
        _print_summary(folder, whole.manifest)
        return
    resumed: Counter[str] | None = None
    with until_signalled():
        resumed = restore_into((home or Settings().home).absolute(), port, whole)
    if resumed is None:
        raise StackError("The restore was interrupted. Run it again.")
    _print_summary(folder, whole.manifest, workflows=resumed.total())
    say("Restored, with outside writes held. Start Liuzhuan on this home, then run `liuzhuan reconcile`.")


def reconcile(home: HomeOption = None) -> None:
    """After a restore: book what WeChat Pay did since the backup, and list what is held. It writes nothing outside."""
    from workers import hold

    async def print_items(services: "Services") -> Counter[str]:
        fates: Counter[str] = Counter()
        for tenant in await _held(services):
            async for item in hold.reconcile(services, tenant):
                fates[item.fate] += 1
                print(json.dumps(asdict(item), ensure_ascii=False, default=str), flush=True)
        return fates

    fates = with_services(load_settings(home), print_items)
    print(json.dumps({fate: fates[fate] for fate in hold.Fate}))
    if fates[hold.Fate.UNCHECKED]:
        raise StackError("Some records could not be checked with WeChat Pay. Mend the cause, and run this again.")
    say("Compare these with the bank, the merchant's site and what people did. Then run `liuzhuan release`.")


def release(
    home: HomeOption = None,
    withhold: Annotated[
        list[UUID] | None,
        typer.Option(help="The id of a payout, refund or message to give to a person instead. May be repeated."),
    ] = None,
    withhold_messages: Annotated[bool, typer.Option("--withhold-messages", help="Withhold every message.")] = False,
    unreconciled: Annotated[
        bool, typer.Option("--unreconciled", help="Release even if `liuzhuan reconcile` has not succeeded.")
    ] = False,
) -> None:
    """End the hold after a restore. The earlier installation and its bots must have stopped."""
    from workers import hold

    async def release_all(services: "Services") -> None:
        tenants, chosen = await _held(services), set(withhold or ())
        unknown = set(chosen)
        for tenant in tenants:
            if not (unreconciled or (tenant.restore and tenant.restore.reconciled_at)):
                raise StackError("Run `liuzhuan reconcile` first, until it succeeds.")
            unknown -= await hold.may_be_withheld(services.database, tenant)
        if unknown:
            named = ", ".join(sorted(map(str, unknown)))
            raise StackError(f"Nothing is released. `liuzhuan reconcile` does not list these as will_be_sent: {named}.")
        for tenant in tenants:
            withheld = await hold.release(services.database, tenant, chosen, all_messages=withhold_messages)
            print(json.dumps({"tenant": tenant.code, "released": True, "withheld": withheld}), flush=True)

    with_services(load_settings(home), release_all)


async def _held(services: "Services") -> list["Tenant"]:
    from workers.hold import held_tenants

    if tenants := await held_tenants(services.database):
        return tenants
    raise StackError("Nothing is held: this installation was not restored, or has been released.")


def _print_summary(folder: Path, manifest: "Manifest", **more: int) -> None:
    print(json.dumps({"folder": str(folder.absolute()), **manifest.model_dump(mode="json"), **more}), flush=True)
