"""Finding jobs."""

from dataclasses import dataclass
from datetime import date, datetime, time

from sqlalchemy import ColumnElement, Text, cast, func, literal_column
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Invalid
from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.procurement.rules.nodes import JobState, Node
from domain.procurement.tables import Job


@dataclass(frozen=True)
class Search:
    # Any of the job's, the contract's and the documents' numbers, the supplier or the file's name.
    words: str = ""
    supplier: str = ""
    state: JobState | None = None
    node: Node | None = None
    # Days of intake, both included.
    since: date | None = None
    until: date | None = None


async def jobs(tx: Tx, search: Search) -> SelectOfScalar[Job]:
    tx.actor.require(*Job.readers)
    number, name, code = (
        func.jsonb_extract_path_text(Job.draft, "values", field)
        for field in ("contractNo", "supplierName", "supplierCode")
    )
    documents = cast(func.jsonb_path_query_array(Job.documents, literal_column("'$.*'")), Text)
    query = tx.select(Job).where(
        Job.in_state(search.state),
        mentions(search.words, Job.number, Job.file_name, number, name, documents),
        mentions(search.supplier, name, code, Job.file_name),
        *await taken_in(tx, search.since, search.until),
    )
    return query.filter_by(node=search.node) if search.node else query


async def taken_in(tx: Tx, since: date | None, until: date | None) -> list[ColumnElement[bool]]:
    """By the site's own days."""
    if since and until and until < since:
        raise Invalid.field("until", "结束日期早于开始日期")
    zone, created = (await tx.site()).calendar.zone, col(Job.created_at)
    return [
        *([created >= datetime.combine(since, time.min, zone)] if since else []),
        *([created <= datetime.combine(until, time.max, zone)] if until else []),
    ]
