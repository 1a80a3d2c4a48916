"""What all of WeCom's interfaces have in common: error codes, encoding, text and uploads."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import httpx

from gateways.calls import Vendor
from gateways.errors import GatewayError, Rejected, Unavailable
from gateways.wecom_cards import printable

Reply = dict[str, Any]

WECOM = Vendor("WECOM", "企业微信")
MAX_TEXT_BYTES = 2048
FILE_BYTES = range(6, 20 * 1024 * 1024 + 1)
CARD_ID_USED = "WECOM_CARD_ID_USED"

_BAD_CREDENTIALS = partial(Rejected, "WECOM_BAD_CREDENTIALS", "企业微信的企业 ID、应用 ID 或密钥不正确")
BAD_RECIPIENT = partial(Rejected, "WECOM_BAD_RECIPIENT", "接收人不是企业微信成员、不在应用的可见范围内或没有接口许可")
NO_SUCH_CUSTOMER = partial(Rejected, "WECOM_NO_SUCH_CUSTOMER", "这个客户或客户群不存在，或不属于负责发送的员工")
_MEDIA_INVALID = partial(Rejected, "WECOM_MEDIA_INVALID", "文件在企业微信中无效或已过期，需要重新上传")
_RATE_LIMITED = partial(Unavailable, "WECOM_RATE_LIMITED", "调用企业微信过于频繁")
_ERRCODES: dict[int, Callable[[], GatewayError]] = {
    -1: partial(Unavailable, "WECOM_BUSY", "企业微信系统繁忙"),
    40001: _BAD_CREDENTIALS,
    40007: _MEDIA_INVALID,
    40013: _BAD_CREDENTIALS,
    40029: partial(Rejected, "WECOM_BAD_CODE", "企业微信的登录凭证已经用过或已过期"),
    40056: _BAD_CREDENTIALS,
    40145: _MEDIA_INVALID,
    41048: NO_SUCH_CUSTOMER,
    41063: partial(Unavailable, "WECOM_DISPATCHING", "企业微信还在派发这个群发任务"),
    42014: partial(Rejected, CARD_ID_USED, "这张卡片已经发送过了"),
    43012: partial(Rejected, "WECOM_NO_CALLBACK", "企业微信应用还没有设置“接收消息”的地址，不能发送带按钮的卡片"),
    45009: _RATE_LIMITED,
    45033: _RATE_LIMITED,
    48002: partial(Rejected, "WECOM_FORBIDDEN", "应用没有这项权限。群发须把它加入“客户联系”的可调用应用"),
    50001: partial(Rejected, "WECOM_DOMAIN_NOT_TRUSTED", "本系统的域名不是企业微信应用的可信域名"),
    60020: partial(Rejected, "WECOM_IP_NOT_TRUSTED", "服务器的出口 IP 不在企业微信应用的可信 IP 名单中"),
    81013: BAD_RECIPIENT,
    93000: partial(Rejected, "WECOM_BAD_ROBOT", "群机器人的 Webhook 地址无效，或机器人已被移出群"),
    93004: partial(Rejected, "WECOM_ROBOT_DISABLED", "群机器人已被停用"),
}


def as_json(message: dict[str, Any]) -> dict[str, Any]:
    """The parts of a request. WeCom wants raw UTF-8."""
    content = json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return {"content": content, "headers": {"Content-Type": "application/json; charset=utf-8"}}


def as_upload(name: str, content: bytes) -> dict[str, Any]:
    if len(content) not in FILE_BYTES:
        raise Rejected("WECOM_FILE_SIZE", "企业微信只接受大于 5 字节且不超过 20 MB 的文件")
    return {"files": {"media": (name, content, "application/octet-stream")}}


def as_text(text: str, most_bytes: int = MAX_TEXT_BYTES) -> dict[str, str]:
    """Long text is shortened here, keeping its last line: WeCom would cut the end, where a message has its link."""
    if not text.strip():
        raise Rejected("WECOM_EMPTY_TEXT", "消息内容为空")
    # WeCom renders `<a href>` and `<@member>`, and documents no escape, so a tag's bracket becomes full-width.
    text = re.sub(r"<(?=[\s/]*[A-Za-z@])", "＜", printable(text))
    encoded = text.encode(errors="replace")
    if len(encoded) > most_bytes:
        last_line = encoded.rstrip().rpartition(b"\n")[2]
        ending = "…".encode() + (b"\n" + last_line if len(last_line) <= most_bytes // 2 else b"")
        text = encoded[: most_bytes - len(ending)].decode(errors="ignore") + ending.decode()
    return {"content": text}


def read(response: httpx.Response, unanswered: type[GatewayError]) -> Reply:
    status = response.status_code
    if status == httpx.codes.TOO_MANY_REQUESTS:
        raise _RATE_LIMITED()
    if not response.is_success:
        kind = unanswered if response.is_server_error else Rejected
        raise kind(f"WECOM_HTTP_{status}", f"企业微信接口返回 HTTP {status}")
    with suppress(ValueError):
        reply = response.json()
        if isinstance(reply, dict) and isinstance(reply.get("errcode"), int):
            return reply
    raise WECOM.unreadable(unanswered)


def accepted(reply: Reply) -> Reply:
    errcode = reply["errcode"]
    if errcode in _ERRCODES:
        raise _ERRCODES[errcode]()
    if errcode:
        raise Rejected(f"WECOM_{errcode}", f"企业微信拒绝了请求（错误码 {errcode}）")
    return reply


def id_in(reply: Reply, name: str, missing: type[GatewayError]) -> str:
    if not reply.get(name):
        raise WECOM.unreadable(missing)
    return str(reply[name])
