"""The list of clients, and a client's page, on which other subjects have cards."""

from uuid import UUID

from fastapi import Response
from sqlmodel import col

from api.care.family.cards import family_card
from api.care.intake.choices import CHOICES
from api.care.intake.patient_views import patient_summaries, patient_view
from api.care.intake.privacy import consent_views
from api.care.intake.views import application_summaries
from api.care.order_views import summaries
from api.care.settlement.insurance import insurance_card
from api.dependencies import Paged, Words
from api.pages import Render, page_router
from domain.care.applications.queries import applications
from domain.care.applications.rules import APPLICATION
from domain.care.patients.queries import patients
from domain.care.patients.rules import OFFICE, PATIENT
from domain.care.patients.tables import Patient
from domain.care.plans.queries import plans
from domain.care.plans.tables import Plan
from domain.care.visits.rules.lifecycles import ORDER
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.queries import Paging, page_of
from domain.dispatch import terms
from domain.dispatch.rules.geocoding import GEOCODER_KEY
from domain.dispatch.tables import Region
from domain.people.routing import holders, users_with
from domain.people.tables import Organisation

router = page_router("/console/care/patients")


@router.get("")
async def patient_list(render: Render, paging: Paged, words: Words = "") -> Response:
    tx = render.tx
    return await render(
        "care/intake/patients.html",
        page=await patient_summaries(tx, await page_of(tx, patients(tx, words), paging, "name")),
        offers=PATIENT.offers(None, tx.actor.roles),
        organisations=[(each.id, each.name) for each in await tx.all(tx.select(Organisation))],
        regions=await terms.options(tx, Region),
        geocodes=GEOCODER_KEY in (await tx.tenant()).secrets,
        **CHOICES,
    )


@router.get("/{patient_id}")
async def patient_page(patient_id: UUID, render: Render, paging: Paged) -> Response:
    tx, roles = render.tx, render.actor.roles
    tx.actor.require(*OFFICE)
    patient = await tx.get(Patient, patient_id)
    orders = tx.select(WorkOrder).filter_by(patient_id=patient.id)
    applied = await page_of(tx, applications(tx, patient_id=patient.id), Paging(size=100))
    barred = await users_with(tx, patient.barred_staff_ids)
    return await render.case(
        "care/patient.html",
        patient,
        patient=await patient_view(tx, patient),
        offers=PATIENT.offers(patient.state, roles),
        regions=await terms.options(tx, Region, [patient.region_code]),
        consents=await consent_views(tx, patient.id),
        applications=await application_summaries(tx, applied),
        may_apply=not patient.deceased and "create" in APPLICATION.offers(None, roles),
        page=await summaries(tx, await page_of(tx, orders, paging, default="startsAt,desc")),
        may_order=not patient.deceased and "create" in ORDER.offers(None, roles),
        carers={carer.id: carer.name for carer in await holders(tx, Role.CARER, patient.org_id)},
        barred={person.id: person.name for person in barred},
        plans=await tx.all(plans(tx, patient_id=patient.id).order_by(col(Plan.created_at).desc())),
        family=await family_card(tx, patient),
        insurance=await insurance_card(tx, patient),
        **CHOICES,
    )
