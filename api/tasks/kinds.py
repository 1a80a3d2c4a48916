"""Maps each kind of task to its line's action."""

from api import care, procurement, statements

KINDS = care.TASK_KINDS | procurement.TASK_KINDS | statements.TASK_KINDS
