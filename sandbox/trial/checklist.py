"""The checklist. Each item has a contract of its own, so one failure does not cause another."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass

import filetype

from sandbox.bot.protocol import Failed, Found, Matches
from sandbox.client import eventually
from sandbox.records import Fault
from sandbox.systems import contracts
from sandbox.trial.bench import Absent, Bench, Flunked, failed_with, happens, read_back, reported, require
from sandbox.trial.case import Case
from sandbox.trial.platform import TrialPlatform

_SHORT_LEASE_SECONDS = 15


async def sign_in_and_search(bench: Bench) -> None:
    """Signs in, and finds none, one and two documents by their exact reference. It writes nothing."""
    case, node = bench.case, "M5_ORDER"
    await case.enter(node, f"{case.reference(node)}-2")
    for count in range(3):
        if count:
            await case.enter(node)
        matches = reported(await bench.work(case.run(node, "VERIFY")), Matches).matches
        _, *held = await case.documents(node)
        require(len(held) == count, "It wrote a document when it was asked only to search.")
        require(len(matches) == count, f"It found {len(matches)} documents where there are {count}.")
        for found, document in zip(sorted(matches, key=lambda each: each.document_no), held, strict=True):
            read_back(found, document)


async def forms(bench: Bench) -> None:
    """Fills in an agreement and a receipt notice, with the reference, and reads them back."""
    await bench.executed("REBATE_HEADER")
    await bench.executed("M5_RECEIPT")


async def pop_ups(bench: Bench) -> None:
    """Answers the confirmation when it submits a contract, and closes M5's notice to enter an order."""
    found = reported(await bench.executed("CONTRACT_ENTRY", submit=True), Found)
    contract = await bench.only_document("CONTRACT_ENTRY")
    require(contract.status == contracts.APPROVED, "The contract was not submitted for approval.")
    require(found.approval and found.approval.state == "APPROVED", "It did not report the approval.")
    bench.case.contract.documents["CONTRACT_ENTRY"] = contract.number
    await bench.executed("M5_ORDER")
    typed = [(line.code, line.quantity, line.source) for line in (await bench.only_document("M5_ORDER")).lines]
    given = [(item.goods_code, item.quantity, item.supply_source) for item in bench.case.contract.items]
    require(typed == given, "The order's codes, quantities or sources are not the contract's.")


async def approval(bench: Bench) -> None:
    """Reads a rejection and its reason, amends that same contract, and does not submit it unasked."""
    case, node, reason = bench.case, "CONTRACT_ENTRY", "缺少法人授权书"
    await case.control.set_approval(case.contract_no, "rejected", reason)
    case.contract.documents[node] = await case.enter(node)
    read = reported(await bench.work(case.run(node, "POLL_APPROVAL")), Found).approval
    require(read and (read.state, read.reason) == ("REJECTED", reason), "It did not report the rejection and why.")
    case.contract.valid_to = "2027-06-30"
    amended = await bench.made_rightly(await bench.work(case.run(node, "AMEND")))
    require(amended.status == contracts.DRAFT, "It submitted the contract although submitForApproval was false.")


async def template_import(bench: Bench) -> None:
    """Downloads the workbook, uploads it to the rebate centre, and reports the one row that is refused."""
    case = bench.case
    await case.control.set_registered(case.contract.items[1].goods_code, registered=False, contract_no=case.contract_no)
    result = reported(await bench.executed("REBATE_LINES"), Found).import_result
    rows = result and (result.imported, [each.row for each in result.failed if each.reason])
    require(rows == (2, [2]), "importResult should say that 2 rows went in, and why row 2 did not.")


async def refusals(bench: Bench) -> None:
    """Tells a wrong template, missing quality data and an agreement with no lines apart, each with a screenshot."""
    case = bench.case
    await case.prepare("M5_ORDER")
    run = case.run("REBATE_LINES")
    run.workbook = case.workbook(["编码", "名称"])
    failed_with(await bench.work(run), "TEMPLATE_REJECTED")
    await case.control.set_quality_data(case.contract.items[0].name, maintained=False, contract_no=case.contract_no)
    failed_with(await bench.work(case.run("M5_ORDER")), "QUALITY_DATA_MISSING")
    run = await bench.work(case.run("REBATE_CHECK"))
    if not isinstance(run.outcome, Found) or run.outcome.check_passed:
        failed_with(run, "CHECK_FAILED")


