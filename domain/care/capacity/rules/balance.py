"""One day's demand against its supply. Every figure is a sum of `Line`s, so a figure and its rows cannot disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from domain.care.capacity.rules.demand import Area, Need, Source
from domain.care.capacity.rules.sharing import share
from domain.care.capacity.rules.supply import Duty, duties_on, takers
from domain.care.dates import whole_day
from domain.dispatch.rules.fitness import Person, Site

# Time is shared in whole seconds, since an expected visit is a fraction of one.
_SECONDS = 60


@dataclass(frozen=True)
class Line:
    need: Need
    minutes: float
    takers: frozenset[UUID]
    # The minutes that fall to it, by carer.
    shares: Mapping[UUID, float]

    @property
    def supply(self) -> float:
        return sum(self.shares.values())

    @property
    def short(self) -> float:
        return max(self.minutes - self.supply, 0)


@dataclass(frozen=True)
class Figures:
    """In minutes. A surplus in one line never offsets a shortfall in another."""

    lines: Sequence[Line]

    def of(self, source: Source) -> int:
        return round(sum(line.minutes for line in self.lines if line.need.source is source))

    @property
    def demand(self) -> int:
        return round(sum(line.minutes for line in self.lines))

    @property
    def supply(self) -> int:
        return round(sum(line.supply for line in self.lines))

    @property
    def short(self) -> int:
        return round(sum(line.short for line in self.lines))

    @property
    def sums(self) -> dict[str, int]:
        sources = {"ordered": Source.ORDER, "planned": Source.PLAN, "extra": Source.EXTRA}
        return {name: self.of(each) for name, each in sources.items()} | {"supply": self.supply, "short": self.short}

    def share_of(self, carer_id: UUID) -> int:
        return round(sum(line.shares.get(carer_id, 0) for line in self.lines))

    def cells(self) -> dict[tuple[Area, str], "Figures"]:
        """By area and set of skills."""
        grouped = defaultdict(list)
        for line in self.lines:
            grouped[line.need.area, line.need.skills].append(line)
        return {key: Figures(grouped[key]) for key in sorted(grouped, key=lambda key: (key[0].name, key[1]))}


@dataclass(frozen=True)
class Balance:
    day: date
    lines: Sequence[Line]
    duties: Sequence[Duty]

    def within(self, areas: Iterable[Area], skills: str | None = None) -> Figures:
        ids = {area.id for area in areas}
        return Figures([each for each in self.lines if each.need.area.id in ids and skills in (None, each.need.skills)])


def balance_on(day: date, needs: Iterable[Need], people: Sequence[Person], site: Site, travel: int) -> Balance:
    hours, duties = whole_day(day, site.zone), duties_on(day, people, site)
    needs = sorted((need for need in needs if need.job.span.overlaps(hours)), key=lambda n: (n.job.span, n.number))
    rows = [
        (need, max(round(need.minutes_on(hours, travel) * _SECONDS), 1), able)
        for need, able in zip(needs, takers(needs, duties, site), strict=True)
    ]
    wants: Counter[frozenset[UUID]] = Counter()
    visits: dict[frozenset[UUID], float] = defaultdict(float)
    for need, seconds, able in rows:
        wants[able] += seconds
        visits[able] += need.carers * need.likelihood

    def time_of(duty: Duty) -> int:
        """The daily limit counts visits, so it is turned into time at the mean length of those that they may take."""
        open_to = [able for able in wants if duty.person.id in able]
        if not open_to:
            return 0
        mean = sum(wants[able] for able in open_to) / sum(visits[able] for able in open_to)
        # The way to the first visit is made before the shift.
        return min((duty.free_minutes + travel) * _SECONDS, round(duty.most_visits * mean))

    shares = share(wants, {duty.person.id: time_of(duty) for duty in duties})
    lines = []
    for need, seconds, able in rows:
        part = seconds / wants[able] / _SECONDS
        lines.append(Line(need, seconds / _SECONDS, able, {who: got * part for who, got in shares[able].items()}))
    return Balance(day, lines, duties)
