"""What the end of an attempt does to its job. The caller holds the job's lock, and has the platform's rights."""

from collections.abc import Sequence
from datetime import timedelta

from domain.core.transaction import Tx
from domain.core.working_time import after_working
from domain.procurement.rules import forms
from domain.procurement.rules import outcomes as rules
from domain.procurement.rules.nodes import ApprovalState, AttemptState, BotError, Errand, Node
from domain.procurement.rules.protocol import Approval, Document
from domain.procurement.tables import Attempt, Job
from domain.tasks.chasing import withdraw_tasks


async def reported(tx: Tx, job: Job, attempt: Attempt, document: Document) -> None:
    """A document counts only if it is the contract's."""
    assert job.contract
    note_document(attempt, document)
    why = rules.disagreement(job.contract, job.node, attempt.rows, document)
    if (known := job.documents.get(job.node)) not in (None, document.document_no):
        why = f"回报的是单据 {document.document_no}，本单的是 {known}"
    if why:
        await failed(tx, job, attempt, BotError.CHECK_FAILED, why)
        return
    await _close(tx, attempt, "complete")
    if job.needs_amending and attempt.purpose is Errand.VERIFY:
        async with tx.act(Job, job.id, "auto_retry", f"查到 {document.document_no}，还要按修改后的值更新"):
            settle(job)
            job.documents = job.documents | {job.node: document.document_no}
    elif job.node is Node.CONTRACT_ENTRY and document.approval:
        await _approval(tx, job, attempt, document.document_no, document.approval)
    elif job.node is Node.REBATE_LINES and document.import_result:
        await _imported(tx, job, attempt, rules.batch_of(document.document_no, attempt.rows, document.import_result))
    else:
        async with tx.act(Job, job.id, "complete", f"{job.node.label}：{document.document_no}"):
            settle(job)
            job.documents = job.documents | {job.node: document.document_no}


async def searched(tx: Tx, job: Job, search: Attempt, matches: Sequence[Document]) -> None:
    write = await tx.get(Attempt, job.in_doubt[job.node])
    late = write.document_no if write.state is AttemptState.EXPIRED else None
    if len(matches) > 1 or (matches and late not in (None, matches[0].document_no)):
        numbers = [match.document_no for match in matches]
        numbers += [late] if late and late not in numbers else []
        await failed(tx, job, search, BotError.SEVERAL_MATCHES, f"查到的单号：{'、'.join(numbers)}")
    elif matches:
        await reported(tx, job, search, matches[0])
    elif late:
        search.document_no = late
        await failed(tx, job, search, BotError.LATE_NUMBER, f"补报的单号是 {late}")
    else:
        await _found_nothing(tx, job, search, write)


async def failed(
    tx: Tx, job: Job, attempt: Attempt, error: BotError, message: str, *, may_have_written: bool = False
) -> None:
    """A write that may have happened is searched for. Otherwise the error decides who tries again."""
    timing = (await tx.site()).procurement
    ending = {BotError.NO_REPORT: "expire", BotError.NEVER_STARTED: "lapse"}.get(error, "fail")
    await _close(tx, attempt, ending, error, message)
    found = error in rules.FOUND_BY_SEARCHING
    unknown = attempt.creates and may_have_written and not found
    async with tx.act(Job, job.id, "verify" if unknown else "fail", f"{job.node.label}：{error.label}"):
        job.attempt_id, job.deadline, job.trouble = None, None, error
        if unknown or (attempt.creates and found):
            job.in_doubt = job.in_doubt | {job.node: attempt.id}
        if error is BotError.WRONG_PASSWORD:
            # Its account is paused, and ops have that one task. The node queues again meanwhile.
            job.deadline = tx.now
            return
        job.failures += 1
        if not unknown and rules.retries_itself(error, job.failures, timing.retries):
            job.deadline = tx.now + timedelta(minutes=0 if error is BotError.NEVER_STARTED else timing.retry_minutes)


async def recall(tx: Tx, job: Job, why: str) -> None:
    """Take back the open attempt, unless it is writing. Its bot's next call is refused."""
    if job.attempt_id is None or (attempt := await tx.get(Attempt, job.attempt_id)).is_writing:
        return
    await _close(tx, attempt, "recall", message=why)
    async with tx.act(Job, job.id, "recall", why):
        job.attempt_id = job.deadline = None
        await withdraw_tasks(tx, job, why, forms.NO_BOT)


