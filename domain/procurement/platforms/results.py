"""What a script left in its `result` output, as the report that a bot of our own protocol would have sent."""

import json
from uuid import UUID

from domain.core.errors import Invalid
from domain.core.validation import parse
from domain.procurement.rules.nodes import BotError, Errand
from domain.procurement.rules.outcomes import ensure_whole
from domain.procurement.rules.protocol import Assignment, Failure, Search, Success

_QUOTED_CHARACTERS = 500


def report_of(
    assignment: Assignment, result: object, mishap: str | None, screenshot_id: UUID | None
) -> Success | Search | Failure:
    """A script that merely ended has proved nothing: without a whole result, the outcome is unknown."""
    if mishap:
        return _unknown(assignment, mishap, screenshot_id)
    try:
        said = _decoded(result) | {"attemptNo": assignment.attempt_no, "screenshotFileId": screenshot_id}
        if said.get("errorCode"):
            return parse(Failure, said)
        if screenshot_id is None:
            raise Invalid("没有截图")
        report = parse(Search, said) if assignment.purpose is Errand.VERIFY else parse(Success, said)
        for document in report.matches if isinstance(report, Search) else [report]:
            ensure_whole(assignment.node_code, document)
    except Invalid as refusal:
        faults = "；".join(f"{field}：{words}" for field, words in refusal.problems[:3]) or refusal.message
        return _unknown(assignment, f"应用运行结束，但结果不能采用（{faults}）。{result or ''}", screenshot_id)
    return report


def _unknown(assignment: Assignment, why: str, screenshot_id: UUID | None) -> Failure:
    return Failure(
        attempt_no=assignment.attempt_no,
        error_code=BotError.OUTCOME_UNKNOWN,
        message=storable(why),
        screenshot_file_id=screenshot_id,
    )


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()[:_QUOTED_CHARACTERS]


def _decoded(result: object) -> dict[str, object]:
    if not result:
        raise Invalid("没有输出参数 result")
    try:
        said = json.loads(result) if isinstance(result, str) else result
    except (ValueError, RecursionError):
        said = None
    # PostgreSQL cannot hold a NUL, so such a report would be refused for ever.
    if not isinstance(said, dict) or "\\u0000" in json.dumps(said):
        raise Invalid("result 不是有效的 JSON 对象")
    return said
