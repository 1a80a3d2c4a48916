from typing import Any

Reply = dict[str, Any]


class Refusal(Exception):
    def __init__(self, errcode: int, errmsg: str, **more: str) -> None:
        self.reply = {"errcode": errcode, "errmsg": errmsg, **more}
