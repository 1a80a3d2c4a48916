"""Reads the facts behind the figures. It reads the whole tenant, since organisations may share carers."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from uuid import UUID

from sqlalchemy import ColumnElement, func
from sqlmodel import col, select

from domain.care.capacity.rules.balance import Balance, balance_on
from domain.care.capacity.rules.demand import Area, Need, Source, area_of, still_to_come
from domain.care.capacity.rules.supply import Duty
from domain.care.capacity.tables import Grid
from domain.care.dates import DAY, whole_day
from domain.care.patients.rules import WATCHERS
from domain.care.patients.tables import Patient
from domain.care.plans import scheduling
from domain.care.plans.tables import Appointment, Plan
from domain.care.visits.rules.lifecycles import CALLED_OFF
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.errors import Forbidden, NotFound
from domain.core.lifecycle import Standing
from domain.core.queries import among
from domain.core.transaction import Tx
from domain.dispatch import pool
from domain.dispatch.rules.fitness import Job, Person, Site, Span
from domain.people.routing import holders
from domain.people.tables import Organisation, User


@dataclass(frozen=True)
class Ground:
    """The organisations that have clients or grids."""

    site: Site
    areas: Sequence[Area]
    carers: Mapping[UUID, User]
    # The ids of each organisation's carers.
    reach: Mapping[UUID, frozenset[UUID]]

    def seen_by(self, tx: Tx, area_id: UUID | None = None) -> list[Area]:
        tx.actor.require(*WATCHERS)
        if tx.actor.own_rows_only:
            raise Forbidden("运力按机构统计，您的数据范围须至少包括一个机构")
        areas = [area for area in self.areas if tx.actor.covers(area.org_id) and area_id in (None, area.id)]
        if area_id and not areas:
            raise NotFound("这个网格不存在、已停用，或不在您的数据范围内")
        return areas

    def on_duty(self, balance: Balance, areas: Sequence[Area], skill: str | None = None) -> list[Duty]:
        return [
            duty
            for duty in balance.duties
            if (skill is None or skill in duty.skills)
            and any(duty.person.id in self.reach[area.org_id] and duty.goes_to(area, self.site) for area in areas)
        ]

    def skills_named(self, skills: str) -> str:
        return "、".join(self.site.skills.get(code, code) for code in skills.split("+")) or "不限技能"

    def job(self, job_id: UUID, span: Span, skills: frozenset[str], patient: Patient) -> Job:
        barred, reach = frozenset(patient.barred_staff_ids), self.reach[patient.org_id]
        return Job(job_id, span, None, patient.region_code, skills, patient.carer_gender, barred, reach)

    def area_of(self, patient: Patient) -> Area:
        return area_of(patient.org_id, patient.region_code, self.areas, self.site)


async def ground_of(tx: Tx) -> Ground:
    tx = tx.system
    grids = await tx.all(tx.select(Grid).where(Grid.in_state(Standing.ACTIVE)).order_by(col(Grid.name)))
    serving = await tx.all(select(Patient.org_id).where(Patient.visible_to(tx.actor)).distinct())
    query = tx.select(Organisation).where(among(Organisation.id, {*serving, *(grid.org_id for grid in grids)}))
    organisations = await tx.all(query.order_by(col(Organisation.name)))
    areas, carers, reach = [], dict[UUID, User](), {}
    for organisation in organisations:
        org_id, prefix = organisation.id, f"{organisation.name} · " if len(organisations) > 1 else ""
        own = [Area(g.id, org_id, prefix + g.name, tuple(g.region_codes)) for g in grids if g.org_id == org_id]
        areas += [*own, Area(org_id, org_id, f"{prefix}网格以外" if own else organisation.name)]
        staff = {user.id: user for user in await holders(tx, Role.CARER, org_id)}
        carers |= staff
        reach[org_id] = frozenset(staff)
    return Ground(await pool.site_of(tx), areas, carers, reach)


async def days_ahead(tx: Tx) -> list[date]:
    """From tomorrow. Today is the dispatch desk's."""
    today = await tx.today()
    return [today + DAY * ahead for ahead in range(1, (await tx.site()).capacity.horizon_days + 1)]


