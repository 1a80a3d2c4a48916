"""Aliyun's SMS service: signed calls, approved templates, the sending record and pushed receipts."""

import hashlib
import hmac
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

import httpx
from fastapi import APIRouter, BackgroundTasks, Request, Response
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter, ValidationError

from sandbox.books import CHINA, Books
from sandbox.channels.parcels import Fate, Parcel, Parcels
from sandbox.client import connection
from sandbox.faults import Faults
from sandbox.records import Record

NOTICES_A_DAY = 50
LONGEST_VALUE = 35
_SIGNED = {"host", "x-acs-action", "x-acs-version", "x-acs-date", "x-acs-signature-nonce", "x-acs-content-sha256"}
_AUTHORIZATION = re.compile(r"ACS3-HMAC-SHA256 Credential=([^,]+),SignedHeaders=([^,]+),Signature=(\w+)", re.ASCII)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_REPORTS = {"waiting": (1, ""), "unreachable": (2, "MK:0001"), "arrived": (3, "DELIVERED")}


class SmsAccount(Record):
    """An access key, and what has been approved for it."""

    key_id: str
    secret: str
    sign_name: str
    # Their texts, by code.
    templates: dict[str, str]
    receipts_url: str | None = None


class _Refusal(Exception):
    def __init__(self, code: str, status: int = 200) -> None:
        self.response = JSONResponse({"Code": code, "Message": code, "RequestId": "sandbox"}, status)


