"""Turns every failure into the envelope, or into a page for a browser."""

from collections.abc import Sequence
from typing import Any

import structlog
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy import exc
from starlette.exceptions import HTTPException

from api.envelope import Detail, Failure
from api.templating import TEMPLATES
from domain.core.errors import Invalid, Refusal
from domain.core.validation import problems_in
from gateways.errors import GatewayError

log = structlog.get_logger()

_STATUS_MESSAGES = {400: "请求无法解析", 404: "没有这个地址", 405: "这个地址不支持这种请求方法"}
_DATABASE_DOWN = (OSError, exc.InterfaceError, exc.OperationalError, exc.TimeoutError)


async def answer_failure(request: Request, error: Exception) -> Response:
    failure = _describe(error)
    status = failure.code // 100
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else getattr(error, "headers", None)
    if wants_page(request):
        context = {"status": status, "message": failure.message, "request_id": failure.request_id}
        return TEMPLATES.TemplateResponse(request, "error.html", context, status, headers)
    return JSONResponse(failure.model_dump(mode="json", by_alias=True), status, headers)


def wants_page(request: Request) -> bool:
    return not request.url.path.startswith("/api/") and "text/html" in request.headers.get("accept", "")


def _describe(error: Exception) -> Failure:
    match error:
        case Refusal():
            return _failure(error.code, error.message, error.problems)
        case HTTPException(__cause__=Refusal() as refusal):
            # FastAPI wraps whatever is raised while it reads a body.
            return _describe(refusal)
        case RequestValidationError():
            located = [{**fault, "loc": fault["loc"][1:]} for fault in error.errors()]
            return _failure(Invalid.code, "填写的内容有误", problems_in(located))
        case HTTPException():
            return _failure(error.status_code * 100 + 1, _STATUS_MESSAGES.get(error.status_code, "请求无法处理"))
        case GatewayError():
            log.warning("a server is unavailable", failure=error.code)
            return _failure(50302, error.reason)
    log.error("request failed", exc_info=error)
    if isinstance(error, _DATABASE_DOWN) or getattr(error, "connection_invalidated", False):
        return _failure(50301, "数据库暂时不可用，请稍后重试")
    return _failure(50001, "系统出了问题，请稍后重试")


def _failure(code: int, message: str, problems: Sequence[Any] = ()) -> Failure:
    return Failure(code=code, message=message, data=None, details=[Detail.model_validate(each) for each in problems])
