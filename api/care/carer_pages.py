"""The carer's pages. A visit's page holds every step, so that the phone can move through them with no network."""

from datetime import timedelta
from uuid import UUID

from fastapi import Depends, Response
from sqlalchemy import or_
from sqlmodel import col

from api.care.supervision.phone_pages import awaiting_carer
from api.dependencies import Paged, Read
from api.maps import navigation_url
from api.pages import Render, page_router
from domain.care.assessments.grades import Risk
from domain.care.assistant.queries import tips_for
from domain.care.assistant.rules import advice, gaps
from domain.care.eta.queries import expected, expected_of
from domain.care.exceptions.rules import Trouble
from domain.care.exceptions.tables import VisitException
from domain.care.privacy import consents, log
from domain.care.privacy.rules import ConsentKind, DataKind
from domain.care.visits import queries
from domain.care.visits.rules.inputs import Result
from domain.care.visits.rules.lifecycles import OPEN, OrderState
from domain.care.visits.rules.steps import Waiting, step_of
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Actor, Role
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.dispatch import staff, terms
from domain.dispatch.rules.positions import CoordinateSystem
from domain.dispatch.rules.roster import LEVELS
from domain.dispatch.tables import Skill
from domain.people import flags
from domain.people.routing import route


async def _rolled_out(tx: Read) -> None:
    await flags.require(tx, flags.Flag.CARER_PHONE)


router = page_router("/h5")
router.dependencies.append(Depends(_rolled_out))

MOST_LISTED = 200
_RENEWAL_NOTICE = timedelta(days=30)
_STEPS = [*OrderState, *Waiting]


@router.get("/visits")
async def workbench(render: Render) -> Response:
    tx = render.tx
    today = await tx.today()
    query = (await queries.my_round(tx)).where(or_(queries.is_open(), col(WorkOrder.service_date) == today))
    orders = await tx.all(query.order_by(col(WorkOrder.starts_at)).limit(MOST_LISTED))
    return await render(
        "care/carer/workbench.html",
        visits=await queries.visits_of(tx, orders),
        facts={str(order.id): _step(order, tx.actor) for order in orders},
        kept={order.id for order in orders if order.service_date <= today + timedelta(days=1)},
        expected=await expected(tx, [order for order in orders if order.service_date == today]),
        today=today,
        steps=_STEPS,
        matters=await awaiting_carer(tx),
        on_duty=await _on_duty(tx, tx.actor.org_id),
    )


@router.get("/visits/past")
async def past_visits(render: Render, paging: Paged) -> Response:
    query = (await queries.my_round(render.tx)).where(~queries.is_open())
    page = await page_of(render.tx, query, paging, default="startsAt,desc")
    return await render("care/carer/past.html", page=page, visits=await queries.visits_of(render.tx, page.items))


@router.get("/visits/qualifications")
async def qualifications(render: Render) -> Response:
    tx = render.tx
    tx.actor.require(Role.CARER)
    return await render(
        "care/carer/qualifications.html",
        certificates=await staff.qualifications_of(tx, tx.actor.id),
        skills=await terms.names(tx, Skill),
        levels=LEVELS,
        soon=await tx.today() + _RENEWAL_NOTICE,
    )


@router.get("/visits/{order_id}")
async def visit(order_id: UUID, render: Render) -> Response:
    """The phone asks every minute. While it has the latest edition it is told nothing, so no view is logged."""
    tx = render.tx
    tx.actor.require(Role.CARER)
    order = await tx.get(WorkOrder, order_id)
    visit = await queries.visit_of(tx, order)
    patient, granted = visit.patient, await consents.granted(tx, order.patient_id)
    estimate = await expected_of(tx, order)
    punctuality = estimate.punctuality if estimate else None
    tag = render.tag(order.version, patient.version, visit.stage, sorted(granted), punctuality)
    if render.has(tag):
        return Response(status_code=304, headers=tag)

    mine = tx.actor.id in order.carer_ids
    working = mine and order.state in OPEN
    contact = log.contact(tx, patient, f"工单 {order.number}", involved=working)
    risk = Risk(order.risk) if working and order.risk not in (None, Risk.LOW) else None
    if risk:
        log.record(tx, [patient], DataKind.HEALTH, f"工单 {order.number}")
    pin = contact.position and contact.position.converted_to(CoordinateSystem.WGS84)
    site = (await tx.site()).care
    exceptions = tx.system.select(VisitException).filter_by(order_id=order.id)
    urgent = [trouble for trouble in Trouble if trouble.is_emergency(lives_alone=patient.lives_alone)]
    response = await render(
        "care/carer/visit.html",
        order=order,
        patient=patient,
        acceptance=visit.acceptance,
        contact=contact,
        working=working,
        risk=risk,
        step=_step(order, tx.actor) if mine else order.state,
        steps=_STEPS,
        lines=await queries.lines_of(tx, order),
        exception=await tx.first(exceptions.order_by(col(VisitException.created_at).desc())) if mine else None,
        near=pin and {"latitude": pin.latitude, "longitude": pin.longitude, "metres": site.check_in_metres},
        photos_allowed=ConsentKind.PHOTO in granted,
        locating_allowed=ConsentKind.GPS in granted,
        results=list(Result),
        emergencies=[(trouble, trouble.label) for trouble in reversed(urgent)],
        troubles=[(trouble, trouble.label) for trouble in Trouble if trouble not in urgent],
        on_duty=await _on_duty(tx, order.org_id),
        tips=await tips_for(tx, visit, punctuality) if working else [],
        way=navigation_url(contact.position, contact.address) if working else None,
        gaps=gaps,
        advice=advice,
        voice_input=site.voice_input,
    )
    response.headers.update(tag)
    return response


def _step(order: WorkOrder, carer: Actor) -> OrderState | Waiting:
    return step_of(order.state, accepted=carer.id in order.accepted_by, arrived=carer.id in order.arrived)


async def _on_duty(tx: Tx, org_id: UUID) -> list[tuple[str, str]]:
    """Whom to phone: a few of those whom an emergency would reach."""
    people = (await route(tx, Role.DISPATCHER, org_id)).people
    return [(person.name, person.phone) for person in people if person.phone][:3]
