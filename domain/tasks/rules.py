"""A task's lifecycle, and the form that it puts to a person."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal
from uuid import UUID

from domain.core.actor import STAFF, SYSTEM, Role
from domain.core.errors import Forbidden, Invalid
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Input, Labelled, Note, Shape


class TaskState(Labelled):
    OPEN = "OPEN", "待处理", "waiting"
    CLAIMED = "CLAIMED", "处理中", "active"
    DONE = "DONE", "已处理", "good"
    CANCELLED = "CANCELLED", "已撤销"


WAITING = (TaskState.OPEN, TaskState.CLAIMED)

# The table lets any member of staff try: which of them may act depends on the task's own role, which is a guard.
TASK = Lifecycle(
    "task",
    "待办",
    [
        Move("create", "发起", NEW, TaskState.OPEN, SYSTEM),
        Move("claim", "认领", (TaskState.OPEN,), TaskState.CLAIMED, STAFF),
        Move("release", "退回", (TaskState.CLAIMED,), TaskState.OPEN, STAFF | SYSTEM),
        Move("reassign", "转交", WAITING, TaskState.CLAIMED, STAFF),
        Move("submit", "提交", WAITING, TaskState.DONE, STAFF, wakes="task_submitted"),
        Move("reroute", "重新分派", WAITING, STAY, SYSTEM),
        Move("remind", "催办", WAITING, STAY, SYSTEM),
        Move("escalate", "升级", WAITING, STAY, SYSTEM),
        Move("cancel", "撤销", WAITING, TaskState.CANCELLED, SYSTEM, wakes="task_cancelled"),
    ],
    final=(TaskState.DONE, TaskState.CANCELLED),
)


class Fact(Shape):
    label: str
    value: str
    # A key fact goes into the task's message too, and on the page the others are folded behind it.
    key: bool = False


def facts(pairs: Iterable[tuple[str, str | None]]) -> list[Fact]:
    return [Fact(label=label, value=value) for label, value in pairs if value]


class Option(Shape):
    value: str
    label: str


class Picture(Shape):
    file_id: UUID
    page: int = 1
    label: str | None = None
    # The key picture stands beside the facts, and its thumbnail goes into the message.
    key: bool = False


class Crop(Shape):
    """A part of a page: left, top, right and bottom as fractions of it."""

    file_id: UUID
    page: int
    box: tuple[float, float, float, float]


class Column(Shape):
    name: str
    label: str
    kind: Literal["text", "number"] = "text"
    locked: bool = False


class FormField(Shape):
    name: str
    label: str
    kind: Literal["text", "number", "date", "choice", "lines", "tick", "voucher"] = "text"
    value: str | list[dict[str, str | None]] | None = None
    # Why a person must look at this field. A field with none is there in case it needs correcting too.
    doubts: list[str] = []
    options: list[Option] = []
    columns: list[Column] = []
    # For lines: the cells in doubt, such as "3.quantity".
    doubtful_cells: list[str] = []
    # Shown for context, and refused if it comes back changed.
    locked: bool = False
    # These three are keyed by cell, or by "" for the field itself.
    originals: dict[str, str] = {}  # as first read
    suggestions: dict[str, list[Option]] = {}  # never chosen for the person
    crops: dict[str, Crop] = {}

    @property
    def has_fixed_rows(self) -> bool:
        """Adding or removing a row would change its locked cells."""
        return self.locked or any(column.locked for column in self.columns)


class Choice(Shape):
    """One of the buttons under a task."""

    action: str
    label: str
    # What happens next, shown as the receipt.
    outcome: str
    takes_fields: bool = False
    # Fields that only this choice takes. They are asked for once it is pressed.
    own_fields: list[str] = []
    needs_note: bool = False
    warning: str | None = None

    @property
    def has_own_questions(self) -> bool:
        return bool(self.own_fields) or (self.needs_note and not self.takes_fields)

    @property
    def resumes(self) -> bool:
        """Whether the form's `expect` holds after this choice. One that stops the work warns, and wants a reason."""
        return not (self.warning and self.needs_note)


class Form(Shape):
    # What is wanted of the person, and what happens next and how long that takes.
    asks: str = ""
    expect: str = ""
    facts: list[Fact] = []
    pictures: list[Picture] = []
    fields: list[FormField] = []
    # The fields usually need no change, so they start folded away.
    folded: bool = False
    choices: list[Choice]
    # The roles to which the task can be passed.
    other_roles: list[Role] = []

    @property
    def shared_fields(self) -> list[FormField]:
        """Those that are not one choice's own."""
        own = {name for choice in self.choices for name in choice.own_fields}
        return [field for field in self.fields if field.name not in own]

    def without_editing(self) -> "Form":
        """For someone who shares a task with the role whose fields these are."""
        return self.model_copy(update={"fields": [], "choices": [c for c in self.choices if not c.takes_fields]})


class Submission(Input):
    action: str
    submit_token: UUID
    fields: dict[str, Any] = {}
    note: Note | None = None


def choice_for(form: Form, submission: Submission) -> Choice:
    """The button that was pressed, once it is clear that the submission stays within the form."""
    choice = next((choice for choice in form.choices if choice.action == submission.action), None)
    if choice is None:
        raise Invalid.field("action", "这条待办不支持这个操作")
    if not {field.name for field in form.fields}.issuperset(submission.fields):
        raise Forbidden("提交的内容含有这条待办不允许修改的字段")
    for field in form.fields:
        if field.name in submission.fields and not _keeps_locks(field, submission.fields[field.name]):
            raise Forbidden(f"“{field.label}”含有您的角色不允许修改的内容")
    if choice.needs_note and not submission.note:
        raise Invalid.field("note", "请填写原因")
    return choice


def values_of(form: Form, choice: Choice, given: Mapping[str, Any]) -> dict[str, Any]:
    """The value of each field that the choice takes: what the person gave, or else what the form showed them."""
    taken = (choice.own_fields or [field.name for field in form.shared_fields]) if choice.takes_fields else []
    return {field.name: given.get(field.name, field.value) for field in form.fields if field.name in taken}


def _keeps_locks(field: FormField, given: object) -> bool:
    if field.locked:
        return (given or None) == (field.value or None)
    locked = [column.name for column in field.columns if column.locked]
    if not locked:
        return True
    if not isinstance(given, list) or not all(isinstance(row, dict) for row in given):
        return False
    shown = field.value if isinstance(field.value, list) else []
    before, after = ([[row.get(name) or None for name in locked] for row in rows] for rows in (shown, given))
    return after == before
