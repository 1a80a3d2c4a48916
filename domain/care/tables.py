from domain.care.visits.tables import WorkOrder
from domain.core.records import Case

CASES: tuple[type[Case], ...] = (WorkOrder,)