def settle(job: Job) -> None:
    """Nothing holds the current node up any longer."""
    job.attempt_id, job.deadline, job.trouble, job.failures = None, None, None, 0
    job.in_doubt = {node: write for node, write in job.in_doubt.items() if node is not job.node}


def note_document(attempt: Attempt, document: Document) -> None:
    attempt.document_no = document.document_no
    attempt.key_fields = document.key_fields.model_dump(mode="json", by_alias=True)


async def _found_nothing(tx: Tx, job: Job, search: Attempt, write: Attempt) -> None:
    """That proves something only if the writer had stopped before the search began."""
    assert search.started_at
    await _close(tx, search, "complete", message="没有查到单据")
    error = write.error or BotError.OUTCOME_UNKNOWN
    if write.stopped_at is None:
        async with tx.act(Job, job.id, "fail", BotError.MAY_BE_RUNNING.label):
            job.attempt_id, job.deadline, job.trouble = None, None, BotError.MAY_BE_RUNNING
    elif write.stopped_at > search.started_at:
        async with tx.act(Job, job.id, "verify", "先前的机器人在查证期间才停止，再查一次"):
            job.attempt_id = job.deadline = None
    else:
        failures = job.failures
        # With no failure counted, a person has asked for this node to run again.
        again = not failures or rules.retries_itself(error, failures, (await tx.site()).procurement.retries)
        async with tx.act(Job, job.id, "auto_retry" if again else "fail", f"{job.node.label}：查证没有生成单据"):
            settle(job)
            job.failures, job.trouble = failures, None if again else error


async def _approval(tx: Tx, job: Job, attempt: Attempt, number: str, approval: Approval) -> None:
    site, state = await tx.site(), approval.state
    is_news = state is not job.approval_state or attempt.purpose is not Errand.POLL_APPROVAL
    waiting = "await_approval" if is_news else "poll"
    action = {ApprovalState.APPROVED: "complete", ApprovalState.REJECTED: "fail"}.get(state, waiting)
    note = "，".join(filter(None, (f"{job.node.label}：{number}", state.label, approval.reason)))
    async with tx.act(Job, job.id, action, note):
        settle(job)
        job.documents = job.documents | {job.node: number}
        job.approval_state, job.needs_amending = state, False
        if is_news:
            job.approval_due = None
            await withdraw_tasks(tx, job, f"合同系统的状态已是“{state.label}”", forms.APPROVAL)
        if state is ApprovalState.APPROVED:
            job.approved_at = await tx.moment(approval.approved_at or tx.now)
        elif state is ApprovalState.REJECTED:
            job.trouble, job.rejection_reason = BotError.APPROVAL_REJECTED, approval.reason
        else:
            patience = timedelta(minutes=site.procurement.approval_patience_minutes)
            due = tx.now if state is ApprovalState.DRAFT else after_working(tx.now, patience, site.calendar)
            job.approval_due = job.approval_due or due
            job.deadline = tx.now + timedelta(minutes=site.procurement.approval_poll_minutes)


async def _imported(tx: Tx, job: Job, attempt: Attempt, batch: rules.Batch) -> None:
    note = f"{job.node.label}：{batch.document_no}，导入 {len(batch.imported)} 行，失败 {len(batch.failed)} 行"
    async with tx.act(Job, job.id, "fail" if batch.failed else "complete", note):
        settle(job)
        job.batches = [*job.batches, batch]
        if batch.failed:
            job.trouble = attempt.error = BotError.ROWS_REJECTED
            attempt.message = "；".join(f"第 {each.row} 行：{each.reason}" for each in batch.failed)
        else:
            job.documents = job.documents | {job.node: batch.document_no}


async def _close(
    tx: Tx, attempt: Attempt, action: str, error: BotError | None = None, message: str | None = None
) -> None:
    async with tx.act(Attempt, attempt.id, action):
        attempt.ended_at, attempt.error, attempt.message = tx.now, error, message
        attempt.stopped_at = None if action == "expire" else tx.now
