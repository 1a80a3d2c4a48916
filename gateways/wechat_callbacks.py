"""What WeChat sends to an official account's server. In safe mode it is sealed as WeCom's callbacks are."""

from typing import NamedTuple

_FAILURES = {"failed:user block": "对方拒收了公众号的消息"}


class Receipt(NamedTuple):
    msgid: str
    openid: str
    failure: str | None


def receipt_in(event: dict[str, str]) -> Receipt | None:
    """None for anything else that WeChat reports, such as a follower's own message."""
    if event.get("Event") != "TEMPLATESENDJOBFINISH":
        return None
    status = event.get("Status", "")
    failure = None if status == "success" else _FAILURES.get(status, "微信没能送达这条消息")
    return Receipt(event.get("MsgID", ""), event.get("FromUserName", ""), failure)
