"""Console pages about how a site is organised."""

from fastapi import Response

from api.dependencies import Paged, Read
from api.pages import Render, page_router
from api.people.settings_form import SECTION_TITLES, settings_in
from api.versions import versions_of
from domain.core.actor import STAFF, Role
from domain.core.errors import NotFound
from domain.core.queries import page_of
from domain.people import queries, routing, structure, tenants
from domain.people.rules import STAFF_ROLES, Scope
from domain.people.tables import RoleRoute

router = page_router("/console")


@router.get("/organisations")
async def organisations(render: Render, tx: Read) -> Response:
    may_add = Scope.ORG_TREE in await structure.grantable_scopes(tx)
    tree, people = await queries.organisation_tree(tx), await tx.all(queries.colleagues_in_scope(tx))
    versions = await versions_of(tx, tree, {"name": "名称"})
    return await render("people/organisations.html", tree=tree, people=people, may_add=may_add, versions=versions)


@router.get("/roles")
async def roles(render: Render, tx: Read) -> Response:
    tx.actor.require(Role.ADMIN)
    routes = {role: RoleRoute(role=role) for role in STAFF_ROLES}
    routes |= {route.role: route for route in await tx.all(tx.system.select(RoleRoute))}
    return await render("people/roles.html", routes=routes, people=await tx.all(routing.active_staff(tx)))


@router.get("/rota")
async def rota(render: Render, tx: Read, paging: Paged) -> Response:
    tx.actor.require(*STAFF)
    page = await page_of(tx, queries.coming_shifts(tx), paging, default="startsAt,asc")
    on_rota = await routing.users_with(tx, [shift.user_id for shift in page.items])
    return await render(
        "people/rota.html",
        page=page,
        on_rota={user.id: user for user in on_rota},
        people=await tx.all(queries.colleagues_in_scope(tx)),
        staff_roles=STAFF_ROLES,
    )


@router.get("/settings")
async def settings(render: Render, tx: Read, section: str = "") -> Response:
    tx.actor.require(Role.ADMIN)
    if section and section not in SECTION_TITLES:
        raise NotFound("没有这组设置")
    tenant, installation = await tx.tenant(), render.services.settings
    return await render(
        "people/settings.html",
        tenant=tenant,
        section=section,
        titles=SECTION_TITLES,
        settings=settings_in(tenant.settings, section) if section else [],
        has_secret=tenants.WECOM_SECRET in tenant.secrets,
        takes_callbacks=tenants.takes_wecom_callbacks(tenant),
        has_wecom=tenants.has_wecom(tenant),
        base_url=installation.base_url,
        intake_folder=installation.intake_folder / tenant.code,
    )
