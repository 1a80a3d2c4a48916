from typing import Annotated

from pydantic import Field

from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, Lifecycle, Move
from domain.core.values import Day, Input, Labelled, Name


class ConsentKind(Labelled):
    GPS = "GPS", "上门时记录位置"
    PHOTO = "PHOTO", "拍摄现场照片"
    HEALTH = "HEALTH", "采集和使用健康信息"
    AUDIO_VIDEO = "AUDIO_VIDEO", "录音录像"


class ConsentState(Labelled):
    GRANTED = "GRANTED", "已授权", "good"
    REVOKED = "REVOKED", "已撤回", "bad"
    EXPIRED = "EXPIRED", "已过期", "waiting"


class DataKind(Labelled):
    PERSONAL = "PERSONAL", "电话与住址"
    HEALTH = "HEALTH", "健康信息"
    FINANCIAL = "FINANCIAL", "费用"


class AccessKind(Labelled):
    VIEW = "VIEW", "查看"
    DOWNLOAD = "DOWNLOAD", "下载"
    EXPORT = "EXPORT", "导出"


# Staff record what they were told. An assessor does so only for a client whom they are assessing.
RECORDERS = frozenset({Role.RECEPTIONIST, Role.DISPATCHER, Role.ASSESSOR, Role.FAMILY})
AUDITORS = frozenset({Role.SUPERVISOR, Role.ADMIN})
_GRANTED = (ConsentState.GRANTED,)

CONSENT = Lifecycle(
    "consent",
    "授权",
    [
        Move("create", "授权", NEW, ConsentState.GRANTED, SYSTEM),
        Move("withdraw", "撤回", _GRANTED, ConsentState.REVOKED, SYSTEM),
        Move("replace", "重新授权", _GRANTED, ConsentState.EXPIRED, SYSTEM),
    ],
    final=(ConsentState.REVOKED, ConsentState.EXPIRED),
)


class Withdrawal(Input):
    kind: ConsentKind


class Permission(Input):
    kinds: Annotated[list[ConsentKind], Field(min_length=1, max_length=len(ConsentKind))]
    # Who consented, where staff record it for them.
    given_by: Name | None = None
    # The last day on which it holds. Without one, it holds until it is withdrawn.
    valid_until: Day | None = None
