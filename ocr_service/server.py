"""The reader behind HTTP. It asks for no identity, so it belongs on loopback or a private network."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated
from urllib.parse import urlsplit

import structlog
import uvicorn
from fastapi import FastAPI, Form, HTTPException, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from config.logs import configure_logs
from config.settings import Settings, required
from ocr_service import pages, weights
from ocr_service.errors import EngineFailed, NoWeights, Refusal
from ocr_service.process import Readers
from ocr_service.reading import Reading

# Besides those being read. They wait on disk, and a worker sends one more than there are processes.
MOST_WAITING = 32

log = structlog.get_logger()


def serve(settings: Settings) -> None:
    address = urlsplit(required(settings.ocr_url, "ocr_url"))
    configure_logs(settings.log_level)
    uvicorn.run(
        create_app(settings),
        host=address.hostname or "127.0.0.1",
        port=address.port or 80,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
    )


def create_app(settings: Settings) -> FastAPI:
    readers = Readers(settings.ocr_processes)
    turn = asyncio.Semaphore(settings.ocr_processes)
    queued = 0

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        readers.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    # A megabyte is left for the rest of the form.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=(pages.MAX_MEGABYTES + 1) * 2**20)

    @app.get("/healthz")
    async def health() -> dict[str, bool | int]:
        return {"weights": weights.find(settings) is not None, "processes": settings.ocr_processes, "queued": queued}

    @app.post("/v1/contracts")
    async def read_contract(
        request: Request,
        file: UploadFile,
        name: Annotated[str | None, Form()] = None,
        number_formats: Annotated[list[re.Pattern[str]] | None, Form()] = None,
    ) -> Reading:
        nonlocal queued
        pages.check_size(file.size or 0)
        root = weights.require(settings)
        formats = [each.pattern for each in number_formats or []]
        if queued >= settings.ocr_processes + MOST_WAITING:
            log.warning("the queue is full")
            raise HTTPException(503, "the queue is full")
        queued += 1
        try:
            async with turn:
                if await request.is_disconnected():
                    raise HTTPException(503, "the caller has gone")
                started = time.monotonic()
                content = await file.read()
                reading = await run_in_threadpool(readers.read, root, name or file.filename or "", content, formats)
        finally:
            queued -= 1
        log.info("contract read", seconds=round(time.monotonic() - started, 1), doubts=len(reading.needs_review))
        return reading

    @app.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> JSONResponse:
        code, status = ("no_weights", 409) if isinstance(refusal, NoWeights) else ("unreadable_file", 422)
        log.warning("contract refused", code=code, cause=refusal.message)
        return JSONResponse({"code": code, "message": refusal.message, "reason": refusal.reason}, status)

    @app.exception_handler(EngineFailed)
    async def failed(_: Request, failure: EngineFailed) -> JSONResponse:
        log.error("OCR engine failed", cause=str(failure))
        return JSONResponse({"detail": "the engine failed"}, 503)

    return app
