"""Template cards: what WeCom accepts, and the one-time codes with which a card is updated."""

import json
import re
import secrets
import time
from typing import Any

from sandbox.books import Books
from sandbox.wecom.replies import Refusal

CODE_SECONDS = 72 * 3600
_LONGEST = {"horizontal_content_list": 6, "vertical_content_list": 4, "jump_list": 3, "button_list": 6}
_ONLY_ON = {
    "button_list": {"button_interaction"},
    "card_image": {"news_notice"},
    "vertical_content_list": {"news_notice"},
    "jump_list": {"text_notice", "news_notice"},
    "sub_title_text": {"text_notice", "button_interaction"},
}

Card = dict[str, Any]


class Cards:
    def __init__(self, books: Books) -> None:
        self._books = books

    def admit(self, corp_id: str, card: Card) -> None:
        if not is_interactive(card):
            return
        if not self._books.find("callbacks", corp_id=corp_id):
            raise Refusal(43012, "require agent with callback url")
        task_id = str(card.get("task_id", ""))
        if not re.fullmatch(r"[A-Za-z0-9_@-]{1,128}", task_id) or self._books.find(
            "cards", corp_id=corp_id, task_id=task_id
        ):
            raise Refusal(42014, "taskid has existed or empty or exceed max len")

    def keep(self, corp_id: str, msgid: str, member: str, card: Card) -> None:
        body = json.dumps(card)
        self._books.put("cards", msgid=msgid, member=member, corp_id=corp_id, task_id=card.get("task_id"), body=body)

    def new_code(self, corp_id: str, msgid: str) -> str:
        code = secrets.token_urlsafe(24)
        self._books.put("response_codes", code=code, corp_id=corp_id, msgid=msgid, issued_at=time.time())
        return code

    def update(self, corp_id: str, code: str, members: list[str], card: Card) -> None:
        check(card)
        issued = self._books.find("response_codes", corp_id=corp_id, code=code)
        if not issued or issued[0]["issued_at"] + CODE_SECONDS <= time.time():
            raise Refusal(60140, "invalid response_code")
        self._books.sql("delete from response_codes where code = ?", code)
        for member in members:
            which = (issued[0]["msgid"], member.lower())
            self._books.sql("update cards set body = ? where msgid = ? and member = ?", json.dumps(card), *which)
            self._books.sql("update messages set text = ? where msgid = ? and member = ?", words_of(card), *which)


def check(card: Card) -> None:
    kind, title, link = card.get("card_type"), _at(card, "main_title", "title"), _at(card, "card_action", "url")
    complete = {
        "text_notice": link and (title or card.get("sub_title_text")),
        "news_notice": link and title and _at(card, "card_image", "url"),
        "button_interaction": title and card.get("button_list"),
    }
    keys = [tap["key"] for tap in taps_on(card)]
    if (
        not complete.get(str(kind))
        or any(len(card.get(name, ())) > longest for name, longest in _LONGEST.items())
        or any(name in card and kind not in kinds for name, kinds in _ONLY_ON.items())
        or ("action_menu" in card and not 1 <= len(_at(card, "action_menu", "action_list") or ()) <= 3)
        or len(set(keys)) < len(keys)
    ):
        raise Refusal(40058, "invalid template_card")


def is_interactive(card: Card) -> bool:
    return "button_list" in card or "action_menu" in card


def taps_on(card: Card) -> list[dict[str, str]]:
    """The buttons and menu entries that call back."""
    entries = [*card.get("button_list", ()), *(_at(card, "action_menu", "action_list") or ())]
    return [entry for entry in entries if "key" in entry]


def words_of(card: Card) -> str:
    """All that a member reads on a card, and where it leads."""
    lines = [_at(card, "main_title", "title"), _at(card, "main_title", "desc"), card.get("sub_title_text")]
    lines += [entry.get("desc") for entry in card.get("vertical_content_list", ())]
    lines += [f"{entry['keyname']}：{entry.get('value', '')}" for entry in card.get("horizontal_content_list", ())]
    return "\n".join(filter(None, [*lines, _at(card, "card_action", "url")]))


def _at(card: Card, part: str, name: str) -> Any:
    return card.get(part, {}).get(name)
