"""What becomes of a file that comes in, and what a planner is asked when the file does not say."""

from collections.abc import Sequence
from datetime import date

from domain.core.actor import SYSTEM
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Input, Labelled, Name
from domain.procurement.rules.naming import CONTRACTS, EXAMPLE, FileKind, Parts, parse, parts_of
from domain.tasks.rules import Choice, Form, FormField, Option

TASK_KIND = "procurement.arrival"


class ArrivalState(Labelled):
    RECEIVED = "RECEIVED", "已收到", "active"
    WAITING_USER = "WAITING_USER", "等待计划员", "waiting"
    OPENED_JOB = "OPENED_JOB", "已建单", "good"
    JOINED = "JOINED", "已并入合同", "good"
    REPLACED_SCAN = "REPLACED_SCAN", "已替换扫描件", "good"
    DISCARDED = "DISCARDED", "不入池"


UNSETTLED = (ArrivalState.RECEIVED, ArrivalState.WAITING_USER)

# Most files are settled as they are received, and never need their workflow.
ARRIVAL = Lifecycle(
    "arrival",
    "入池文件",
    [
        Move("create", "收到文件", NEW, ArrivalState.RECEIVED, SYSTEM),
        Move("hold", "暂未入池", UNSETTLED, ArrivalState.RECEIVED, SYSTEM, wakes="held"),
        Move("ask", "请人处理", (ArrivalState.RECEIVED,), ArrivalState.WAITING_USER, SYSTEM, routine=True),
        Move("rename", "更正文件名", UNSETTLED, STAY, SYSTEM),
        Move("open_job", "建单", UNSETTLED, ArrivalState.OPENED_JOB, SYSTEM),
        Move("join", "并入合同", UNSETTLED, ArrivalState.JOINED, SYSTEM),
        Move("replace_scan", "替换扫描件", UNSETTLED, ArrivalState.REPLACED_SCAN, SYSTEM),
        Move("discard", "不入池", UNSETTLED, ArrivalState.DISCARDED, SYSTEM),
    ],
    final=set(ArrivalState) - set(UNSETTLED),
)


class Snag(Labelled):
    """Why a file is not yet part of a job."""

    BAD_NAME = "BAD_NAME", "文件名不规范"
    WRONG_FORMAT = "WRONG_FORMAT", "文件格式与类型不符"
    NO_CONTRACT = "NO_CONTRACT", "还没有找到所属的合同"
    SEVERAL_CONTRACTS = "SEVERAL_CONTRACTS", "可能属于多份合同"
    SAME_NAME = "SAME_NAME", "与已入池的合同同名，内容不同"
    CHANGED_LATE = "CHANGED_LATE", "扫描件有变，但已不能替换"


class Naming(Input):
    day: date
    supplier_name: Name
    planner_name: Name
    kind: FileKind


class Joining(Input):
    job_number: Name


def misfit(kind: FileKind, pictured: bool) -> str | None:
    """Why a file cannot be of this kind. One that has no pages to show is a workbook."""
    if kind in CONTRACTS and not pictured:
        return f"{kind.label}须是 PDF 或图片，这份文件却是 Excel 表格"
    if kind is FileKind.IMPORT_TEMPLATE and pictured:
        return "导入模板须是 Excel 表格，这份文件却是 PDF 或图片"
    return None


def snag_in(name: str, pictured: bool) -> Snag | None:
    named = parse(name)
    if named is None:
        return Snag.BAD_NAME
    return Snag.WRONG_FORMAT if misfit(named.kind, pictured) else None


_RECEIVED = "已受理，请不要重复提交。"
MEND = Choice(action="confirm", label="确认并继续", outcome=f"{_RECEIVED}文件已按新的名称入池。", takes_fields=True)
JOIN = Choice(action="join", label="并入这份合同", outcome=f"{_RECEIVED}文件已并入合同。", takes_fields=True)
KEEP_WAITING = Choice(action="wait", label="继续等待", outcome="合同入池后，文件会自动并入；仍然没有则再来问您。")
SEPARATE = Choice(action="separate", label="是另一份合同", outcome=f"{_RECEIVED}已另建一张流程单。")
ATTACH = Choice(action="attach", label="留作附件", outcome="文件已并入原合同，原流程单照常进行。")
REPLACE = Choice(
    action="replace",
    label="替换原扫描件",
    outcome=f"{_RECEIVED}系统会重新识别。",
    warning="原流程单将按这份文件从头识别，已核对的内容不会保留。确定替换吗？",
)
DISCARD = Choice(
    action="discard",
    label="不入池",
    outcome="这份文件不会再处理。",
    needs_note=True,
    warning="这份文件不会再处理；需要时可以重新放入。确定吗？",
)


