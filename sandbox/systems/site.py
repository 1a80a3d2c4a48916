"""The pages that each system has: sign-in and, for each kind of document, search, entry and the document itself."""

import secrets
from functools import partial

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from sandbox.books import Books
from sandbox.faults import Faults
from sandbox.pages import page
from sandbox.records import ACCOUNT, Document
from sandbox.systems.forms import Entry, Field, Form, Invalid, System, total_of

_ROWS_SHOWN = 100


class Site:
    def __init__(self, system: System, books: Books, faults: Faults) -> None:
        self._system = system
        self._books = books
        self._faults = faults
        self._root = f"/{system.name}"
        self._page = partial(page, system=system, error="", notice="")
        self._sessions: set[str] = set()
        self._have_seen_notice: set[str] = set()
        self.router = APIRouter(prefix=self._root)
        self.router.get("/sign-in")(self._sign_in_page)
        self.router.post("/sign-in")(self._sign_in)
        inside = APIRouter(dependencies=[Depends(self._require_session)])
        self._add_own_pages(inside)
        inside.get("/")(self._home)
        inside.get("/{kind}")(self._search)
        inside.get("/{kind}/new")(self._entry_page)
        inside.post("/{kind}/new")(self._save)
        inside.get("/{kind}/{number}")(self._view)
        inside.get("/{kind}/{number}/edit")(self._edit_page)
        inside.post("/{kind}/{number}/edit")(self._amend)
        self.router.include_router(inside)

    def _add_own_pages(self, router: APIRouter) -> None:
        """The pages that only this system has."""

    def _go_to(self, path: str) -> Response:
        return RedirectResponse(f"{self._root}/{path}", 303)

    async def _require_session(self, request: Request) -> None:
        if request.cookies.get("session") not in self._sessions:
            raise HTTPException(303, headers={"Location": f"{self._root}/sign-in"})

    async def _sign_in_page(self) -> Response:
        return self._page("sign_in.html", account=ACCOUNT)

    async def _sign_in(self, request: Request) -> Response:
        typed = await request.form()

        def act() -> Response:
            if (typed.get("username"), typed.get("password")) != ACCOUNT:
                return self._page("sign_in.html", account=ACCOUNT, error="用户名或密码错误")
            session = secrets.token_urlsafe()
            self._sessions.add(session)
            response = self._go_to("")
            response.set_cookie("session", session, path=self._root, httponly=True)
            return response

        return await self._faults.around(request, self._system.name, "sign_in", act)

    async def _home(self) -> Response:
        return self._results(self._system.forms[0], "", "")

    async def _search(self, request: Request, kind: str, reference: str = "", contract_no: str = "") -> Response:
        act = partial(self._results, self._form(kind), reference.strip(), contract_no.strip())
        return await self._faults.around(request, self._system.name, "search", act, kind=kind, reference=reference)

    def _results(self, form: Form, reference: str, contract_no: str) -> Response:
        found = self._books.documents(kind=form.kind, reference=reference or None, contract_no=contract_no or None)
        newest = found[::-1][:_ROWS_SHOWN]
        return self._page(
            "search.html", form=form, reference=reference, contract_no=contract_no, documents=newest, count=len(found)
        )

    async def _entry_page(self, request: Request, kind: str) -> Response:
        session = request.cookies["session"]
        notice = "" if session in self._have_seen_notice else self._system.notice
        self._have_seen_notice.add(session)
        return self._page("entry.html", form=self._form(kind), document=None, entry={}, notice=notice)

    async def _edit_page(self, kind: str, number: str) -> Response:
        document = self._amendable(kind, number)
        entry = document.model_dump(mode="json") | document.fields
        return self._page("entry.html", form=self._form(kind), document=document, entry=entry)

    async def _save(self, request: Request, kind: str) -> Response:
        return await self._receive(request, self._form(kind), None)

    async def _amend(self, request: Request, kind: str, number: str) -> Response:
        return await self._receive(request, self._form(kind), self._amendable(kind, number))

    async def _receive(self, request: Request, form: Form, amended: Document | None) -> Response:
        async with request.form() as typed:
            entry = {field.name: await _value(field, typed.get(field.name, "")) for field in form.fields}
        sources = self._books.documents(number=entry.get("source_no", ""))
        contract_no = entry.get("contract_no", sources[0].contract_no if sources else "")
        call = {"kind": form.kind, "reference": entry["reference"], "contract_no": contract_no}
        act = partial(self._keep, form, entry, amended)
        return await self._faults.around(request, self._system.name, "save", act, **call)

    def _keep(self, form: Form, entry: Entry, amended: Document | None) -> Response:
        try:
            for field in form.fields:
                field.check(entry[field.name])
            content = form.accept(self._books, entry)
        except Invalid as invalid:
            return self._page("entry.html", form=form, document=amended, entry=entry, error=str(invalid))
        if amended:
            document = self._books.revise(amended, **dict(content))
        else:
            document = self._books.issue(self._system.name, form.kind, form.prefix, entry["reference"], content)
        return self._go_to(f"{form.kind}/{document.number}")

    def _amendable(self, kind: str, number: str) -> Document:
        form = self._form(kind)
        document = self._books.document(form.kind, number)
        if document is None or not form.amendable:
            raise HTTPException(404)
        return document

    async def _view(self, request: Request, kind: str, number: str) -> Response:
        form = self._form(kind)
        document = self._books.document(form.kind, number)
        if document is None:
            return self._page("missing.html", 404, form=form)
        call = {"kind": kind, "reference": document.reference, "contract_no": document.contract_no}
        return await self._faults.around(
            request, self._system.name, "view", partial(self._show, form, document), **call
        )

    def _show(self, form: Form, document: Document) -> Response:
        related = self._books.documents(system=self._system.name, source_no=document.number)
        lines = document.lines + [line for each in related if each.kind == form.lines_from for line in each.lines]
        return self._page(
            "document.html", form=form, document=document, related=related, lines=lines, lines_total=total_of(lines)
        )

    def _form(self, kind: str) -> Form:
        for form in self._system.forms:
            if form.kind == kind:
                return form
        raise HTTPException(404)


async def _value(field: Field, given: str | UploadFile) -> str:
    if field.type == "file":
        return (await given.read()).hex() if isinstance(given, UploadFile) else ""
    return str(given).strip()
