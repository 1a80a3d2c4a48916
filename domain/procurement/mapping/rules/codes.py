"""From a contract's words to its codes. A code that a person chose stands until the words that it stands for change."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

from domain.core.actor import Role
from domain.procurement.mapping.rules.lookup import MOST_SUGGESTIONS, Rules, nearest
from domain.procurement.mapping.rules.rows import Goods, Payment, Row, Settlement, Supplier, phrase_key
from domain.procurement.rules.naming import fold
from domain.procurement.rules.terms import Mode, Term, Unit
from domain.tasks.rules import Option

# A contract's fields, named as in JSON. Any may be missing.
Values = dict[str, Any]
Codes = tuple[Any, ...]


@dataclass(frozen=True)
class Slot:
    """A place in a contract for the codes that some of its words stand for."""

    words: ClassVar[tuple[str, ...]]
    codes: ClassVar[tuple[str, ...]]
    # Who fills it when the tables cannot. None if it may stay empty.
    owner: ClassVar[Role | None]

    contract: Values
    line: int | None = None

    @property
    def holder(self) -> Values:
        return self.contract if self.line is None else self.contract["items"][self.line]

    @property
    def printed_as(self) -> str:
        """The field that stands for it on the scan."""
        return self.words[0]

    @property
    def path(self) -> str:
        return self.path_of(self.codes[0])

    def path_of(self, name: str) -> str:
        return name if self.line is None else f"items[{self.line}].{name}"

    @property
    def said(self) -> str:
        return str(self.holder.get(self.words[0]) or "")

    @property
    def wording(self) -> tuple[str, ...]:
        return tuple(fold(str(self.holder.get(name) or "")) for name in self.words)

    @property
    def held(self) -> Codes | None:
        return tuple(map(self.holder.get, self.codes)) if self.holder.get(self.codes[0]) else None

    def hold(self, codes: Codes | None) -> None:
        self.holder.update(zip(self.codes, codes or [None] * len(self.codes), strict=True))

    def answer(self, rules: Rules) -> Codes | None:
        raise NotImplementedError

    def why_empty(self, rules: Rules) -> str:
        raise NotImplementedError

    def suggestions(self, rules: Rules) -> list[Option]:
        return []

    def as_row(self) -> Row | None:
        """The row that would give later contracts the same codes."""
        return None


class SupplierSlot(Slot):
    words, codes, owner = ("supplierName",), ("supplierCode",), Role.PURCHASING

    def answer(self, rules: Rules) -> Codes | None:
        row = rules.suppliers.get(fold(self.said))
        return (row.code,) if row else None

    def why_empty(self, rules: Rules) -> str:
        return f"供应商映射表里没有“{self.said}”"

    def suggestions(self, rules: Rules) -> list[Option]:
        return [Option(value=row.code, label=row.name) for row in nearest(self.said, rules.suppliers)]

    def as_row(self) -> Row:
        return Supplier(name=self.said, code=self.holder["supplierCode"])


class SettlementSlot(Slot):
    words, codes, owner = ("settlementText",), ("settlementCode",), Role.PLANNER

    def answer(self, rules: Rules) -> Codes | None:
        row = rules.settlements.get(phrase_key(self.said))
        return (row.code,) if row else None

    def why_empty(self, rules: Rules) -> str:
        return f"结算方式映射表里没有“{self.said}”"

    def suggestions(self, rules: Rules) -> list[Option]:
        # A site has few settlement methods, so all are offered when none is near.
        rows = nearest(self.said, rules.settlements) or rules.settlements.values()
        return list({row.code: Option(value=row.code, label=row.text) for row in rows}.values())[:8]

    def as_row(self) -> Row:
        return Settlement(text=self.said, code=self.holder["settlementCode"])


class TermSlot(Slot):
    words, codes, owner = ("paymentTermText",), ("paymentMode", "paymentN", "paymentUnit"), Role.PLANNER

    def answer(self, rules: Rules) -> Codes | None:
        term = rules.term_for(self.said)
        return (term.mode, term.n, term.unit) if term else None

    def why_empty(self, rules: Rules) -> str:
        return f"“{self.said}”不在承付模式字典里，按规则也读不出唯一的含义"

    def suggestions(self, rules: Rules) -> list[Option]:
        rows = nearest(self.said, rules.phrases)
        return list({row.mode: Option(value=row.mode, label=f"同“{row.text}”") for row in rows}.values())

    def as_row(self) -> Row:
        mode, n, unit = map(self.holder.get, self.codes)
        return Payment.model_validate({"text": self.said, "mode": mode, "n": n, "unit": unit})


class PaymentCodeSlot(Slot):
    words, codes, owner = TermSlot.codes, ("paymentCode",), Role.PLANNER

    @property
    def printed_as(self) -> str:
        return "paymentTermText"

    def answer(self, rules: Rules) -> Codes | None:
        mode, n, unit = map(self.holder.get, self.words)
        term = Term(Mode(mode), n, unit and Unit(unit)) if mode else None
        code = term and rules.payment_code_for(TermSlot(self.contract).said, term)
        return (code,) if code else None

    def why_empty(self, rules: Rules) -> str:
        return f"承付模式映射表里没有“{Mode(self.said).label}”的编码"

    def as_row(self) -> Row:
        mode, n, unit = map(self.holder.get, self.words)
        return Payment.model_validate({"mode": mode, "n": n, "unit": unit, "code": self.holder["paymentCode"]})


class _LineSlot(Slot):
    def fitting(self, rules: Rules) -> list[Goods]:
        spec, unit, maker = map(self.holder.get, ("spec", "unit", "maker"))
        return rules.goods_for(self.holder.get("name") or "", spec, unit, maker, self.contract.get("supplierCode"))

    def as_row(self) -> Row:
        """For this supplier alone: another may sell another maker's goods under the same words."""
        own = {name: self.holder.get(name) for name in (*GoodsSlot.words, "supplySource")}
        return Goods.model_validate(
            own | {"code": self.holder["goodsCode"], "supplierCode": self.contract["supplierCode"]}
        )


