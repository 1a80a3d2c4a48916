"""What each node needs of a bot, and the lifecycles of platforms, paused accounts and runs."""

import unicodedata
from collections.abc import Iterable
from datetime import timedelta
from typing import Self

from pydantic import Field, model_validator

from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move, Standing, register
from domain.core.values import Input, Labelled, Name
from domain.procurement.rules.nodes import Node
from domain.tasks.rules import Choice

KEEPERS = frozenset({Role.ADMIN, Role.OPS})
# A bot that is waiting for work asks at least every 30 seconds.
SILENT_AFTER = timedelta(minutes=2)
# Yingdao does not say how long it remembers a start's key, so a start is repeated only soon after the first.
REPEAT_START_WITHIN = timedelta(minutes=10)

PAUSED_ACCOUNT = "procurement.paused_account"
RESUME = Choice(action="resume", label="密码已改好，恢复账号", outcome="账号已恢复，排队的节点马上继续。")


class Capability(Labelled):
    WEB_UI = "web_ui", "操作网页"
    DESKTOP_UI = "desktop_ui", "操作桌面程序"
    FILE_UPLOAD = "file_upload", "上传和下载文件"
    EXCEL_TEMPLATE = "excel_template", "导入 Excel 模板"
    HTTP_CALLBACK = "http_callback", "回报结果和证据"


_ON_THE_WEB = [Capability.WEB_UI, Capability.HTTP_CALLBACK]
_ON_THE_DESKTOP = [Capability.DESKTOP_UI, Capability.HTTP_CALLBACK]
NEEDS = {
    Node.CONTRACT_ENTRY: _ON_THE_WEB,
    Node.REBATE_HEADER: _ON_THE_WEB,
    Node.REBATE_LINES: [*_ON_THE_WEB, Capability.FILE_UPLOAD, Capability.EXCEL_TEMPLATE],
    Node.REBATE_CHECK: _ON_THE_WEB,
    Node.M5_ORDER: _ON_THE_DESKTOP,
    Node.M5_RECEIPT: _ON_THE_DESKTOP,
}


def tag(text: str | None) -> str | None:
    """A platform's code or a capability, however a routing table or a bot spelt it."""
    return unicodedata.normalize("NFKC", text or "").strip().lower() or None


def tags(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(tag, texts))))


def in_words(needs: Iterable[str]) -> str:
    labels = {capability.value: capability.label for capability in Capability}
    return "、".join(labels.get(need, need) for need in needs)


def lacking(needs: Iterable[str], capabilities: list[str] | None) -> list[str]:
    """Whoever declares nothing is taken to be able to do everything."""
    return [] if capabilities is None else [need for need in needs if need not in capabilities]


PLATFORM = register("platform", "执行平台", KEEPERS, wakes="edited")

SWITCH = Lifecycle("platform_switch", "执行平台", [Move("create", "改派", NEW, Standing.ACTIVE, SYSTEM)])


class PauseState(Labelled):
    PAUSED = "PAUSED", "已暂停", "bad"
    RESUMED = "RESUMED", "已恢复", "good"


PAUSE = Lifecycle(
    "account_pause",
    "机器人账号",
    [
        Move("create", "暂停", NEW, PauseState.PAUSED, SYSTEM, wakes="paused"),
        Move("join", "又一个机器人报告密码错误", (PauseState.PAUSED,), STAY, SYSTEM),
        Move("resume", "恢复", (PauseState.PAUSED,), PauseState.RESUMED, KEEPERS | SYSTEM, wakes="resumed"),
    ],
    final=(PauseState.RESUMED,),
)


class RunState(Labelled):
    STARTING = "STARTING", "启动中", "waiting"
    RUNNING = "RUNNING", "运行中", "active"
    STOPPING = "STOPPING", "停止中", "waiting"
    ENDED = "ENDED", "已结束"
    NOT_STARTED = "NOT_STARTED", "未能启动", "bad"
    LOST = "LOST", "状态不明", "bad"


_STARTING, _ON_THE_PLATFORM = (RunState.STARTING,), (RunState.RUNNING, RunState.STOPPING)
RUN = Lifecycle(
    "platform_run",
    "平台任务",
    [
        Move("create", "领取节点", NEW, RunState.STARTING, SYSTEM, wakes="taken"),
        Move("call", "请求启动", _STARTING, STAY, SYSTEM),
        Move("undo_call", "平台没有受理", _STARTING, STAY, SYSTEM),
        Move("begin", "平台已受理", _STARTING, RunState.RUNNING, SYSTEM),
        Move("abandon", "放弃启动", _STARTING, RunState.NOT_STARTED, SYSTEM),
        Move("stop", "请求停止", (RunState.RUNNING,), RunState.STOPPING, SYSTEM),
        Move("end", "运行结束", _ON_THE_PLATFORM, RunState.ENDED, SYSTEM),
        Move("lose", "放弃跟踪", _STARTING + _ON_THE_PLATFORM, RunState.LOST, SYSTEM),
    ],
    final=(RunState.ENDED, RunState.NOT_STARTED, RunState.LOST),
)


class YingdaoLink(Input):
    """Where a platform's nodes run in Yingdao."""

    access_key_id: Name
    app_uuid: Name
    account_name: Name | None = None
    group_uuid: Name | None = None
    robots: int = Field(default=1, ge=1, le=50, description="How many jobs may be open at once.")
    poll_seconds: float = Field(default=30, ge=0.2, le=600)

    @model_validator(mode="after")
    def _names_its_robots(self) -> Self:
        if (self.account_name is None) == (self.group_uuid is None):
            raise ValueError("机器人账号和机器人分组须填写一项，且只填一项")
        return self
