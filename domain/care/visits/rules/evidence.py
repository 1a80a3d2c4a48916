"""What must be on record before a visit is finished."""

from domain.care.visits.rules.inputs import Result


def shortfall(result: Result | None, photos: int, *, required: bool, evidence_required: bool) -> str | None:
    """What an item still lacks. A required item may be refused or left undone, with a reason, but not passed over."""
    if required and result is None:
        return "必做项目还没有记录"
    if required and result is Result.SKIPPED:
        return "必做项目不能跳过"
    if evidence_required and result in (Result.COMPLETED, Result.PARTIAL) and not photos:
        return "还缺少照片"
    return None
