from domain.core.records import Case

CASES: tuple[type[Case], ...] = ()
