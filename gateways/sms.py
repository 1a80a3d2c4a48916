"""Aliyun's SMS service: sending a template, and the record of what became of it."""

import hashlib
import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from itertools import count
from urllib.parse import quote, urlencode
from uuid import uuid4

import httpx
from pydantic import AliasPath, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_pascal

from gateways.calls import Vendor, deadline_in
from gateways.errors import GatewayError, OutcomeUnknown, Rejected, Unavailable

CALL_TIMEOUT = timedelta(seconds=10)

_ALIYUN = Vendor("SMS", "阿里云短信")
_ALGORITHM = "ACS3-HMAC-SHA256"
_EMPTY_BODY = hashlib.sha256(b"").hexdigest()
_CHINA = timezone(timedelta(hours=8))
_PAGE_SIZE = 50
_DELIVERED = {2: False, 3: True}

_BAD_KEY = "阿里云的 AccessKey ID 或 Secret 不正确"
_BAD_VARIABLES = "短信模板的变量与阿里云审核通过的模板不符"
_REFUSALS = {
    "InvalidAccessKeyId.NotFound": _BAD_KEY,
    "SignatureDoesNotMatch": _BAD_KEY,
    "InvalidTimeStamp.Expired": "服务器的时钟不准，阿里云拒绝了请求",
    "isv.BUSINESS_LIMIT_CONTROL": "这个号码收到的短信已达阿里云的上限，请明天再发",
    "isv.OUT_OF_SERVICE": "阿里云短信账户已停机，请检查余额",
    "isv.MOBILE_NUMBER_ILLEGAL": "手机号无效",
    "isv.SMS_SIGNATURE_ILLEGAL": "短信签名不存在，或还没有通过审核",
    "isv.SMS_TEMPLATE_ILLEGAL": "短信模板不存在，或还没有通过审核",
    "isv.TEMPLATE_MISSING_PARAMETERS": _BAD_VARIABLES,
    "isv.INVALID_JSON_PARAM": _BAD_VARIABLES,
    "isv.PARAM_LENGTH_LIMIT": "短信变量的内容过长",
    "isv.PARAM_NOT_SUPPORT_URL": "短信变量的内容不能是网址",
}


@dataclass(frozen=True)
class AccessKey:
    id: str
    secret: str = field(repr=False)


class Report(BaseModel):
    """What became of one message. A pushed receipt has these names."""

    out_id: str | None = None
    # None while the carrier has not said.
    success: bool | None = None
    err_code: str | None = None

    @property
    def failure(self) -> str | None:
        code = f"（运营商代码 {self.err_code[:40]}）" if self.err_code and self.err_code.isprintable() else ""
        return f"短信未能送达，可能是停机、空号或被拦截{code}" if self.success is False else None


class _Row(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)

    out_id: str | None = None
    send_status: int
    err_code: str | None = None


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)

    code: str = Field(pattern=r"^[\w.-]{1,80}$")
    biz_id: str = ""
    rows: list[_Row] = Field(default=[], validation_alias=AliasPath("SmsSendDetailDTOs", "SmsSendDetailDTO"))


class Sms:
    def __init__(self, http: httpx.AsyncClient, base_url: str) -> None:
        self._http = http
        self._url = httpx.URL(base_url.rstrip("/") + "/")

    async def send(
        self, key: AccessKey, phone: str, sign_name: str, template: str, variables: Mapping[str, str], out_id: str
    ) -> str:
        """Return the vendor's id. It drops no repeat: after `OutcomeUnknown`, look for the `report`."""
        message = {"PhoneNumbers": phone, "SignName": sign_name, "TemplateCode": template, "OutId": out_id}
        message["TemplateParam"] = json.dumps(dict(variables), ensure_ascii=False)
        return (await self._call(key, "SendSms", message, OutcomeUnknown)).biz_id

    async def report(self, key: AccessKey, phone: str, out_id: str, start: datetime, end: datetime) -> Report | None:
        """None if the vendor has no record of a message sent between these times."""
        first, last = start.astimezone(_CHINA).date(), end.astimezone(_CHINA).date()
        for day in (first + timedelta(days=later) for later in range((last - first).days + 1)):
            query = {"PhoneNumber": phone, "SendDate": f"{day:%Y%m%d}", "PageSize": str(_PAGE_SIZE)}
            for page in count(1):
                reply = await self._call(key, "QuerySendDetails", query | {"CurrentPage": str(page)}, Unavailable)
                if row := next((row for row in reply.rows if row.out_id == out_id), None):
                    return Report(out_id=out_id, success=_DELIVERED.get(row.send_status), err_code=row.err_code)
                if len(reply.rows) < _PAGE_SIZE:
                    break
        return None

    async def _call(
        self, key: AccessKey, action: str, query: Mapping[str, str], unanswered: type[GatewayError]
    ) -> _Reply:
        headers = {
            "host": self._url.netloc.decode(),
            "x-acs-action": action,
            "x-acs-version": "2017-05-25",
            "x-acs-date": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "x-acs-signature-nonce": uuid4().hex,
            "x-acs-content-sha256": _EMPTY_BODY,
        }
        headers["authorization"] = authorization(key, query, headers)
        url = f"{self._url}?{_canonical(query)}"
        response = await _ALIYUN.call(self._http, "POST", url, deadline_in(CALL_TIMEOUT), unanswered, headers=headers)
        return _accepted(response, unanswered)


def authorization(key: AccessKey, query: Mapping[str, str], headers: Mapping[str, str]) -> str:
    """For a POST with no body. The headers' names are in lower case."""
    names = ";".join(sorted(headers))
    lines = "".join(f"{name}:{value}\n" for name, value in sorted(headers.items()))
    request = "\n".join(("POST", "/", _canonical(query), lines, names, _EMPTY_BODY))
    signed = f"{_ALGORITHM}\n{hashlib.sha256(request.encode()).hexdigest()}"
    signature = hmac.new(key.secret.encode(), signed.encode(), hashlib.sha256).hexdigest()
    return f"{_ALGORITHM} Credential={key.id},SignedHeaders={names},Signature={signature}"


def _canonical(query: Mapping[str, str]) -> str:
    return urlencode(sorted(query.items()), quote_via=quote)


def _accepted(response: httpx.Response, unanswered: type[GatewayError]) -> _Reply:
    """The body's code decides, whatever the HTTP status."""
    try:
        reply = _Reply.model_validate_json(response.content)
    except ValidationError:
        raise _ALIYUN.unreadable(Unavailable if response.is_client_error else unanswered) from None
    code = reply.code
    if code == "OK":
        return reply
    if code in _REFUSALS:
        raise Rejected(f"SMS_{code}", _REFUSALS[code])
    if code == "isp.SYSTEM_ERROR" or code.startswith("Throttling"):
        raise Unavailable(f"SMS_{code}", "阿里云短信系统繁忙")
    raise (unanswered if response.is_server_error else Rejected)(f"SMS_{code}", f"阿里云没有受理请求（{code}）")
