"""WeCom's template cards. None has both a picture and buttons, so under a picture the buttons become its menu."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# The lengths that WeCom advises, in characters, and the lists that it allows.
_TITLE, _STATUS, _TEXT, _LABEL, _VALUE, _BUTTON = 36, 44, 160, 5, 30, 10
_FACTS, _BUTTONS, _MENU = 6, 6, 3
_OPEN = "查看详情"


@dataclass(frozen=True)
class Card:
    title: str
    url: str
    status: str = ""
    text: str = ""
    facts: Sequence[tuple[str, str]] = ()
    picture_url: str | None = None
    # Labels, and the keys that a tap sends back. Only a card with an id may have them, and can be updated.
    buttons: Sequence[tuple[str, str]] = ()
    id: str | None = None

    def as_sent(self) -> dict[str, Any]:
        return self.as_updated() | ({"task_id": self.id} if self.buttons else {})

    def as_updated(self) -> dict[str, Any]:
        link = {"type": 1, "url": self.url}
        taps = [{"text": _clipped(label, _BUTTON), "key": key} for label, key in self.buttons]
        facts = [(label, value) for label, value in self.facts if value][:_FACTS]
        card: dict[str, Any] = {
            "main_title": {"title": _clipped(self.title, _TITLE), "desc": _clipped(self.status, _STATUS)},
            "horizontal_content_list": [
                {"keyname": _clipped(label, _LABEL), "value": _clipped(value, _VALUE)} for label, value in facts
            ],
            "card_action": link,
        }
        text, jumps = _clipped(self.text, _TEXT), [link | {"title": _OPEN}]
        if self.picture_url:
            card |= {"card_type": "news_notice", "card_image": {"url": self.picture_url, "aspect_ratio": 1.6}}
            card |= {"vertical_content_list": [{"title": "说明", "desc": text}] if text else [], "jump_list": jumps}
            return card | ({"action_menu": {"action_list": taps[:_MENU]}} if taps else {})
        if taps:
            buttons = [link | {"text": _OPEN, "style": 1}, *(tap | {"style": 2} for tap in taps)]
            return card | {"card_type": "button_interaction", "sub_title_text": text, "button_list": buttons[:_BUTTONS]}
        return card | {"card_type": "text_notice", "sub_title_text": text, "jump_list": jumps}


def printable(text: str) -> str:
    """JSON would write a control character as a \\u escape, which WeCom may refuse."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text)


def _clipped(text: str, length: int) -> str:
    return printable(text if len(text) <= length else f"{text[: length - 1]}…")
