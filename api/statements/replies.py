"""The clerk's side of the customer's page: links, confirmations and disputes."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Response
from pydantic import Field

from api.dependencies import BLANK_IS_NONE, Call, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.pages import Render
from api.statements.console import console_router, options
from api.tasks.kind import Kind
from domain.core.queries import Paging
from domain.core.transaction import Tx
from domain.core.values import Input, Shape
from domain.statements import disputes, links, reminders, replies, reply_lists
from domain.statements.rules.replies import DisputedLine, ReplyState, Vouching
from domain.statements.rules.states import CLERKS
from domain.statements.tables import Reply, ReplyRound, Statement

router = APIRouter(prefix="/api/statements", tags=["statements"])
pages = console_router("/replies")

TASK_KINDS = {
    disputes.DISPUTE_TASK: Kind(Reply, disputes.apply_answer, "/console/statements/replies/{}"),
    reminders.UNCONFIRMED_TASK: Kind(ReplyRound, reminders.apply_answer, "/console/statements/replies/rounds/{}"),
}

Status = Annotated[ReplyState | None, BLANK_IS_NONE]
CycleId = Annotated[UUID | None, BLANK_IS_NONE, Query(alias="cycleId")]


class ReplyView(Receipt):
    statement_id: UUID
    round_id: UUID | None
    opens: int
    first_opened_at: datetime | None
    last_opened_at: datetime | None
    downloaded_at: datetime | None
    reminded_at: datetime | None
    confirmed_at: datetime | None
    confirmed_by: str | None
    vouched_by: str | None = Field(description="The clerk, if the customer confirmed to them and not on the page.")


class LinkView(Receipt):
    expires_at: datetime


class SharedLink(LinkView):
    url: str = Field(validation_alias="path")


class DisputeView(Receipt):
    name: str
    phone: str | None
    lines: list[DisputedLine]
    created_at: datetime
    answer: str | None
    answered_by: str | None
    answered_at: datetime | None


class CorrespondenceView(Shape):
    reply: ReplyView
    links: list[LinkView]
    disputes: list[DisputeView]


class Sharing(Input):
    statement_id: UUID


@router.get("/replies")
async def list_replies(
    tx: Read, paging: Paged, words: Words = "", status: Status = None, cycle_id: CycleId = None
) -> Envelope[Listing[ReplyView]]:
    """One for each statement in force that has had a link."""
    query = reply_lists.search(tx, words, cycle_id).where(Reply.in_state(status))
    return listing(
        await reply_lists.page_with_statements(tx, query, paging), lambda row: ReplyView.model_validate(row[0])
    )


@router.get("/replies/{reply_id}")
async def get_reply(reply_id: UUID, tx: Read) -> Envelope[CorrespondenceView]:
    statement = await tx.get(Statement, (await tx.get(Reply, reply_id)).statement_id)
    return ok(CorrespondenceView.model_validate(await reply_lists.correspondence(tx, statement)))


@router.post("/replies/{reply_id}/vouch")
async def record_confirmation(reply_id: UUID, body: Vouching, write: Write) -> Envelope[Receipt]:
    """For a customer who confirmed by phone or on paper."""
    return await write(Receipt, replies.vouch, reply_id, body)


@router.post("/links")
async def share_link(body: Sharing, write: Write) -> Envelope[SharedLink]:
    """The statement's working link, made to last from now, or else a new one."""
    link = (await write(SharedLink, links.share, body.statement_id)).data
    return ok(link.model_copy(update={"url": _address(write, link.url)}))


@router.post("/links/{link_id}/revoke")
async def revoke_link(link_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, links.revoke, link_id)


@pages.get("")
async def replies_page(
    render: Render, tx: Read, paging: Paged, words: Words = "", status: Status = None, cycle_id: CycleId = None
) -> Response:
    return await render("statements/replies.html", **await _list(tx, paging, status, words, cycle_id=cycle_id))


@pages.get("/rounds/{round_id}")
async def round_page(
    round_id: UUID, render: Render, tx: Read, paging: Paged, words: Words = "", status: Status = None
) -> Response:
    round_ = await tx.get(ReplyRound, round_id)
    return await render.case(
        "statements/round.html", round_, **await _list(tx, paging, status, words, round_id=round_id)
    )


@pages.get("/{reply_id}")
async def reply_page(reply_id: UUID, render: Render, tx: Read) -> Response:
    reply = await tx.get(Reply, reply_id)
    statement = await tx.get(Statement, reply.statement_id)
    period = statement.window.in_words((await tx.site()).calendar.zone)
    card = await reply_card(render, tx, statement)
    return await render.case("statements/reply.html", reply, statement=statement, period=period, **card)


async def reply_card(call: Call, tx: Tx, statement: Statement) -> dict[str, Any]:
    """What `statements/reply_card.html` needs. Whoever holds the address can confirm, so only a clerk is shown it."""
    found = await reply_lists.correspondence(tx, statement)
    addresses = {link.id: _address(call, link.path) for link in found.links if tx.actor.has(*CLERKS)}
    return {"correspondence": found, "link_addresses": addresses}


def _address(call: Call, path: str) -> str:
    return call.services.settings.base_url + call.services.signer.complete(path)


async def _list(tx: Tx, paging: Paging, status: ReplyState | None, words: str, **among: UUID | None) -> dict[str, Any]:
    query = reply_lists.search(tx, words, **among)
    return {
        "page": await reply_lists.page_with_statements(tx, query.where(Reply.in_state(status)), paging),
        "tally": await reply_lists.tally(tx, query),
        "states": options(ReplyState),
        "zone": (await tx.site()).calendar.zone,
    }