class SmsStandIn:
    def __init__(self, books: Books, faults: Faults) -> None:
        self._books = books
        self._faults = faults
        self._parcels = Parcels(books)
        self._nonces: set[str] = set()
        self.router = APIRouter()
        self.router.post("/sms/")(self._call)

    def register(self, account: SmsAccount) -> None:
        self._books.put("sms_accounts", key_id=account.key_id, body=account.model_dump_json())

    async def set_phone(self, phone: str, fate: Fate) -> None:
        """What becomes of this number's messages, also of those that were waiting."""
        self._books.put("phones", phone=phone, fate=fate)
        for parcel in self._parcels.find("sms", address=phone):
            if parcel.fate == "waiting":
                parcel.fate = fate
                await self._push_receipt(self._parcels.keep(parcel))

    async def _call(self, request: Request) -> Response:
        body, query = await request.body(), dict(request.query_params)
        credential = _AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
        action, afterwards = request.headers.get("x-acs-action"), BackgroundTasks()

        def act() -> Response:
            try:
                account = self._authenticate(request, body, credential)
                if action not in ("SendSms", "QuerySendDetails") or request.headers["x-acs-version"] != "2017-05-25":
                    raise _Refusal("InvalidAction.NotFound", 404)
                reply = self._send(account, query, afterwards) if action == "SendSms" else self._query(account, query)
            except _Refusal as refusal:
                return refusal.response
            return JSONResponse({"Code": "OK", "Message": "OK", "RequestId": "sandbox", **reply}, background=afterwards)

        key_id, operation = credential[1] if credential else "", "send" if action == "SendSms" else "query"
        self._books.put("requests", corp_id=key_id, operation=operation)
        return await self._faults.around(request, "sms", operation, act, corp_id=key_id)

    def _authenticate(self, request: Request, body: bytes, credential: re.Match[str] | None) -> SmsAccount:
        headers = request.headers
        if not credential or not _SIGNED <= set(credential[2].split(";")) <= set(headers):
            raise _Refusal("IncompleteSignature", 400)
        if not (account := self._account(credential[1])):
            raise _Refusal("InvalidAccessKeyId.NotFound", 404)
        pairs = sorted(request.query_params.multi_items())
        canonical = [request.method, "/", "&".join(f"{quote(name, '')}={quote(value, '')}" for name, value in pairs)]
        canonical += [f"{name}:{headers[name].strip()}" for name in sorted(credential[2].split(";"))]
        canonical += ["", credential[2], hashlib.sha256(body).hexdigest()]
        digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        if (
            credential[3]
            != hmac.digest(account.secret.encode(), f"ACS3-HMAC-SHA256\n{digest}".encode(), "sha256").hex()
        ):
            raise _Refusal("SignatureDoesNotMatch", 400)
        if abs(datetime.now(UTC) - datetime.fromisoformat(headers["x-acs-date"])) > timedelta(minutes=15):
            raise _Refusal("InvalidTimeStamp.Expired", 400)
        if headers["x-acs-signature-nonce"] in self._nonces:
            raise _Refusal("SignatureNonceUsed", 400)
        self._nonces.add(headers["x-acs-signature-nonce"])
        return account

    def _send(self, account: SmsAccount, query: dict[str, str], afterwards: BackgroundTasks) -> dict[str, Any]:
        phone, code = query.get("PhoneNumbers", "").removeprefix("+86"), query.get("TemplateCode", "")
        if not re.fullmatch(r"1[3-9][0-9]{9}", phone):
            raise _Refusal("isv.MOBILE_NUMBER_ILLEGAL")
        if query.get("SignName") != account.sign_name:
            raise _Refusal("isv.SMS_SIGNATURE_ILLEGAL")
        if code not in account.templates:
            raise _Refusal("isv.SMS_TEMPLATE_ILLEGAL")
        text = f"【{account.sign_name}】{_fill(account.templates[code], query.get('TemplateParam', '{}'))}"
        today = self._sent_on(f"{datetime.now(CHINA):%Y%m%d}", account, phone)
        if sum(parcel.origin == code for parcel in today) >= NOTICES_A_DAY:
            raise _Refusal("isv.BUSINESS_LIMIT_CONTROL")
        parcel = Parcel(channel="sms", account=account.key_id, address=phone, origin=code, text=text)
        parcel.reference = query.get("OutId", "")
        for known in self._books.find("phones", phone=phone):
            parcel.fate = known["fate"]
        afterwards.add_task(self._push_receipt, self._parcels.keep(parcel))
        return {"BizId": parcel.id}

    def _query(self, account: SmsAccount, query: dict[str, str]) -> dict[str, Any]:
        size, page = int(query.get("PageSize", 0)), int(query.get("CurrentPage", 0))
        if not (1 <= size <= 50 and page >= 1 and re.fullmatch(r"[0-9]{8}", query.get("SendDate", ""))):
            raise _Refusal("isv.INVALID_PARAMETERS")
        rows = [
            {"PhoneNum": parcel.address, "OutId": parcel.reference, "Content": parcel.text}
            | dict(zip(("SendStatus", "ErrCode"), _REPORTS[parcel.fate], strict=True))
            for parcel in self._sent_on(query["SendDate"], account, query.get("PhoneNumber", ""))
        ]
        return {"TotalCount": len(rows), "SmsSendDetailDTOs": {"SmsSendDetailDTO": rows[(page - 1) * size :][:size]}}

    async def _push_receipt(self, parcel: Parcel) -> None:
        account = self._account(parcel.account)
        if parcel.fate == "waiting" or not (account and account.receipts_url):
            return
        sent, now = (f"{moment.astimezone(CHINA):%Y-%m-%d %H:%M:%S}" for moment in (parcel.at, datetime.now(UTC)))
        receipt = {"phone_number": parcel.address, "biz_id": parcel.id, "out_id": parcel.reference, "sms_size": "1"}
        outcome = {"success": parcel.fate == "arrived", "err_code": _REPORTS[parcel.fate][1], "err_msg": ""}
        with suppress(httpx.HTTPError):
            async with connection() as http:
                await http.post(
                    account.receipts_url, json=[receipt | outcome | {"send_time": sent, "report_time": now}]
                )

    def _sent_on(self, day: str, account: SmsAccount, phone: str) -> list[Parcel]:
        sent = self._parcels.find("sms", account=account.key_id, address=phone)
        return [parcel for parcel in sent if f"{parcel.at.astimezone(CHINA):%Y%m%d}" == day]

    def _account(self, key_id: str) -> SmsAccount | None:
        rows = self._books.find("sms_accounts", key_id=key_id)
        return SmsAccount.model_validate_json(rows[0]["body"]) if rows else None


def _fill(template: str, parameters: str) -> str:
    try:
        values = TypeAdapter(dict[str, str]).validate_json(parameters)
    except ValidationError:
        raise _Refusal("isv.INVALID_JSON_PARAM") from None
    if not all(values.get(name) for name in _VARIABLE.findall(template)):
        raise _Refusal("isv.TEMPLATE_MISSING_PARAMETERS")
    if any("://" in value for value in values.values()):
        raise _Refusal("isv.PARAM_NOT_SUPPORT_URL")
    if any(len(value) > LONGEST_VALUE for value in values.values()):
        raise _Refusal("isv.PARAM_LENGTH_LIMIT")
    return _VARIABLE.sub(lambda variable: values[variable[1]], template)
