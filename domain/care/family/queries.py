from collections.abc import Sequence
from functools import cache
from uuid import UUID

from sqlalchemy import bindparam
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.family.rules import Right
from domain.care.family.tables import Relative
from domain.core.actor import Role
from domain.core.errors import Forbidden, NotFound
from domain.core.queries import kept
from domain.core.transaction import Tx
from domain.people.rules import UserState
from domain.people.tables import User

_TIES = kept(Relative, "user_id").where(Relative.holds(None)).order_by(col(Relative.created_at))


async def require_right(tx: Tx, patient_id: UUID, right: Right) -> Relative | None:
    """Refuses a relative who lacks the right. Staff pass, with None: their lifecycles say what they may do."""
    if not tx.actor.has(Role.FAMILY):
        return None
    relative = next((each for each in await my_ties(tx) if each.patient_id == patient_id), None)
    if relative is None:
        raise NotFound("服务对象不存在，或不在您的数据范围内")
    if right not in relative.rights:
        raise Forbidden(f"您没有为这位家人{right.label}的权限。如有需要，请联系服务机构")
    return relative


async def has_right(tx: Tx, patient_id: UUID, right: Right) -> bool:
    """Whether a page should offer it to the caller."""
    return any(tie.patient_id == patient_id and right in tie.rights for tie in await my_ties(tx))


async def my_ties(tx: Tx) -> Sequence[Relative]:
    return await tx.run(_TIES, user_id=tx.actor.id)


async def relatives_of(tx: Tx, *patient_ids: UUID, right: Right | None = None) -> Sequence[Relative]:
    """For clients whom the caller has been allowed to read."""
    query = tx.system.select(Relative).where(col(Relative.patient_id).in_(patient_ids), Relative.holds(right))
    return await tx.all(query.order_by(col(Relative.created_at)))


async def family_of(tx: Tx, patient_id: UUID, right: Right | None = Right.VIEW) -> Sequence[User]:
    """The relatives with this right who can still sign in."""
    return await tx.run(_family(right), patient_id=patient_id)


@cache
def _family(right: Right | None) -> SelectOfScalar[User]:
    ids = select(Relative.user_id).where(col(Relative.patient_id) == bindparam("patient_id"), Relative.holds(right))
    return kept(User).where(col(User.id).in_(ids), User.in_state(UserState.ACTIVE))