class GoodsSlot(_LineSlot):
    words, codes, owner = ("name", "spec", "unit", "maker"), ("goodsCode",), Role.PURCHASING

    def answer(self, rules: Rules) -> Codes | None:
        codes = {row.code for row in self.fitting(rules)}
        return tuple(codes) if len(codes) == 1 else None

    def why_empty(self, rules: Rules) -> str:
        printed = " ".join(filter(None, map(self.holder.get, self.words)))
        return f"“{printed}”对应多个货品，请按生产厂家选择" if self.fitting(rules) else f"货品映射表里没有“{printed}”"

    def suggestions(self, rules: Rules) -> list[Option]:
        rows = self.fitting(rules) or rules.goods_like(self.said, self.holder.get("spec"))[:MOST_SUGGESTIONS]
        labels = {row.code: " ".join(filter(None, (row.name, row.spec, row.pack, row.unit, row.maker))) for row in rows}
        return [Option(value=code, label=label) for code, label in labels.items()]


class SourceSlot(_LineSlot):
    words, codes, owner = (*GoodsSlot.words, "goodsCode"), ("supplySource",), None

    def answer(self, rules: Rules) -> Codes | None:
        sources = {row.supply_source for row in self.fitting(rules) if row.code == self.holder.get("goodsCode")}
        return tuple(sources) if len(sources) == 1 and None not in sources else None


def slots(values: Values) -> Iterator[Slot]:
    """Each comes after those that its answer depends on."""
    for kind in (SupplierSlot, SettlementSlot, TermSlot, PaymentCodeSlot):
        yield kind(values)
    for line in range(len(values.get("items") or ())):
        yield from (GoodsSlot(values, line), SourceSlot(values, line))


def filled(values: Values, rules: Rules) -> Values:
    values = deepcopy(values)
    for slot in slots(values):
        if not slot.held and (answer := slot.answer(rules)):
            slot.hold(answer)
    return values


def gaps(values: Values, owner: Role | None = None) -> list[Slot]:
    """The slots that must still be filled, by one role or by any."""
    empty = (slot for slot in slots(values) if slot.owner and slot.said and not slot.held)
    return [slot for slot in empty if owner in (None, slot.owner)]


def chosen(values: Values, rules: Rules) -> list[Slot]:
    """The slots whose codes came from a person."""
    return [slot for slot in slots(values) if slot.held and slot.held != slot.answer(rules)]


def remapped(values: Values, old: Rules, new: Rules) -> Values:
    """A person's choice gives way only where the tables have since been given an answer of their own."""
    result = deepcopy(values)
    for before, slot in zip(slots(values), slots(result), strict=True):
        was, now = before.answer(old), slot.answer(new)
        if before.held == was or now not in (None, was) or before.wording != slot.wording:
            slot.hold(now)
    return result


def recoded(before: Values, after: Values, rules: Rules) -> Values:
    """The fields after an edit, in which each code that the person left alone follows its words.

    A line that comes without codes may have moved, and is known by its words.
    """
    after = deepcopy(after)
    earlier = {(type(slot), slot.line): slot for slot in slots(before)}
    choices = {(type(slot), slot.wording): slot.held for slot in chosen(before, rules)}
    for slot in slots(after):
        same_place = earlier.get((type(slot), slot.line))
        if slot.codes[0] in slot.holder and slot.held != (same_place and same_place.held):
            slot.hold(slot.held or slot.answer(rules))
        elif same_place and same_place.wording == slot.wording:
            was_chosen = same_place.held and same_place.held != same_place.answer(rules)
            slot.hold(same_place.held if was_chosen else slot.answer(rules))
        else:
            slot.hold(choices.get((type(slot), slot.wording)) or slot.answer(rules))
    return after


def rows_to_keep(values: Values, rules: Rules, names: set[str]) -> list[Row]:
    """What would spare later contracts the choices made in the named fields and columns."""
    return [row for slot in chosen(values, rules) if slot.codes[0] in names and (row := slot.as_row())]
