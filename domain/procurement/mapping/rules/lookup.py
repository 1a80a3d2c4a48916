"""One version of the tables, and the answers that it gives. A near match is only ever a suggestion."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from rapidfuzz import fuzz, process

from domain.core.actor import Role
from domain.procurement.mapping.rules.rows import (
    Goods,
    NumberRule,
    Payment,
    PlatformRule,
    RoleRule,
    Row,
    Settlement,
    Supplier,
    phrase_key,
    strength_key,
)
from domain.procurement.rules import terms
from domain.procurement.rules.naming import fold
from domain.procurement.rules.nodes import ERROR_OWNERS, BotError, Node
from domain.procurement.rules.terms import Term

T = TypeVar("T")

MOST_SUGGESTIONS = 3
_LEAST_LIKENESS = 60


class Rules:
    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.suppliers: dict[str, Supplier] = {}
        self.goods: dict[str, list[Goods]] = defaultdict(list)
        self.settlements: dict[str, Settlement] = {}
        self.phrases: dict[str, Payment] = {}
        self.payment_codes: dict[Term, str | None] = {}
        self.number_formats: list[str] = []
        self.roles: dict[tuple[Node | None, BotError | None], Role] = {}
        self.platforms: dict[Node | None, str] = {}
        for row in rows:
            match row:
                case Supplier():
                    self.suppliers[row.key] = row
                case Goods():
                    self.goods[fold(row.name)].append(row)
                case Settlement():
                    self.settlements[row.key] = row
                case Payment(text=None):
                    self.payment_codes[row.term] = row.code
                case Payment():
                    self.phrases[row.key] = row
                case NumberRule():
                    self.number_formats.append(row.pattern)
                case RoleRule():
                    self.roles[row.node, row.error] = row.role
                case PlatformRule():
                    self.platforms[row.node] = row.platform

    def role_for(self, node: Node, error: BotError | None) -> Role:
        """The row for this node and error, then for the error, then for the node; failing those, the default."""
        for key in ((node, error), (None, error), (node, None)):
            if key in self.roles:
                return self.roles[key]
        return ERROR_OWNERS.get(error, Role.OPS) if error else Role.OPS

    def platform_for(self, node: Node | None) -> str | None:
        """The platform that a node is tied to or, for None, the one that new jobs get."""
        return self.platforms.get(node)

    def goods_for(
        self, name: str, spec: str | None, unit: str | None, maker: str | None, supplier_code: str | None
    ) -> list[Goods]:
        """The rows that fit a line. Those that name its maker, and then its supplier, go before those that do not."""
        fitting = [
            row
            for row in self.goods.get(fold(name), ())
            if strength_key(row.spec, row.pack) == strength_key(spec)
            and _agree(row.unit, unit)
            and _agree(row.maker, maker)
            and (not row.supplier_code or fold(row.supplier_code) == fold(supplier_code or ""))
        ]
        fitting = [row for row in fitting if maker and row.maker] or fitting
        return [row for row in fitting if row.supplier_code] or fitting

    def goods_like(self, name: str, spec: str | None) -> list[Goods]:
        def unlikeness(row: Goods) -> tuple[float, float]:
            strengths = strength_key(row.spec, row.pack), strength_key(spec)
            return -fuzz.ratio(fold(row.name), fold(name)), -fuzz.ratio(*strengths)

        return sorted((row for rows in nearest(name, self.goods) for row in rows), key=unlikeness)

    def term_for(self, phrase: str) -> Term | None:
        listed = self.phrases.get(phrase_key(phrase))
        return listed.term if listed else terms.parse(phrase)

    def payment_code_for(self, phrase: str, term: Term) -> str | None:
        """A site that has given no mode a code of its own uses the modes' names."""
        listed = self.phrases.get(phrase_key(phrase))
        if listed and listed.code and listed.term == term:
            return listed.code
        if not self.payment_codes:
            return term.mode.value
        return self.payment_codes.get(term) or self.payment_codes.get(Term(term.mode))


def nearest(words: str, known: Mapping[str, T]) -> list[T]:
    found = process.extract(
        fold(words), known.keys(), scorer=fuzz.WRatio, limit=MOST_SUGGESTIONS, score_cutoff=_LEAST_LIKENESS
    )
    return [known[key] for key, _, _ in found]


def _agree(listed: str | None, printed: str | None) -> bool:
    return not (listed and printed) or fold(listed) == fold(printed)
