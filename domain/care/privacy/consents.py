"""Consent, per kind. Only what was given, and is neither withdrawn nor past its date, counts."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlmodel import col

from domain.care.patients.tables import Patient
from domain.care.privacy.rules import ConsentKind, ConsentState, Permission
from domain.care.privacy.tables import Consent
from domain.core.errors import Conflict, Invalid
from domain.core.queries import kept
from domain.core.transaction import Tx

_HISTORY = kept(Consent, "patient_id").order_by(col(Consent.created_at))


async def granted(tx: Tx, patient_id: UUID) -> frozenset[ConsentKind]:
    """What a client consents to today."""
    today = await tx.today()
    return frozenset(
        each.kind for each in await history(tx, patient_id) if each.state_on(today) is ConsentState.GRANTED
    )


async def allows(tx: Tx, patient_id: UUID, kind: ConsentKind) -> bool:
    return kind in await granted(tx, patient_id)


async def history(tx: Tx, patient_id: UUID) -> Sequence[Consent]:
    """Oldest first, of a client whom the caller has been allowed to read."""
    return await tx.run(_HISTORY, patient_id=patient_id)


async def grant(tx: Tx, patient: Patient, permission: Permission) -> None:
    """The caller holds the client's lock, and has checked that the actor may speak for them."""
    if permission.valid_until and permission.valid_until < await tx.today():
        raise Invalid.field("validUntil", "有效期不能早于今天")
    kinds = list(dict.fromkeys(permission.kinds))
    for earlier in await _standing(tx, patient, kinds):
        async with tx.system.act(Consent, earlier.id, "replace"):
            pass
    terms: dict[str, Any] = {"given_by": permission.given_by or tx.actor.name, "valid_until": permission.valid_until}
    await tx.system.create_all(
        [
            Consent(org_id=patient.org_id, patient_id=patient.id, kind=kind, recorded_by=tx.actor.name, **terms)
            for kind in kinds
        ]
    )


async def withdraw(tx: Tx, patient: Patient, kind: ConsentKind) -> None:
    """The same holds for the caller as in `grant`."""
    standing = await _standing(tx, patient, [kind])
    if not standing:
        raise Conflict(f"没有“{kind.label}”的授权可以撤回")
    async with tx.system.act(Consent, standing[0].id, "withdraw") as consent:
        consent.revoked_at = tx.now


async def _standing(tx: Tx, patient: Patient, kinds: list[ConsentKind]) -> list[Consent]:
    return [each for each in await history(tx, patient.id) if each.state is ConsentState.GRANTED and each.kind in kinds]
