"""The dictionaries of regions and skills."""

from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Read, Write
from api.envelope import Envelope, Receipt, ok
from api.master import add_switches
from domain.dispatch import terms
from domain.dispatch.rules.roster import Entry, NewRegion, Renaming
from domain.dispatch.tables import Region, Skill

router = APIRouter(prefix="/api/hss/master", tags=["home care: staff"])


class TermView(Receipt):
    code: str
    name: str


class RegionView(TermView):
    # Codes, from the outermost region down to this one.
    path: list[str]


@router.get("/regions")
async def list_regions(tx: Read) -> Envelope[list[RegionView]]:
    """Each comes before those within it."""
    return ok([RegionView.model_validate(region) for region in await terms.listed(tx, Region)])


@router.post("/regions")
async def add_region(body: NewRegion, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, terms.add_region, body)


@router.post("/regions/starter")
async def add_starter_regions(write: Write) -> Envelope[terms.Added]:
    """Meizhou and its districts, as examples. Codes that are there already are left alone."""
    return await write(terms.Added, terms.add_starter_regions)


@router.put("/regions/{region_id}")
async def rename_region(region_id: UUID, body: Renaming, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, terms.rename, Region, region_id, body.name)


add_switches(router, "/regions/{region_id}", Region, switch=terms.switch)


@router.get("/skills")
async def list_skills(tx: Read) -> Envelope[list[TermView]]:
    return ok([TermView.model_validate(skill) for skill in await terms.listed(tx, Skill)])


@router.post("/skills")
async def add_skill(body: Entry, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, terms.add_skill, body)


@router.post("/skills/starter")
async def add_starter_skills(write: Write) -> Envelope[terms.Added]:
    """Codes that are there already are left alone."""
    return await write(terms.Added, terms.add_starter_skills)


@router.put("/skills/{skill_id}")
async def rename_skill(skill_id: UUID, body: Renaming, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, terms.rename, Skill, skill_id, body.name)


add_switches(router, "/skills/{skill_id}", Skill, switch=terms.switch)
