"""The page that a customer opens with no account. Nothing here takes an id: the token alone names the statement."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response

from activities import files
from activities.statements.files import file_of
from api.dependencies import Call, Calling, Read, Write
from api.envelope import Envelope, ok
from api.files.routes import download
from api.gate import SESSION_COOKIE
from api.payments.cashier_links import CASHIER, cashier_path
from api.templating import TEMPLATES
from domain.core.money import in_capitals
from domain.core.queries import Paging, page_from
from domain.core.signing import SHORT_LINKS
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.files.actions import record_access
from domain.payments.tables.charges import Charge
from domain.statements import links, offers, payable, replies
from domain.statements.files import full_sheets
from domain.statements.reply_lists import correspondence
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.replies import MOST_LINES, Confirmation, NewDispute
from domain.statements.rules.states import StatementState
from domain.statements.tables import Statement

_DOCUMENTS_A_PAGE = 200
_FORMATS = (FileFormat.PDF, FileFormat.XLSX, FileFormat.PNG)


async def _admit(token: str, call: Calling) -> UUID:
    async with call.services.database.session() as session:
        call.request.state.actor, statement_id = await links.admit(session, call.services.signer.link_key(token))
    return statement_id


Linked = Annotated[UUID, Depends(_admit)]
# On the router too, so that it comes before `Read` and `Write`, which need the actor.
router = APIRouter(prefix=f"{SHORT_LINKS}{{token}}", tags=["statements: the customer"], dependencies=[Depends(_admit)])


class Noted(Shape):
    status: str


class Offered(Shape):
    charge_id: UUID


class Cashier(Shape):
    amount: int
    # Under `/links/pay/`.
    token: str


@router.get("", include_in_schema=False)
async def statement_page(
    token: str, statement_id: Linked, tx: Read, call: Calling, page: Annotated[int, Query(ge=1)] = 1
) -> Response:
    """It records nothing, since chat apps and mail scanners fetch a link before anyone has tapped it."""
    statement, zone = await tx.get(Statement, statement_id), (await tx.site()).calendar.zone
    context: dict[str, Any] = {
        **vars(await correspondence(tx, statement)),
        "site_name": statement.issuer,
        "time_zone": zone.key,
        "period": statement.window.in_words(zone),
        "path": f"{SHORT_LINKS}{token}",
        "query": {},
    }
    if statement.state is not StatementState.CHECKED:
        successor = statement.replaced_by_id and await tx.get(Statement, statement.replaced_by_id)
        return TEMPLATES.TemplateResponse(call.request, "customer/withdrawn.html", context | {"successor": successor})
    context |= await _contents(tx, statement, page) | {"counts_opening": not _is_staff(call)}
    context |= {"payable": await payable.of(tx, statement), "takes_payments": await offers.available(tx)}
    return TEMPLATES.TemplateResponse(call.request, "customer/statement.html", context)


@router.get("/file", response_class=Response)
async def download_statement(
    statement_id: Linked, call: Calling, wanted: Annotated[FileFormat, Query(alias="format")] = FileFormat.PDF
) -> Response:
    """A statement that is too long for a picture or a PDF comes in the next format."""
    services = call.services
    async with services.database.begin(call.actor, call.origin) as tx:
        await replies.in_force(tx, statement_id)
    file = await file_of(services, call.actor.tenant_id, statement_id, wanted if wanted in _FORMATS else FileFormat.PDF)
    async with services.database.begin(call.actor, call.origin) as tx:
        await record_access(tx, file.id, None)
        if not _is_staff(call):
            await replies.note_download(tx, statement_id)
    return download(file, await files.original(services.store, file))


@router.post("/open")
async def open_statement(statement_id: Linked, tx: Read) -> Envelope[Noted]:
    """Sent by the page's script once it is on a screen."""
    return ok(Noted.model_validate(await replies.note_opening(tx, statement_id)))


@router.post("/confirm")
async def confirm_statement(statement_id: Linked, body: Confirmation, write: Write) -> Envelope[Noted]:
    """It withdraws any open dispute. Confirming again changes nothing."""
    return await write(Noted, replies.confirm, statement_id, body)


@router.post("/disputes")
async def dispute_statement(statement_id: Linked, body: NewDispute, write: Write) -> Envelope[Noted]:
    return await write(Noted, replies.dispute, statement_id, body)


@router.post("/pay")
async def pay_statement(token: str, statement_id: Linked, write: Write) -> Envelope[Cashier]:
    """Opens the cashier for what is still owed."""
    offered = (await write(Offered, offers.make, statement_id)).data
    async with write.services.database.begin(write.actor, write.origin) as tx:
        charge = await tx.get(Charge, offered.charge_id)
        path = await cashier_path(tx, write.services.signer, charge, back=f"{SHORT_LINKS}{token}")
    return ok(Cashier(amount=charge.outstanding.total, token=path.removeprefix(CASHIER)))


def _is_staff(call: Call) -> bool:
    """A clerk who tries the link is not the customer looking."""
    return SESSION_COOKIE in call.request.cookies


async def _contents(tx: Tx, statement: Statement, page: int) -> dict[str, Any]:
    sheet = (await full_sheets(tx, [statement]))[statement.id]
    return {
        "sheet": sheet,
        "capitals": in_capitals(statement.closing),
        "page": page_from(list(enumerate(sheet.lines())), Paging(page, _DOCUMENTS_A_PAGE)),
        "formats": [each for each in _FORMATS if sheet.fitting(each) is each],
        "most_lines": MOST_LINES,
    }