def reason_for(snag: Snag, name: str, pictured: bool, numbers: Sequence[str]) -> str:
    """`numbers` are those of the jobs that the file may have to do with."""
    parts, jobs = parts_of(name), "、".join(numbers)
    match snag:
        case Snag.BAD_NAME:
            unknown = "、".join(field.label for field in _name_fields(parts) if not field.value)
            return f"从文件名看不出{unknown}，所以还没有建单。规范的文件名形如 {EXAMPLE}。"
        case Snag.WRONG_FORMAT:
            return f"{parts.kind and misfit(parts.kind, pictured)}。"
        case Snag.NO_CONTRACT:
            return "没有日期、供应商和计划员都与这份文件相同的合同入池。"
        case Snag.SEVERAL_CONTRACTS:
            return f"按文件名，它可能属于 {jobs} 中的任何一份，系统不会替您猜。"
        case Snag.SAME_NAME:
            return f"这份文件与 {jobs} 的扫描件同名，内容却不同。它可能是重新扫描的，也可能是另一份合同。"
        case Snag.CHANGED_LATE:
            return f"{jobs} 的扫描件在入池后有了变化，而这一单已经按原来的内容开始录入，所以没有替换。"


def form_for(snag: Snag, name: str, jobs: Sequence[Option], *, replaceable: bool) -> Form:
    match snag:
        case Snag.BAD_NAME | Snag.WRONG_FORMAT:
            fields = _name_fields(parts_of(name))
            for field in fields:
                if not field.value:
                    field.doubts = ["文件名里没有，请对照文件填写"]
                elif snag is Snag.BAD_NAME or field.name == "kind":
                    field.doubts = ["取自文件名，请核对"]
            return Form(
                asks="请补全这份文件的信息，不必改名重传。",
                expect="合同会马上建单并开始识别；附件和导入模板会并入所属的合同。",
                fields=fields,
                choices=[MEND, DISCARD],
            )
        case Snag.NO_CONTRACT | Snag.SEVERAL_CONTRACTS:
            number = FormField(
                name="jobNumber",
                label="所属合同的流程单号",
                doubts=["形如 CG20260625-0001，可在合同列表里查到"],
                suggestions={"": list(jobs)} if jobs else {},
            )
            return Form(
                asks="请指明它属于哪份合同。",
                expect="文件会马上并入那份合同。",
                fields=[number],
                choices=[JOIN, *([KEEP_WAITING] if snag is Snag.NO_CONTRACT else []), DISCARD],
            )
        case Snag.SAME_NAME:
            asks = "请对照两份文件，说明这一份是什么。"
            choices = [SEPARATE, ATTACH, *([REPLACE] if replaceable else []), DISCARD]
            return Form(asks=asks, expect="在您答复之前，原流程单照常进行。", choices=choices)
        case Snag.CHANGED_LATE:
            asks = "请对照两份文件。如果货品、价格或条款变了，请到原流程单里转人工或终止。"
            return Form(asks=asks, expect="原流程单照常进行。", choices=[ATTACH, SEPARATE, DISCARD])


def _name_fields(parts: Parts) -> list[FormField]:
    kinds = [Option(value=kind, label=kind.label) for kind in FileKind]
    return [
        FormField(name="day", label="日期", kind="date", value=parts.day and parts.day.isoformat()),
        FormField(name="supplierName", label="供应商", value=parts.supplier),
        FormField(name="plannerName", label="计划员", value=parts.planner),
        FormField(name="kind", label="文件类型", kind="choice", value=parts.kind, options=kinds),
    ]
