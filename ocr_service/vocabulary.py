"""The labels, phrases and table headings of `config/contract_labels.toml`, compiled."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from ocr_service.text import Span

_DATA: dict[str, dict[str, list[str]]] = tomllib.loads((files("config") / "contract_labels.toml").read_text("utf-8"))


def _named(section: str) -> str:
    return "|".join(f"(?P<{name}>{'|'.join(map(_expanded, entries))})" for name, entries in _DATA[section].items())


def _expanded(entry: str) -> str:
    return re.sub(r"\{([a-z_]+)\}", lambda name: phrase(name[1]), entry)


@cache
def phrase(name: str) -> str:
    return f"(?:{'|'.join(map(_expanded, _DATA['phrases'][name]))})"


def says(name: str, text: str) -> bool:
    return re.search(phrase(name), text) is not None


def values(name: str, span: Span) -> Iterator[Span]:
    """What the `value` group of each of these phrases finds."""
    for entry in _DATA["phrases"][name]:
        yield from (span.group(match, "value") for match in re.finditer(_expanded(entry), span.text))


def heading_rank(name: str, text: str) -> int:
    """Of two headings for one column, the one with the lower rank is meant."""
    return next(rank for rank, entry in enumerate(_DATA["headings"][name]) if re.match(_expanded(entry), text))


# In a match of any, `lastgroup` names the field. A label may close or bring brackets: 乙方(卖方)(盖章):
_LABEL = rf"(?:{_named('labels')})\)?(?:\t?\([^()\t\n]{{1,8}}\)){{0,2}}"
LABEL = re.compile(rf"{_LABEL}(?:\t?:\t?|为:?\t?|\t|(?<=\.))")
BARE_LABEL = re.compile(rf"{_LABEL}:?")
HEADING = re.compile(rf"(?:{_named('headings')})(?:\([^()\t]{{1,8}}\)|/?万元)?")
