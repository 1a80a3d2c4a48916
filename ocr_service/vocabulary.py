"""The labels, phrases and table headings of `config/contract_labels.toml`, compiled."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

from ocr_service.text import Span

_DATA: dict[str, dict[str, list[str]]] = tomllib.loads((files("config") / "contract_labels.toml").read_text("utf-8"))


def _named(section: str) -> str:
    return "|".join(f"(?P<{name}>{'|'.join(entries)})" for name, entries in _DATA[section].items())


def phrase(name: str) -> str:
    return f"(?:{'|'.join(_DATA['phrases'][name])})"


def values(name: str, span: Span) -> Iterator[Span]:
    """What the `value` group of each of these phrases finds."""
    for entry in _DATA["phrases"][name]:
        yield from (span.group(match, "value") for match in re.finditer(entry, span.text))


# In a match of either, `lastgroup` names the field. A label may close or bring brackets: 乙方(卖方)(盖章):
LABEL = re.compile(rf"(?:{_named('labels')})\)?(?:\([^()\t\n]{{1,8}}\))?(?:\t?:\t?|为:?|\t)")
HEADING = re.compile(rf"(?:{_named('headings')})(?:\([^()]{{1,6}}\))?")
