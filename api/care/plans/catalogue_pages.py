"""Master data: service items and prices."""

from fastapi import Response

from api.care.plans.catalogue import OfItem
from api.care.staff_pages import naming
from api.dependencies import Paged, Words
from api.pages import Render, page_router
from api.versions import Columns, versions_of
from domain.care.catalogue import queries
from domain.care.catalogue.rules import EDITORS, PRICE_SETTERS
from domain.core.money import grouped
from domain.core.queries import page_of
from domain.dispatch import terms
from domain.dispatch.tables import Skill
from domain.people.tables import Organisation

router = page_router("/console/care/master")

_OF_PRICE: Columns = {"starts_on": "生效日", "price_fen": ("单价", grouped), "pair_price_fen": ("双人价", grouped)}


@router.get("/items")
async def item_list(render: Render, paging: Paged, words: Words = "") -> Response:
    tx = render.tx
    page = await page_of(tx, queries.items(tx, words), paging, default="code,asc")
    skills = naming(await terms.names(tx, Skill), "不限")
    shown: Columns = {
        "name": "名称",
        "standard_minutes": "标准时长",
        "evidence_required": "须拍照",
        "skills": ("技能", skills),
        "description": "说明",
    }
    return await render(
        "care/catalogue/items.html",
        page=page,
        prices=await queries.prices_on(tx, [item.id for item in page.items], tx.actor.org_id, await tx.today()),
        skills=skills,
        skill_options=await terms.options(tx, Skill, (skill for item in page.items for skill in item.skills)),
        versions=await versions_of(tx, page.items, shown),
        may_edit=tx.actor.has(*EDITORS),
    )


@router.get("/prices")
async def price_list(render: Render, paging: Paged, item_id: OfItem = None) -> Response:
    tx, today = render.tx, await render.tx.today()
    page = await page_of(tx, queries.price_rules(tx, item_id), paging, default="startsOn,desc")
    items = {item.id: item.name for item in await queries.every_item(tx)}
    current = [await queries.prices_on(tx, items, org_id, today) for org_id in {rule.org_id for rule in page.items}]
    return await render(
        "care/catalogue/prices.html",
        page=page,
        items=items,
        today=today,
        current={rule.id for prices in current for rule in prices.values()},
        organisations={each.id: each.name for each in await tx.all(tx.system.select(Organisation))},
        own_organisations={each.id: each.name for each in await tx.all(tx.select(Organisation))},
        versions=await versions_of(tx, page.items, _OF_PRICE),
        may_edit=tx.actor.has(*PRICE_SETTERS),
    )