async def balances(tx: Tx, ground: Ground, days: Sequence[date]) -> list[Balance]:
    tx, site = tx.system, ground.site
    # From the eve of the first, whose night visits run into it.
    eve, last = days[0] - DAY, days[-1]
    needs = [*await ordered(tx, ground, eve, last), *await _planned(tx, ground, eve, last)]
    needs += await _expected(tx, ground, [eve, *days])
    people, travel = await _people(tx, ground, eve, last), (await tx.site()).capacity.travel_minutes
    return await asyncio.to_thread(lambda: [balance_on(day, needs, people, site, travel) for day in days])


async def ordered(tx: Tx, ground: Ground, first: date, last: date) -> list[Need]:
    return [need for need, _ in await _orders(tx, ground, col(WorkOrder.service_date).between(first, last))]


async def _orders(tx: Tx, ground: Ground, *which: ColumnElement[bool]) -> list[tuple[Need, WorkOrder]]:
    query = select(WorkOrder, Patient).join(Patient, col(Patient.id) == WorkOrder.patient_id)
    query = query.where(WorkOrder.visible_to(tx.system.actor), col(WorkOrder.state).not_in(CALLED_OFF), *which)
    found = []
    for order, patient in await tx.session.exec(query.where(among(Patient.org_id, ground.reach.keys()))):
        job = ground.job(order.id, Span(order.starts_at, order.ends_at), frozenset(order.required_skills), patient)
        found.append((Need(Source.ORDER, order.number, ground.area_of(patient), job, order.carers_needed), order))
    return found


async def _planned(tx: Tx, ground: Ground, first: date, last: date) -> list[Need]:
    appointments = await tx.all(scheduling.unmade(tx).where(col(Appointment.day).between(first, last)))
    query = select(Plan, Patient).join(Patient, col(Patient.id) == Plan.patient_id)
    query = query.where(among(Plan.id, {each.plan_id for each in appointments}))
    plans, needs = {plan.id: (plan, patient) for plan, patient in await tx.session.exec(query)}, []
    for each in appointments:
        plan, patient = plans[each.plan_id]
        assert plan.quote
        slot = plan.quote.slots[each.slot - 1]
        skills = frozenset(skill for item in slot.items for skill in item.skills)
        job = ground.job(plan.id, Span(each.starts_at, each.ends_at), skills, patient)
        needs.append(Need(Source.PLAN, plan.number, ground.area_of(patient), job, slot.carers))
    return needs


async def _expected(tx: Tx, ground: Ground, days: Sequence[date]) -> list[Need]:
    """Imported visits do not say whether a plan made them, so they teach nothing."""
    today, made_here = await tx.today(), ~col(WorkOrder.imported)
    earliest = today - DAY * 7 * (await tx.site()).capacity.history_weeks
    begun = select(col(WorkOrder.org_id), func.min(WorkOrder.service_date)).group_by(col(WorkOrder.org_id))
    since = dict.fromkeys(ground.reach, today)
    for org_id, first in await tx.session.exec(begun.where(WorkOrder.visible_to(tx.actor), made_here)):
        since[org_id] = max(first, earliest)
    lately = col(WorkOrder.service_date).between(earliest, today - DAY)
    extras = await _orders(tx, ground, made_here, lately, col(WorkOrder.slot).is_(None))
    return list(still_to_come([(need, order.created_at) for need, order in extras], since, days, tx.now, ground.site))


async def _people(tx: Tx, ground: Ground, first: date, last: date) -> list[Person]:
    """Without their care orders, which are demand: whoever has one now, another may take it."""
    zone = ground.site.zone
    during = Span(whole_day(first, zone).starts_at, whole_day(last + DAY, zone).ends_at)
    people = await pool.people(tx, list(ground.carers.values()), during)
    booked = {each.job_id for person in people for each in person.bookings}
    care = set(await tx.all(select(WorkOrder.id).where(among(WorkOrder.id, booked))))
    return [replace(one, bookings=[each for each in one.bookings if each.job_id not in care]) for one in people]
