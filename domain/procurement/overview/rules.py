"""Where a job's time went, worked out from its moves, and how its fields changed since they were read."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic.alias_generators import to_camel

from domain.procurement.rules.nodes import JOB, JobState, Node

_WITH_PEOPLE = (JobState.WAITING_USER, JobState.FAILED_MANUAL, JobState.AWAITING_APPROVAL)


class Moved(NamedTuple):
    at: datetime
    state: JobState
    # None if the job stayed at its node.
    node: Node | None


@dataclass
class Stay:
    """All the time that a job spent at one node, to which it may have come back."""

    started_at: datetime
    ended_at: datetime | None = None
    seconds: float = 0
    seconds_with_people: float = 0


def stays(moves: Sequence[Moved], now: datetime) -> dict[Node, Stay]:
    """`moves` are one job's, in order."""
    found: dict[Node, Stay] = {}
    node = Node.INTAKE
    for move, until in zip(moves, [*(move.at for move in moves[1:]), now], strict=False):
        if move.node and move.node is not node and node in found:
            found[node].ended_at = found[node].ended_at or move.at
        node = move.node or node
        stay = found.setdefault(node, Stay(move.at))
        if move.state is JobState.SUCCESS or move.state in JOB.final:
            stay.ended_at = stay.ended_at or move.at
            continue
        # A move's time is taken before it waits for the job's lock, so two may be a moment out of order.
        seconds = max((until - move.at).total_seconds(), 0)
        stay.ended_at = None
        stay.seconds += seconds
        stay.seconds_with_people += seconds if move.state in _WITH_PEOPLE else 0
    return found


def percentile(values: Iterable[float], share: float) -> float:
    """By nearest rank, so it is a time that some contract really took."""
    ordered = sorted(values)
    return ordered[math.ceil(share * len(ordered)) - 1]


def in_words(seconds: float) -> str:
    units = ((86400, "天"), (3600, "小时"), (60, "分钟"), (1, "秒"))
    whole = round(seconds)
    for (size, name), (smaller, smaller_name) in pairwise(units):
        if whole >= size:
            rest = whole % size // smaller
            return f"{whole // size} {name}" + (f" {rest} {smaller_name}" if rest else "")
    return f"{whole} 秒" if whole else "不到 1 秒"


class Read(NamedTuple):
    """One field as OCR read it, beside the value that the job goes by."""

    label: str
    read: str | None
    confidence: float | None
    doubts: list[str]
    now: str | None
    code: str | None


def readings(reading: Mapping[str, Any], values: Mapping[str, Any]) -> list[Read]:
    """`reading` is the OCR service's answer, and `values` are the draft's."""

    def field(label: str, name: str, read: str | None, now: str | None, code: str | None = None) -> Read:
        doubts = [doubt["reason"] for doubt in reading.get("needs_review", ()) if doubt["field"].startswith(name)]
        return Read(label, read, reading.get("field_confidence", {}).get(name), doubts, now, code)

    def plain(label: str, name: str, code: str | None = None) -> Read:
        return field(label, name, reading.get(name), values.get(to_camel(name)), code)

    validity = reading.get("contract_validity", {})
    return [
        plain("合同编号", "contract_no"),
        plain("供应商", "supplier_name", values.get("supplierCode")),
        plain("计划员", "planner_name"),
        plain("结算方式", "settlement_text", values.get("settlementCode")),
        plain("付款条件", "payment_term_text", _term(values)),
        field(
            "有效期",
            "contract_validity",
            _span(validity.get("start"), validity.get("end")),
            _span(values.get("validFrom"), values.get("validTo")),
        ),
        field("货品明细", "items", _rows(reading), _rows(values)),
        plain("合计金额", "total_amount"),
    ]


def _span(start: str | None, end: str | None) -> str | None:
    return f"{start or '？'} 至 {end or '？'}" if start or end else None


def _rows(fields: Mapping[str, Any]) -> str | None:
    return f"{len(fields['items'])} 行" if fields.get("items") else None


def _term(values: Mapping[str, Any]) -> str | None:
    code, n = values.get("paymentCode"), values.get("paymentN")
    return f"{code}，N = {n}" if code and n is not None else code
