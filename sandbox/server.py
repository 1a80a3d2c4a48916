"""Serves every stand-in on loopback, in a background thread."""

import asyncio
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi_offline import FastAPIOffline

from sandbox.books import Books
from sandbox.chat import chat_router
from sandbox.control_api import control_router
from sandbox.faults import Faults
from sandbox.pages import page
from sandbox.records import ACCOUNT
from sandbox.systems.contracts import CONTRACTS, ContractSite
from sandbox.systems.goods import GoodsSite
from sandbox.systems.m5 import M5
from sandbox.systems.rebates import REBATES, RebateSite
from sandbox.wecom import WeComStandIn
from sandbox.yingdao import yingdao_router

HOST = "127.0.0.1"
SYSTEMS = (CONTRACTS, REBATES, M5)
_SITES = tuple(zip((ContractSite, RebateSite, GoodsSite), SYSTEMS, strict=True))


class Sandbox:
    """A context manager. Port 0 takes a free port; a busy one raises `OSError` on entry."""

    def __init__(self, folder: Path, port: int, routers: Sequence[APIRouter] = ()) -> None:
        self._routers = routers
        self.folder = folder
        self.port = port

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def wecom_url(self) -> str:
        """Stands where `https://qyapi.weixin.qq.com` would."""
        return f"{self.url}/wecom"

    @property
    def yingdao_url(self) -> str:
        """Stands where `https://api.yingdao.com` would."""
        return f"{self.url}/yingdao"

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server((HOST, self.port)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.port = listener.getsockname()[1]
            books = stack.enter_context(closing(Books(self.folder)))
            faults = Faults(self._hang_up)
            app = _create_app(books, faults)
            for router in self._routers:
                app.include_router(router, include_in_schema=False)
            config = uvicorn.Config(app, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=2)
            self._server = uvicorn.Server(config)
            thread = threading.Thread(
                target=asyncio.run, args=[self._serve(listener, faults)], name="sandbox", daemon=True
            )
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, self._server, "should_exit", True)
            while not self._server.started:
                if not thread.is_alive():
                    raise RuntimeError("the sandbox did not start")
                time.sleep(0.01)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    async def _serve(self, listener: socket.socket, faults: Faults) -> None:
        serving = asyncio.create_task(self._server.serve([listener]))
        while not (self._server.should_exit or serving.done()):
            await asyncio.wait([serving], timeout=0.1)
        faults.release_all()
        await serving

    def _hang_up(self, request: Request) -> None:
        """ASGI has no way to drop a connection, so this reaches for the server's own."""
        for connection in list(self._server.server_state.connections):
            if connection.transport.get_extra_info("peername") == request.client:
                connection.transport.abort()


def _create_app(books: Books, faults: Faults) -> FastAPI:
    app: FastAPI = FastAPIOffline(title="Liuzhuan sandbox", redoc_url=None)
    wecom = WeComStandIn(books, faults)
    app.include_router(control_router(books, faults, wecom))
    for router in (
        wecom.router,
        chat_router(books, wecom.callbacks),
        *(site(each, books, faults).router for site, each in _SITES),
    ):
        app.include_router(router, include_in_schema=False)
    app.include_router(yingdao_router(faults), include_in_schema=False)

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return page("index.html", systems=SYSTEMS, account=ACCOUNT)

    return app
