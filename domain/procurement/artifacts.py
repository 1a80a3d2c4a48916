"""The files that belong to a job."""

from domain.core.records import Case

CASES: tuple[type[Case], ...] = ()
