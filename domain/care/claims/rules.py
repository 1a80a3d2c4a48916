from uuid import UUID

from pydantic import Field, field_validator

from domain.care.settlements.rules.inputs import BriefReason
from domain.care.settlements.rules.lifecycles import FINANCE
from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Input, Labelled, Month


class ClaimState(Labelled):
    PREPARED = "PREPARED", "待报送", "waiting"
    SUBMITTED = "SUBMITTED", "待拨付", "active"
    SETTLED = "SETTLED", "已结清", "good"
    VOID = "VOID", "已作废"


class LineState(Labelled):
    CLAIMED = "CLAIMED", "已申报"
    AGAIN = "AGAIN", "拒付，下次再报", "waiting"
    WRITTEN_OFF = "WRITTEN_OFF", "拒付，机构承担", "bad"
    PASSED_ON = "PASSED_ON", "拒付，转为自付", "bad"
    WITHDRAWN = "WITHDRAWN", "已撤回"


REFUSED = (LineState.AGAIN, LineState.WRITTEN_OFF, LineState.PASSED_ON)

_C = ClaimState
_OPEN = (_C.PREPARED, _C.SUBMITTED)
CLAIM = Lifecycle(
    "insurance_claim",
    "长护险申报",
    [
        Move("create", "生成", NEW, _C.PREPARED, FINANCE, wakes="prepared"),
        Move("submit", "已报送", (_C.PREPARED,), _C.SUBMITTED, FINANCE, wakes="submitted"),
        Move("refuse", "登记拒付", (_C.SUBMITTED, _C.SETTLED), STAY, {Role.FINANCE}, wakes="lines_refused"),
        Move("withdraw", "撤回已退款的明细", (*_OPEN, _C.SETTLED), STAY, SYSTEM, wakes="lines_withdrawn"),
        Move("void", "作废", _OPEN, _C.VOID, {Role.FINANCE}, wakes="voided"),
        Move("expire", "超时", _OPEN, STAY, SYSTEM),
        Move("extend", "继续等待", _OPEN, STAY, SYSTEM),
        Move("clear", "结清", _OPEN, _C.SETTLED, SYSTEM),
        Move("reopen", "重新待拨付", (_C.SETTLED,), _C.SUBMITTED, SYSTEM),
    ],
    final=(_C.SETTLED, _C.VOID),
)


class NewClaim(Input):
    policy_id: UUID
    month: Month


class RefusedLines(Input):
    line_ids: list[UUID] = Field(min_length=1, max_length=5000)
    outcome: LineState = Field(description="`AGAIN`, `WRITTEN_OFF` or `PASSED_ON`.")
    reason: BriefReason

    @field_validator("outcome")
    @classmethod
    def _is_a_refusal(cls, outcome: LineState) -> LineState:
        if outcome not in REFUSED:
            raise ValueError("不是可选的值")
        return outcome
