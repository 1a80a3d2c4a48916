"""A death ends everything that is under way, and nobody writes to the family about it."""

from uuid import UUID

from sqlmodel import col

from domain.care.applications import actions as applications
from domain.care.applications.rules import OPEN
from domain.care.applications.tables import Application
from domain.care.family import notices
from domain.care.patients import locating
from domain.care.patients.rules import DIED, Death
from domain.care.patients.tables import Patient
from domain.care.plans.running import end_at_death
from domain.core.errors import Invalid
from domain.core.transaction import Tx


async def record(tx: Tx, patient_id: UUID, death: Death) -> Patient:
    async with tx.act(Patient, patient_id, "record_death") as patient:
        if not (patient.birth_date or death.died_on) <= death.died_on <= await tx.today():
            raise Invalid.field("diedOn", "不能晚于今天，或早于出生日期")
        patient.died_on = death.died_on
        await locating.call_off(tx, patient, DIED)
    waiting = tx.system.select(Application).filter_by(patient_id=patient_id).where(col(Application.state).in_(OPEN))
    for application in await tx.all(waiting.order_by(col(Application.id))):
        await applications.cancel(tx.system, application.id, DIED)
    await end_at_death(tx.system, patient)
    await notices.reconsider(tx, patient)
    return patient


async def take_back(tx: Tx, patient_id: UUID, reason: str) -> Patient:
    """For a death recorded against the wrong client. What it ended stays ended."""
    async with tx.act(Patient, patient_id, "restore", reason) as patient:
        patient.died_on = None
        if patient.position is None:
            await locating.seek(tx, patient)
    return patient
