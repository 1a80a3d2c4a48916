"""How the bot reaches pages. A real browser can stand behind the same two calls."""

from collections.abc import Mapping
from typing import Any, Protocol

import httpx
from bs4 import BeautifulSoup

from sandbox.bot.protocol import Failure

Page = BeautifulSoup


class Browser(Protocol):
    """Both calls return the page that they end on, or raise `Failure`."""

    async def open(self, path: str) -> Page: ...

    async def submit(self, form_id: str, values: Mapping[str, str]) -> Page:
        """Fill in a form of the current page, by field name, and submit it."""


class FormBrowser:
    """Plain HTTP requests, which is enough for pages without scripts."""

    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http
        self._page = Page()

    async def open(self, path: str) -> Page:
        return await self._load("GET", path)

    async def submit(self, form_id: str, values: Mapping[str, str]) -> Page:
        form = self._page.select_one(f"form#{form_id}")
        if form is None:
            raise Failure("PAGE_CHANGED", f"页面上找不到表单 {form_id}")
        if missing := values.keys() - {field["name"] for field in form.select("[name]")}:
            raise Failure("PAGE_CHANGED", f"页面上找不到输入框 {'、'.join(sorted(missing))}")
        if form.get("method") == "post":
            return await self._load("POST", str(form["action"]), data=values)
        return await self._load("GET", str(form["action"]), params=values)

    async def _load(self, method: str, path: str, **parts: Any) -> Page:
        try:
            response = await self._http.request(method, path, follow_redirects=True, **parts)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise Failure("SYSTEM_UNAVAILABLE", "无法连接业务系统") from None
        except httpx.TimeoutException:
            raise Failure("PAGE_TIMEOUT", "页面加载超时", in_flight=True) from None
        except httpx.HTTPError:
            raise Failure("SYSTEM_UNAVAILABLE", "与业务系统的连接中断", in_flight=True) from None
        status = response.status_code
        if response.is_server_error or status == httpx.codes.TOO_MANY_REQUESTS:
            from_proxy = status in (httpx.codes.BAD_GATEWAY, httpx.codes.GATEWAY_TIMEOUT)
            raise Failure("SYSTEM_UNAVAILABLE", f"业务系统返回 HTTP {status}", in_flight=from_proxy)
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise Failure("LOGIN_FAILED", "业务系统拒绝了机器人的账号")
        if not response.is_success:
            raise Failure("PAGE_CHANGED", f"页面打不开（HTTP {status}）")
        self._page = Page(response.text, "html.parser")
        return self._page
