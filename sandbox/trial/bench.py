"""Hands a bot one assignment at a time, and holds what it reports against what the systems hold."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from sandbox.bot.nodes import NODES, typed_for
from sandbox.bot.protocol import ErrorCode, Failed, Found, KeyFields, Matches
from sandbox.records import Document
from sandbox.trial.case import Case
from sandbox.trial.platform import Run, TrialPlatform

T = TypeVar("T", Found, Matches)


class Flunked(Exception):
    """What the bot got wrong."""


class Absent(Flunked):
    """There is no bot to go on with."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Flunked(otherwise)


async def happens(condition: Callable[[], object], seconds: float) -> bool:
    gives_up_at = time.monotonic() + seconds
    while not condition() and time.monotonic() < gives_up_at:  # noqa: ASYNC110 (the state is another thread's)
        await asyncio.sleep(0.05)
    return bool(condition())


@dataclass(frozen=True)
class Bench:
    platform: TrialPlatform
    case: Case
    patience: float

    async def hand(self, run: Run) -> Run:
        self.platform.offer(run)
        if not await happens(lambda: run.claimed, self.patience):
            raise Absent(f"No bot asked for work within {self.patience:g} s.")
        return run

    async def see_out(self, run: Run) -> Run:
        node = run.assignment.node_code
        require(await happens(lambda: run.over, self.patience), f"{node}: no report within {self.patience:g} s.")
        if run.breaches:
            raise Flunked(f"{node}: {run.breaches[0]}.")
        return run

    async def work(self, run: Run) -> Run:
        return await self.see_out(await self.hand(run))

    async def executed(self, node: str, *, submit: bool = False) -> Run:
        """Have the node done, and check the document and the report."""
        await self.case.prepare(node)
        run = await self.work(self.case.run(node, submit=submit))
        await self.made_rightly(run)
        return run

    async def made_rightly(self, run: Run) -> Document:
        node, found = run.assignment.node_code, reported(run, Found)
        document = await self.only_document(node)
        require(document.reference == run.assignment.reference, f"{node}: the reference is not in 外部参考号.")
        held = document.model_dump(mode="json") | document.fields
        for name, value in typed_for(NODES[node], run.assignment.input).items():
            if name not in ("lines", "total_amount"):
                require(held[name] == value, f"{node}: the field {name} holds {held[name]!r}, not {value!r}.")
        whole = document.refused or document.total_amount == run.assignment.input.total_amount
        require(whole, f"{node}: the document's total is {document.total_amount}.")
        read_back(found, document)
        require(found.approval or document.kind != "contract", f"{node}: the report has no approval.")
        require(found.check_passed, f"{node}: checkPassed is false for a document that is right.")
        return document

    async def only_document(self, node: str) -> Document:
        documents = await self.case.documents(node)
        require(len(documents) == 1, f"{node}: the system holds {len(documents)} documents, not one.")
        return documents[0]


def reported(run: Run, shape: type[T]) -> T:
    node, outcome = run.assignment.node_code, run.outcome
    if isinstance(outcome, shape):
        return outcome
    if isinstance(outcome, Failed):
        raise Flunked(f"{node}: it failed with {outcome.error_code}: {outcome.message}")
    raise Flunked(f"{node}: it asked for other work without reporting.")


def failed_with(run: Run, code: ErrorCode) -> None:
    node, outcome = run.assignment.node_code, run.outcome
    said = outcome.error_code if isinstance(outcome, Failed) else "no failure"
    require(said == code, f"{node}: it reported {said}, not {code}.")
    require(run.screenshot, f"{node}: the failure has no screenshot.")


def read_back(found: Found, document: Document) -> None:
    require(found.document_no == document.number, f"It reported {found.document_no}, not {document.number}.")
    held = KeyFields(contract_no=document.contract_no, total_amount=document.total_amount)
    require(found.key_fields == held, f"keyFields are not what {document.number} shows.")
