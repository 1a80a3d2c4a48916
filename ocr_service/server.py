"""The reader behind HTTP. It asks for no identity, so it belongs on loopback or a private network."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated
from urllib.parse import urlsplit

import structlog
import uvicorn
from fastapi import FastAPI, Form, HTTPException, Request, UploadFile
from fastapi.responses import JSONResponse

from config.logs import configure_logs
from config.settings import Settings, required
from ocr_service import pages, weights
from ocr_service.errors import EngineFailed, NoWeights, Refusal
from ocr_service.process import ReaderProcess
from ocr_service.reading import Reading

QUEUE_LIMIT = 8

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
    reader = ReaderProcess()
    turn = asyncio.Lock()
    queued = 0

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        reader.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)

    @app.get("/healthz")
    async def health() -> dict[str, bool | int]:
        return {"weights": weights.find(settings) is not None, "queued": queued}

    @app.post("/v1/contracts")
    async def read_contract(
        request: Request,
        file: UploadFile,
        name: Annotated[str | None, Form()] = None,
        number_formats: Annotated[list[str] | None, Form()] = None,
    ) -> Reading:
        nonlocal queued
        pages.check_size(file.size or 0)
        root = weights.require(settings)
        if queued >= QUEUE_LIMIT:
            raise HTTPException(503, "the queue is full")
        queued += 1
        try:
            async with turn:
                if await request.is_disconnected():
                    raise HTTPException(503, "the caller has gone")
                started = time.monotonic()
                reading = await asyncio.to_thread(
                    reader.read, root, name or file.filename or "", await file.read(), number_formats or []
                )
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