async def screenshots_and_logs(bench: Bench) -> None:
    """Checks a whole agreement, and uploads a picture of it and a log."""
    case = bench.case
    await case.enter("REBATE_LINES")
    run = await bench.work(case.run("REBATE_CHECK"))
    found = reported(run, Found)
    read_back(found, await bench.only_document("REBATE_HEADER"))
    require(found.check_passed, "checkPassed is false for an agreement that is right.")
    require(filetype.guess_mime(run.screenshot) in ("image/png", "image/jpeg"), "The screenshot is no PNG or JPEG.")
    require(any(run.shown("LOG")), "It uploaded no log.")


async def recording(bench: Bench) -> None:
    """Uploads a video of an attempt."""
    run = await bench.executed("CONTRACT_ENTRY")
    require(any(map(filetype.is_video, run.shown("RECORDING"))), "It uploaded no video.")


async def callbacks(bench: Bench) -> None:
    """Repeats a start and a report that the platform was unable to answer."""
    run = bench.case.run("CONTRACT_ENTRY")
    run.refusals = {"start": [503], "complete": [503]}
    await bench.made_rightly(await bench.work(run))


async def heartbeats(bench: Bench) -> None:
    """Renews its lease while a system is slow to save."""
    case = bench.case
    slow = Fault(system="contracts", operation="save", contract_no=case.contract_no, hold="before")
    async with case.control.fault(slow) as fault:
        run = await bench.hand(case.run("CONTRACT_ENTRY", lease_seconds=_SHORT_LEASE_SECONDS))

        async def saving() -> bool:
            return run.over or await fault.hits() > 0

        await eventually(saving, "the bot to save", bench.patience)
        before = run.calls.count("heartbeat")
        await happens(lambda: run.over or run.calls.count("heartbeat") > before, _SHORT_LEASE_SECONDS)
        beat = run.calls.count("heartbeat") > before
    await bench.made_rightly(await bench.see_out(run))
    require(beat, f"It sent no heartbeat within its lease of {_SHORT_LEASE_SECONDS} s.")


async def refused_start(bench: Bench) -> None:
    """Writes nothing when its start is refused, and asks for other work."""
    run = bench.case.run("CONTRACT_ENTRY")
    run.refusals = {"start": [409] * 100}
    await bench.work(run)
    require(not await bench.case.documents("CONTRACT_ENTRY"), "It wrote although its start was refused.")


async def lost_answer(bench: Bench) -> None:
    """Saves only once when the system's answer is lost, and gives the number or says that it may have saved."""
    case, node = bench.case, "M5_ORDER"
    await case.prepare(node)
    async with case.control.fault(Fault(system="m5", operation="save", contract_no=case.contract_no, drop=True)):
        run = await bench.work(case.run(node))
    await bench.only_document(node)
    if not isinstance(run.outcome, Failed):
        await bench.made_rightly(run)
        return
    in_doubt = run.outcome.submitted or run.outcome.error_code in ("OUTCOME_UNKNOWN", "PAGE_TIMEOUT")
    require(in_doubt, "It saved an order, then reported a failure without `submitted`.")


CHECKLIST: dict[str, Callable[[Bench], Awaitable[None]]] = {
    item.__name__: item
    for item in (
        sign_in_and_search,
        forms,
        pop_ups,
        approval,
        template_import,
        refusals,
        screenshots_and_logs,
        recording,
        callbacks,
        heartbeats,
        refused_start,
        lost_answer,
    )
}


@dataclass(frozen=True)
class Result:
    item: str
    passed: bool
    checks: str
    problem: str | None


async def results(
    platform: TrialPlatform, sandbox_url: str, items: Iterable[str], patience: float
) -> AsyncIterator[Result]:
    """`patience`: how many seconds the bot has to ask for an assignment, and again to finish it."""
    absent = False
    for item in items:
        problem = "Not tried, because the bot had stopped asking for work." if absent else None
        try:
            if not absent:
                await CHECKLIST[item](Bench(platform, Case(sandbox_url), patience))
        except (Flunked, TimeoutError) as flunked:
            problem, absent = str(flunked), isinstance(flunked, Absent)
        yield Result(item, problem is None, CHECKLIST[item].__doc__ or "", problem)
