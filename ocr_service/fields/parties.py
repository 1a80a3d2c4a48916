"""Works out which of the parties is the supplier."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ocr_service import vocabulary
from ocr_service.fields.labels import Entry
from ocr_service.layout import Line, middle, without
from ocr_service.text import Span
from ocr_service.vocabulary import BARE_LABEL, phrase, says

_NAME = rf"[^,;:。\t\n]{{2,40}}{phrase('organisation')}"
_ROLE = rf"(?:{phrase('seller')}|{phrase('buyer')}|{phrase('lettered')})"
_DEFINED = rf"(?:{phrase('alias')}|\({_ROLE}\))"


@dataclass(frozen=True)
class Party:
    name: Span
    called: str  # the words around the name that give its role or its letter
    signed: bool
    cut_short: bool = False  # more words follow what looks like the name's end

    @property
    def letter(self) -> str | None:
        return letter[0] if (letter := re.search(phrase("lettered"), self.called)) else None


def find_parties(entries: Sequence[Entry], lines: Sequence[Line], flow: Span) -> tuple[list[Party], list[Party]]:
    """Each mention of the supplier, and of the parties whose role it does not state."""
    parties = [*_labelled(entries, lines), *_defined(flow)]
    words = [party.called for party in parties] + re.findall(rf"{_ROLE}\t?\({_ROLE}\)", flow.text)

    def letters(role: str) -> set[str]:
        return {letter for each in words if says(role, each) for letter in re.findall(phrase("lettered"), each)}

    buyers, sellers = letters("buyer"), letters("seller") or {span.text for span in vocabulary.values("sale", flow)}
    if not sellers and len(buyers) == 1 and {party.letter for party in parties} - {None} == {"甲方", "乙方"}:
        sellers = {"甲方", "乙方"} - buyers
    suppliers = [party for party in parties if says("seller", party.called) or party.letter in sellers]
    unknown = [party for party in parties if party.letter and party.letter not in buyers]
    return _legible(suppliers), _legible(unknown)


def _legible(parties: Sequence[Party]) -> list[Party]:
    """The name by the signature lies under a seal, so it counts only when there is no other."""
    return [party for party in parties if not party.signed] or list(parties)


def _labelled(entries: Sequence[Entry], lines: Sequence[Line]) -> Iterator[Party]:
    for entry in entries:
        if entry.name not in ("party", "party_name"):
            continue
        value = without(r"^\(\w{1,4}\)", entry.value)  # (盖章)
        before, *_ = re.split(_DEFINED, value.text)
        if name := re.match(_NAME, before):
            defined = re.match(_DEFINED, value.text[name.end() :])
            called = entry.label.text if entry.name == "party" else _heading_of(entry.label, lines)
            signed = entry.name == "party_name" or says("signature", entry.label.text + entry.value.text[: -len(value)])
            cut_short = before[name.end() : name.end() + 1].isalpha()
            yield Party(value.group(name), called + (defined[0] if defined else ""), signed, cut_short)


def _defined(flow: Span) -> Iterator[Party]:
    """A name that starts its line, with the role after it."""
    for match in re.finditer(rf"(?<![^\t\n])(?P<name>{_NAME})\t?(?P<called>{_DEFINED})", flow.text):
        yield Party(flow.group(match, "name"), match["called"], signed=False)


def _heading_of(label: Span, lines: Sequence[Line]) -> str:
    """In a block of signatures, the role that stands left of 单位名称, perhaps downwards, or heads its column."""

    def is_role(cell: Span) -> bool:
        return (match := BARE_LABEL.fullmatch(cell.text)) is not None and match.lastgroup == "party"

    at, x = next(at for at, line in enumerate(lines) if label.box in line.span.boxes), label.glyphs[0].x
    to_the_left = [cell for cell in lines[at].cells if cell.glyphs[-1].x < x]
    if to_the_left and is_role(to_the_left[-1]):
        return to_the_left[-1].text
    near = (run for line in lines[max(at - 2, 0) : at + 9] for run in line.runs if run.box.page == label.box.page)
    beside = (run for run in near if 0 < x - middle(run) < 3 * label.box.height)
    downwards = Span.join(run for run in beside if re.fullmatch("[一-鿿]{1,3}", run.text))
    if downwards and is_role(downwards):
        return downwards.text
    for line in reversed(lines[max(at - 3, 0) : at]):
        if any(map(is_role, line.cells)):
            # A heading is set over its column's start or middle, so it is the first that is not left of the label.
            heading = next((cell for cell in line.cells if middle(cell) > x - line.height), Span())
            starts = [cell.glyphs[0].x for cell in lines[at].cells if ":" in cell.text]
            return heading.text if is_role(heading) and not any(x < s < middle(heading) for s in starts) else ""
    return ""
