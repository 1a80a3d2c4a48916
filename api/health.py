"""For load balancers and monitoring."""

import asyncio
from datetime import UTC, datetime

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from sqlalchemy import func
from sqlmodel import select

from api.dependencies import Calling, Read
from api.envelope import Envelope, ok
from domain import migrations
from domain.core.actor import Role
from domain.core.tables import OutboxRow
from gateways.errors import Unavailable

router = APIRouter(tags=["health"])

_OUTBOX_ROWS = Gauge("liuzhuan_outbox_rows", "Signals that are owed to workflows.")
_OUTBOX_AGE = Gauge("liuzhuan_outbox_oldest_seconds", "Age of the oldest signal that is owed.")


@router.get("/healthz")
async def alive() -> Envelope[None]:
    """The process answers."""
    return ok(None)


@router.get("/readyz")
async def ready(call: Calling) -> Envelope[None]:
    """The database is reachable and migrated, and so is the file store. Work is accepted without Temporal."""
    async with asyncio.timeout(5), call.services.database.engine.connect() as connection:
        if not await connection.run_sync(migrations.is_current):
            raise Unavailable("NOT_MIGRATED", "数据库结构与程序版本不一致")
    if not await call.services.store.has_bucket():
        raise Unavailable("NO_BUCKET", "文件存储还没有初始化")
    return ok(None)


@router.get("/metrics", response_class=Response)
async def metrics(tx: Read) -> Response:
    """In Prometheus's format, for the whole installation. Needs the ops or administrator role."""
    tx.actor.require(Role.OPS, Role.ADMIN)
    rows, oldest = (await tx.session.exec(select(func.count(), func.min(OutboxRow.created_at)))).one()
    _OUTBOX_ROWS.set(rows)
    _OUTBOX_AGE.set((datetime.now(UTC) - oldest).total_seconds() if oldest else 0)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
